package format

import "github.com/asrun-dev/asrun/ingest/internal/xmlscan"

// An Element is an element of an XML report.
type Element = xmlscan.Element

// An XMLReader walks an XML report, and holds only one case at a time.
type XMLReader struct {
	*Report
	*xmlscan.Scanner
}

// TextOf returns the text of the first element down a path, or nil if there is none.
func TextOf(e *Element, path ...string) *string {
	if child := e.Child(path...); child != nil {
		return new(child.Text)
	}
	return nil
}
