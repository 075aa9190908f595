// Package xmlscan reads XML as test tools really write it.
//
// It differs from encoding/xml in three ways. It reads on past characters that
// XML forbids, bare ampersands and unknown entities, which it leaves as text.
// It is several times as fast. And it has no notion of a DTD, so it can never
// expand or fetch an entity. Tags must still nest, and the root must close.
package xmlscan

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Errors that callers put in their own words.
var (
	ErrTruncated = errors.New("the XML ends early")
	ErrTooDeep   = errors.New("the XML nests too deep")
)

// maxLoaded bounds the elements that one call of Load holds.
const maxLoaded = 500_000

// An Element is named without its namespace prefix. Text and Children are set
// by [Scanner.Load]. The methods that find things accept a nil Element.
type Element struct {
	Name     string
	Text     string
	Children []*Element

	attrs []attr
	// tag is the name as written, which the end tag must repeat.
	tag    string
	closed bool
}

type attr struct{ name, value string }

// Attr returns an attribute's value, or "".
func (e *Element) Attr(name string) string {
	if e != nil {
		for _, a := range e.attrs {
			if a.name == name {
				return a.value
			}
		}
	}
	return ""
}

// HasAttr reports whether an attribute is there, even if it is empty.
func (e *Element) HasAttr(name string) bool {
	return slices.ContainsFunc(e.attrs, func(a attr) bool { return a.name == name })
}

// Child returns the first element down a path of names, or nil.
func (e *Element) Child(path ...string) *Element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.Name == path[0] {
			return child.Child(path[1:]...)
		}
	}
	return nil
}

// TextOf returns the text of [Element.Child], or "".
func (e *Element) TextOf(path ...string) string {
	if child := e.Child(path...); child != nil {
		return child.Text
	}
	return ""
}

// ChildrenOf returns the children of [Element.Child].
func (e *Element) ChildrenOf(path ...string) []*Element {
	if child := e.Child(path...); child != nil {
		return child.Children
	}
	return nil
}

// A Scanner reads one document of UTF-8.
type Scanner struct {
	from            io.Reader
	buf             []byte
	pos             int
	depth, maxDepth int
	// text is the text of the elements that are being loaded, outermost first.
	text   []byte
	loaded int
}

// New returns a scanner that refuses elements more than maxDepth deep.
func New(r io.Reader, maxDepth int) *Scanner { return &Scanner{from: r, maxDepth: maxDepth} }

// Unread returns what was read from the reader and not yet scanned.
func (s *Scanner) Unread() []byte { return s.buf[s.pos:] }

// Root returns the start of the root element.
func (s *Scanner) Root() (*Element, error) { return s.next(&Element{}, false) }

// Each calls visit for the start of each child of e. What visit does not read
// of a child, through Each or Load, is skipped.
func (s *Scanner) Each(e *Element, visit func(*Element) error) error {
	for !e.closed {
		child, err := s.next(e, false)
		if err != nil || child == nil {
			return err
		}
		if err := visit(child); err != nil {
			return err
		}
		if err := s.Skip(child); err != nil {
			return err
		}
	}
	return nil
}

// Skip reads to the end of e.
func (s *Scanner) Skip(e *Element) error { return s.Each(e, func(*Element) error { return nil }) }

// Load reads the rest of e into its Text and Children.
func (s *Scanner) Load(e *Element) error {
	s.loaded = 0
	return s.load(e)
}

func (s *Scanner) load(e *Element) error {
	start := len(s.text)
	for !e.closed {
		child, err := s.next(e, true)
		if err != nil {
			return err
		}
		if child == nil {
			break
		}
		if s.loaded++; s.loaded > maxLoaded {
			return fmt.Errorf("one case holds more than %d elements, which is the limit", maxLoaded)
		}
		if err := s.load(child); err != nil {
			return err
		}
		e.Children = append(e.Children, child)
	}
	e.Text, s.text = string(s.text[start:]), s.text[:start]
	return nil
}
