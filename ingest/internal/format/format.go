// Package format has what the readers of report formats share. The packages
// below it each read one family of formats.
//
// To add a format, write its [Sniffer] and its reader, and give them a row in
// the table of package ingest.
package format

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
)

// A Sniffer recognises a format's reports. It sets the fields of one syntax:
// XML, JSON or lines.
type Sniffer struct {
	// Root accepts the root element of an XML report, with its attributes.
	Root func(root *Element) bool
	// Child accepts an XML report by the names of its root and of the first element in that.
	Child func(root, child string) bool
	// Tags are the names of the root elements that are also found after other text.
	Tags []string

	// Keys accepts a JSON object by its keys. has reports whether any of the
	// given keys was seen so far.
	Keys func(has func(keys ...string) bool) bool
	// Named is Keys for a format whose files are also told by their names.
	Named func(file string, has func(keys ...string) bool) bool
	// InList is set if the report is a list of the objects that are accepted.
	InList bool
	// String accepts a JSON object by one member whose value is a string. The
	// value is raw JSON without its quotes.
	String func(key string, value []byte) bool
	// Nested accepts a JSON object by one member of the object under the key Parent.
	Parent string
	Nested func(key string, kind jsontext.Kind) bool

	// Line accepts the first line of a report in neither XML nor JSON.
	Line func(line []byte) bool
	// Opens is Line for a line that anything might print, and so needs what follows
	// it. ahead returns some of that, and ends the life of the line's bytes.
	Opens func(line []byte, ahead func() []byte) bool
	// Hint accepts a line that makes a file such a report only if it holds no other.
	Hint func(line []byte) bool

	// Starts are beginnings of a line that show such a report in the middle of
	// a report of lines, where it would otherwise pass for a test's output.
	Starts []string
}

// AcceptsLine reports whether Line or Opens does.
func (s *Sniffer) AcceptsLine(line []byte, ahead func() []byte) bool {
	return s.Line != nil && s.Line(line) || s.Opens != nil && s.Opens(line, ahead)
}

// A Reader reads a format's reports. It sets one field.
type Reader struct {
	// XML reads one document, whose root has just been opened.
	XML func(x XMLReader, root *Element) error
	// JSON reads one document.
	JSON func(j *JSONReader) error
	// Lines reads the whole file, from the end of the report before it if there is one.
	Lines func(rep *Report) error
}

// A Report is one file as it is being read: the text that a reader reads, and
// the sink that takes its findings.
type Report struct {
	*sink.File
	Text *scan.Text
	// StartsReport reports whether the line just read begins a report in another
	// format. It looks ahead in Text, which ends the life of that line's bytes.
	StartsReport func(line string) bool
}

// ErrTruncated marks the error for a file that ends before its report does.
var ErrTruncated = errors.New("it is truncated")

// CheckDepth refuses a report that nests deeper than the limit.
func (rep *Report) CheckDepth(depth int) error {
	if limit := rep.Options().Limits.Depth; depth > limit {
		return fmt.Errorf("it nests more than %d deep, which is the limit: flatten it, or raise the limit in asrun.yaml", limit)
	}
	return nil
}

// Truncated is the error for a file that ends before its report does.
func Truncated(where string) error {
	return fmt.Errorf("%w: it ends %s; let the tests finish, then try again", ErrTruncated, where)
}
