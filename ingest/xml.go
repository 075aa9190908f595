package ingest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/ingest/internal/xmlscan"
)

type element = xmlscan.Element

// An xmlReader walks an XML report, and holds only one case at a time.
type xmlReader struct {
	*report
	*xmlscan.Scanner
}

func xmlFormat(root *element) (string, func(xmlReader, *element) error) {
	switch root.Name {
	case "testsuites", "testsuite":
		return "junit", readJUnit
	case "TestRun":
		return "trx", readTRX
	case "test-run", "test-results":
		return "nunit", readNUnit
	case "assemblies", "assembly":
		// Maven has assembly descriptors, which count nothing.
		if root.Name == "assemblies" || root.Attr("total") != "" {
			return "xunit", readXUnit
		}
	case "test-suite":
		// Allure 1 has this root too, without these attributes.
		if root.Attr("result") != "" || root.Attr("success") != "" {
			return "nunit", readNUnit
		}
	}
	return "", nil
}

// xmlDocument reads the XML that comes next if it is a report, and else passes it by.
func (s *search) xmlDocument(first bool) error {
	x := xmlReader{s.report, xmlscan.New(s.text, s.all.opts.Limits.Depth)}
	root, err := x.Root()
	var format string
	var read func(xmlReader, *element) error
	if err == nil {
		format, read = xmlFormat(root)
	}
	switch {
	case read != nil:
		if err := s.begin(format); err != nil {
			return err
		}
		err = read(x, root)
	case err == nil && first && strings.EqualFold(root.Name, "html"):
		return fmt.Errorf("%w, but a web page", errNoReport)
	case err == nil:
		if err = x.Skip(root); err == nil && first {
			s.other = fmt.Sprintf("XML with the root <%.50s>", root.Name)
		}
	}
	s.text.unread(x.Unread())
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooMany):
		return err
	case errors.Is(err, xmlscan.ErrTruncated):
		return truncated("inside its XML")
	case errors.Is(err, xmlscan.ErrTooDeep):
		return s.checkDepth(s.all.opts.Limits.Depth + 1)
	}
	return fmt.Errorf("line %d: %w", s.text.line(), err)
}

// textOf returns the text of the first element down a path, or nil if there is none.
func textOf(e *element, path ...string) *string {
	if child := e.Child(path...); child != nil {
		return new(child.Text)
	}
	return nil
}
