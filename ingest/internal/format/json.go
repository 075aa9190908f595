package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A JSONReader walks a JSON report, and holds only one part of it at a time.
type JSONReader struct {
	*Report
	Decoder *jsontext.Decoder
	shape   *shape
}

// ReadJSON runs a format's reader on the document that comes next in the text.
// Repeated keys are refused, since they could hide a failure.
func (rep *Report) ReadJSON(read func(*JSONReader) error) error {
	bounds := &shape{rep: rep}
	j := &JSONReader{rep, jsontext.NewDecoder(bounds, jsontext.AllowInvalidUTF8(true)), bounds}
	err := read(j)
	rep.Text.Unread(j.Decoder.UnreadBuffer())
	if err == nil || errors.Is(err, ErrStop) {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return Truncated("inside its JSON")
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		return limit
	}
	return ExplainJSON(err, rep.Text.Line())
}

// ExplainJSON puts a decoder's error in the report's terms and not in Go's.
func ExplainJSON(err error, line int) error {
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

// ErrStop ends the reading of a document early. ReadJSON returns it as it is.
var ErrStop = errors.New("stop reading")

type limitError struct{ error }

// IsPastLimit reports whether ReadJSON failed because the document is past a limit.
func IsPastLimit(err error) bool {
	return errors.As(err, new(limitError))
}

// maxItems bounds the items in a part of a report that is decoded whole.
const maxItems = 3_000_000

var errTooManyItems = fmt.Errorf("one part of it has more than %d items, which is the limit: split the tests into more files", maxItems)

// CheckItems is that bound for a line of JSON that is about to be decoded.
func CheckItems(line []byte) error {
	if bytes.Count(line, []byte(",")) > maxItems {
		return errTooManyItems
	}
	return nil
}

// shape passes on one JSON document, and fails where it nests too deep or a
// part that is being decoded grows too large.
type shape struct {
	rep               *Report
	depth             int
	inString, escaped bool
	closed, decoding  bool
	items             int
}

func (n *shape) Read(buf []byte) (int, error) {
	size, err := n.rep.Text.Read(buf)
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
			if err := n.rep.CheckDepth(n.depth); err != nil {
				return 0, limitError{err}
			}
		case c == ',' && n.decoding:
			n.items++
			if n.items > maxItems {
				return 0, limitError{errTooManyItems}
			}
		case c == '}' || c == ']':
			n.depth--
			n.closed = n.depth == 0
		}
	}
	return size, err
}

// Decode reads the next value whole.
func (j *JSONReader) Decode(v any, opts ...json.Options) error {
	j.shape.decoding, j.shape.items = true, 0
	err := json.UnmarshalDecode(j.Decoder, v, opts...)
	j.shape.decoding = false
	return err
}

// Object calls member for each key, which must read or skip the value. A null
// is an empty object.
func (j *JSONReader) Object(member func(key string) error) error {
	return j.readItems('{', '}', func() error {
		key, err := j.Decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

// Array calls item for each item, which must read or skip it. A null is an
// empty array.
func (j *JSONReader) Array(item func() error) error { return j.readItems('[', ']', item) }

func (j *JSONReader) readItems(open, end jsontext.Kind, next func() error) error {
	token, err := j.Decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != open {
		return &json.SemanticError{JSONPointer: j.Decoder.StackPointer()}
	}
	for j.Decoder.PeekKind() != end {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = j.Decoder.ReadToken()
	return err
}

// Fields reads an object. A key's target is a pointer to decode the value into
// or a func() error that reads it. Other keys are skipped.
func (j *JSONReader) Fields(targets map[string]any) error {
	return j.Object(func(key string) error {
		switch target := targets[key].(type) {
		case nil:
			return j.Decoder.SkipValue()
		case func() error:
			return target()
		default:
			return j.Decode(target)
		}
	})
}

// Each returns a reader of an array that decodes one item at a time.
func Each[T any](j *JSONReader, use func(*T) error) func() error {
	return func() error {
		return j.Array(func() error {
			var item T
			if err := j.Decode(&item); err != nil {
				return err
			}
			return use(&item)
		})
	}
}
