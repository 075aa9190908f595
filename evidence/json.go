package evidence

import (
	"errors"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// AllowInvalidUTF8 lets a Value keep an escaped lone surrogate, which
// JavaScript strings can hold. Decode still refuses bytes that are not UTF-8.
var (
	encodeOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	decodeOptions = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
)

// Encode returns v as compact JSON, with map keys sorted and each [Value] as it is.
func Encode(v any) ([]byte, error) { return json.Marshal(v, encodeOptions) }

// EncodeIndented is [Encode] for documents that people read. It ends with a newline.
func EncodeIndented(v any) ([]byte, error) {
	data, err := json.Marshal(v, encodeOptions, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Decode reads signed JSON into v. It refuses whatever two readers could
// understand differently: duplicate keys, unknown keys, keys in another case,
// and bytes that are not UTF-8.
func Decode(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("not valid UTF-8")
	}
	return json.Unmarshal(data, v, decodeOptions)
}
