package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/xmlscan"
)

var elementStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(/?[\w.-]+)`) })

// firstChild returns the name of the first element in the content of another.
func firstChild(content []byte) string {
	if m := elementStart().FindSubmatch(content); m != nil {
		return string(m[1])
	}
	return ""
}

// xmlDocument reads the XML that comes next if it is a report, and else passes it by.
func (s *search) xmlDocument(first bool) error {
	depth := s.Options().Limits.Depth
	x := format.XMLReader{Report: s.Report, Scanner: xmlscan.New(s.Text, depth)}
	root, err := x.Root()
	var known *sniffed
	if err == nil {
		held := x.Unread()
		child := firstChild(slices.Concat(held[:min(len(held), sniffBytes)], s.Text.Peek(max(0, sniffBytes-len(held)))))
		known = findFormat(func(f *sniffed) bool {
			return f.sniffer.Root != nil && f.sniffer.Root(root) || f.sniffer.Child != nil && f.sniffer.Child(root.Name, child)
		})
	}
	switch {
	case known != nil:
		if err := s.begin(known); err != nil {
			return err
		}
		if known.unread != nil {
			err = x.Skip(root)
		} else {
			err = known.reader.XML(x, root)
		}
	case err == nil && first && strings.EqualFold(root.Name, "html"):
		return fmt.Errorf("%w, but a web page", errNoReport)
	case err == nil:
		err = x.Skip(root)
		if err == nil && first {
			s.other = fmt.Sprintf("XML with the root <%.50s>", root.Name)
		}
	}
	s.Text.Unread(x.Unread())
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sink.ErrTooMany):
		return err
	case errors.Is(err, xmlscan.ErrTruncated):
		return format.Truncated("inside its XML")
	case errors.Is(err, xmlscan.ErrTooDeep):
		return s.CheckDepth(depth + 1)
	}
	return fmt.Errorf("line %d: %w", s.Text.Line(), err)
}
