package ingest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/xmlscan"
)

// xmlDocument reads the XML that comes next if it is a report, and else passes it by.
func (s *search) xmlDocument(first bool) error {
	depth := s.Options().Limits.Depth
	x := format.XMLReader{Report: s.Report, Scanner: xmlscan.New(s.Text, depth)}
	root, err := x.Root()
	var known *knownFormat
	if err == nil {
		known = findFormat(func(f *knownFormat) bool { return f.sniffer.Root != nil && f.sniffer.Root(root) })
	}
	switch {
	case known != nil:
		if err := s.begin(known); err != nil {
			return err
		}
		err = known.reader.XML(x, root)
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
