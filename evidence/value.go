package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A Value is a JSON value as compact text. The empty Value was not recorded,
// which differs from the Value "null". Make one with [ParseValue] or
// [StringValue], and compare with [Equal], never with ==.
type Value string

// maxValueDepth bounds recursion on values from strangers.
const maxValueDepth = 1000

// ParseValue checks one JSON value and spells it as JavaScript's JSON.stringify
// does, except that keys keep their written order and numbers their exact value.
func ParseValue(data []byte) (Value, error) {
	if !utf8.Valid(data) {
		return "", errors.New("value is not valid UTF-8")
	}
	dec := valueDecoder(data)
	spelled, err := appendValue(make([]byte, 0, len(data)), dec)
	if err != nil {
		return "", fmt.Errorf("value is not JSON: %w", err)
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return "", errors.New("value is followed by more text")
	}
	return Value(spelled), nil
}

// StringValue returns s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func StringValue(s string) Value { return Value(appendQuoted(nil, s)) }

// Present reports whether the value was recorded.
func (v Value) Present() bool { return v != "" }

// Text returns the content of a JSON string, and false for any other value.
func (v Value) Text() (string, bool) {
	if !strings.HasPrefix(string(v), `"`) {
		return "", false
	}
	// The only error left in valid JSON is a lone surrogate, which becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, string(v))
	return string(text), true
}

// MarshalJSON returns the value as it is. Fields of this type need omitzero.
func (v Value) MarshalJSON() ([]byte, error) {
	if !v.Present() {
		return nil, errors.New("a value that was not recorded has no JSON form")
	}
	return []byte(v), nil
}

// UnmarshalJSON keeps null as a value, and every number exact.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = ParseValue(data)
	return err
}

func valueDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))
}

func isEnd(kind jsontext.Kind) bool { return kind == '}' || kind == ']' }

// appendValue spells the decoder's next value. It builds no tree, which would
// take a hundred times the memory of a stranger's long array.
func appendValue(out []byte, dec *jsontext.Decoder) ([]byte, error) {
	kind := dec.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := dec.ReadValue()
		switch {
		case err != nil:
			return nil, err
		case kind == '"':
			return respellString(out, raw), nil
		case kind == '0':
			d, err := parseDecimal(string(raw))
			return append(out, d.String()...), err
		}
		return append(out, raw...), nil
	}
	if dec.StackDepth() >= maxValueDepth {
		return nil, fmt.Errorf("nested more than %d deep", maxValueDepth)
	}
	_, err := dec.ReadToken()
	out = append(out, byte(kind))
	for n := 0; err == nil && !isEnd(dec.PeekKind()); n++ {
		if kind == '{' && n%2 == 1 {
			out = append(out, ':')
		} else if n > 0 {
			out = append(out, ',')
		}
		out, err = appendValue(out, dec)
	}
	if err != nil {
		return nil, err
	}
	end, err := dec.ReadToken()
	return append(out, byte(end.Kind())), err
}

// respellString rewrites the escapes of a valid JSON string. It does not
// unquote, because that would merge all lone surrogates into U+FFFD and make
// different strings equal.
func respellString(out, raw []byte) []byte {
	for i := 0; i < len(raw); i++ {
		switch {
		case raw[i] != '\\':
			out = append(out, raw[i])
		case raw[i+1] == '/':
			out = append(out, '/')
			i++
		case raw[i+1] != 'u':
			out = append(out, raw[i], raw[i+1])
			i++
		default:
			r := hexRune(raw[i+2 : i+6])
			i += 5
			if bytes.HasPrefix(raw[i+1:], []byte(`\u`)) {
				if pair := utf16.DecodeRune(r, hexRune(raw[i+3:i+7])); pair != utf8.RuneError {
					r = pair
					i += 6
				}
			}
			out = appendEscaped(out, r)
		}
	}
	return out
}

func hexRune(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits), 16, 16) // the decoder checked the digits
	return rune(n)
}

func appendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	for _, r := range s {
		if r >= ' ' && r < utf8.RuneSelf && r != '"' && r != '\\' {
			out = append(out, byte(r))
		} else {
			out = appendEscaped(out, r)
		}
	}
	return append(out, '"')
}

func appendEscaped(out []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		return append(out, '\\', `"\bfnrt`[i])
	}
	if r < ' ' || utf16.IsSurrogate(r) {
		return fmt.Appendf(out, `\u%04x`, r)
	}
	return utf8.AppendRune(out, r)
}
