package note

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time over markup that is nested deeply or never
// closed. So its work is counted, in steps that each cost about as much as
// looking at a byte. The count depends on the note alone, and not on the
// machine: what one accepts, all do.

// maxSteps is a few seconds' work, and many times that of the longest note of prose.
const maxSteps = 2_000_000_000

// A meter is the context of one parse, and ends it once that is past its limit.
type meter struct {
	parser.Context
	steps, limit int64
	// offset is the place in the text that was last worked on.
	offset                  int
	escapedPipes, footnotes int
}

// parseMarkdown returns the tree of body, or nil and the offset at which it gave up.
func parseMarkdown(body []byte, limit int64) (tree ast.Node, offset int) {
	m := &meter{
		Context: parser.NewContext(), limit: limit, escapedPipes: bytes.Count(body, []byte(`\|`)),
		footnotes: min(bytes.Count(body, []byte("[^")), bytes.Count(body, []byte("]:"))),
	}
	defer func() {
		if m.steps > m.limit {
			_, offset = recover(), m.offset
		}
	}()
	return markdownParser().Parse(meteredReader{text.NewReader(body), m}, parser.WithContext(m)), 0
}

// spend panics past the limit, since goldmark has no other way to be stopped.
func (m *meter) spend(steps, offset int) {
	m.steps, m.offset = m.steps+int64(steps), offset
	if m.steps > m.limit {
		panic("too many steps")
	}
}

// A meteredReader counts the work on blocks: each level of nesting goes over its line again.
type meteredReader struct {
	text.Reader
	meter *meter
}

func (r meteredReader) PeekLine() ([]byte, text.Segment) {
	line, segment := r.Reader.PeekLine()
	r.meter.spend(100+len(line), segment.Start)
	return line, segment
}

// PushDelimiter has the search for the other end of an emphasis counted.
func (m *meter) PushDelimiter(d *parser.Delimiter) {
	d.Processor = meteredDelimiters{d.Processor, m}
	m.Context.PushDelimiter(d)
}

type meteredDelimiters struct {
	parser.DelimiterProcessor
	meter *meter
}

func (d meteredDelimiters) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	d.meter.spend(20, closer.Segment.Start)
	return d.DelimiterProcessor.CanOpenCloser(opener, closer)
}

// inlineMeter goes before goldmark's inline parsers. It counts what they are about to do, and parses nothing.
type inlineMeter struct{}

func (inlineMeter) Trigger() []byte { return []byte("[]`<") }

func (inlineMeter) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	m := pc.(*meter)
	line, segment := block.PeekLine()
	steps := 0
	switch line[0] {
	case '[':
		if bytes.HasPrefix(line, []byte("[^")) {
			steps = 30 * m.footnotes
		}
	case ']':
		// A label is looked for from the paragraph's last line, and its emphasis among all that came before.
		number, _ := block.Position()
		steps = 3*(parent.Lines().Len()-number) + 4*destinationLength(line[1:]) + 30*labelLength(parent, segment.Start)
		if pc.LastDelimiter() != nil {
			steps += 6 * parent.ChildCount()
		}
	case '`':
		if parent.Kind() == gfm.KindTableCell {
			steps = 4 * m.escapedPipes
		}
	case '<':
		steps = declarationSteps(parent, block)
	}
	m.spend(steps, segment.Start)
	return nil
}

// labelLength returns the length of the label that ends at offset, which is copied and searched
// for links once for each pair of brackets around it. With none open, it returns the nodes that were looked at.
func labelLength(parent ast.Node, offset int) int {
	for node := parent.LastChild(); node != nil; node = node.PreviousSibling() {
		if node.Kind().String() == "LinkLabelState" { // goldmark does not export the kind
			return offset - node.Pos()
		}
	}
	return parent.ChildCount()
}

// destinationLength returns how far a link's destination is looked for in what follows its label.
func destinationLength(rest []byte) int {
	if !bytes.HasPrefix(rest, []byte("(")) {
		return 0
	}
	angled := bytes.HasPrefix(bytes.TrimLeft(rest[1:], " \t"), []byte("<"))
	for i, open := 0, 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\' && i+1 < len(rest) && util.IsPunct(rest[i+1]):
			i++
		case angled:
			if c == '>' {
				return i
			}
		case c == '(':
			open++
		case c == ')' && open == 1, util.IsSpace(c) && !util.IsSpace(rest[i-1]) && i > 1:
			return i
		case c == ')':
			open--
		}
	}
	return len(rest)
}

// declarationSteps returns the work of looking for the end of an HTML comment or its like.
func declarationSteps(parent ast.Node, block text.Reader) int {
	line, segment := block.PeekLine()
	for _, ends := range [...][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"<!", ">"}} {
		if bytes.HasPrefix(line, []byte(ends[0])) {
			lines := parent.Lines()
			searched, _, _ := bytes.Cut(block.Source()[segment.Start:lines.At(lines.Len()-1).Stop], []byte(ends[1]))
			return len(searched)/4 + 50*bytes.Count(searched, []byte("\n"))
		}
	}
	return 0
}
