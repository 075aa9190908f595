package ingest

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A jsonReader walks a JSON report, and holds only one part of it at a time.
type jsonReader struct {
	*report
	dec *jsontext.Decoder
}

// readJSON runs a format's reader on the document that comes next in the text.
// Repeated keys are refused, since they could hide a failure.
func (rep *report) readJSON(read func(*jsonReader) error) error {
	j := &jsonReader{rep, jsontext.NewDecoder(&nesting{rep: rep}, jsontext.AllowInvalidUTF8(true))}
	err := read(j)
	rep.text.unread(j.dec.UnreadBuffer())
	if err == nil || errors.Is(err, errFound) {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return truncated("inside its JSON")
	}
	if deep, ok := errors.AsType[depthError](err); ok {
		return deep
	}
	return explainJSON(err, rep.text.line())
}

// explainJSON puts a decoder's error in the report's terms and not in Go's.
func explainJSON(err error, line int) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: its JSON is malformed at %.200q: %w", line, e.JSONPointer, e.Err)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(e.Err, json.ErrUnknownName):
		return fmt.Errorf("unknown key %.100q: correct it, or move it under \"meta\"", e.JSONPointer.LastToken())
	case errors.Is(e.Err, strconv.ErrSyntax):
		return fmt.Errorf("the value at %.200q must be a whole number", e.JSONPointer)
	case e.Err != nil:
		return fmt.Errorf("the value at %.200q is not usable: %w", e.JSONPointer, e.Err)
	default:
		return fmt.Errorf("the value at %.200q has the wrong type", e.JSONPointer)
	}
}

type depthError struct{ error }

// nesting passes on one JSON document, and fails where it nests too deep.
type nesting struct {
	rep               *report
	depth             int
	inString, escaped bool
	closed            bool
}

func (n *nesting) Read(buf []byte) (int, error) {
	size, err := n.rep.text.Read(buf)
	for i := 0; i < size && !n.closed; i++ {
		switch c := buf[i]; {
		case n.escaped:
			n.escaped = false
		case c == '"':
			n.inString = !n.inString
		case n.inString:
			n.escaped = c == '\\'
		case c == '{' || c == '[':
			n.depth++
			if err := n.rep.checkDepth(n.depth); err != nil {
				return 0, depthError{err}
			}
		case c == '}' || c == ']':
			n.depth--
			n.closed = n.depth == 0
		}
	}
	return size, err
}

// object calls member for each key, which must read or skip the value. A null
// is an empty object.
func (j *jsonReader) object(member func(key string) error) error {
	return j.within('{', '}', func() error {
		key, err := j.dec.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

// array calls item for each item, which must read or skip it. A null is an
// empty array.
func (j *jsonReader) array(item func() error) error { return j.within('[', ']', item) }

func (j *jsonReader) within(open, end jsontext.Kind, next func() error) error {
	token, err := j.dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != open {
		return &json.SemanticError{JSONPointer: j.dec.StackPointer()}
	}
	for j.dec.PeekKind() != end {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = j.dec.ReadToken()
	return err
}

// fields reads an object. A key's target is a pointer to decode the value into
// or a func() error that reads it. Other keys are skipped.
func (j *jsonReader) fields(targets map[string]any) error {
	return j.object(func(key string) error {
		switch target := targets[key].(type) {
		case nil:
			return j.dec.SkipValue()
		case func() error:
			return target()
		default:
			return json.UnmarshalDecode(j.dec, target)
		}
	})
}

// each returns a reader of an array that decodes one item at a time.
func each[T any](j *jsonReader, use func(*T) error) func() error {
	return func() error {
		return j.array(func() error {
			var item T
			if err := json.UnmarshalDecode(j.dec, &item); err != nil {
				return err
			}
			return use(&item)
		})
	}
}
