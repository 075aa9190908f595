package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the version of run headers, log entries and manifests that this
// package writes, and the newest that it reads.
const Version = 1

// A VersionError reports data in a format that is newer than this program.
type VersionError struct {
	Format      string
	Found, Want int
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this asrun reads up to version %d: upgrade asrun",
		e.Format, e.Found, e.Want)
}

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

// DecodeVersioned is [Decode] for an object with a "version" key. A version
// above newest is a [VersionError] that names the format, whatever else the
// object holds.
func DecodeVersioned(format string, newest int, data []byte, v any) error {
	// A log has many entries, and those that asrun writes lead with their version.
	if bytes.HasPrefix(data, []byte(`{"version":1,`)) && Decode(data, v) == nil {
		return nil
	}
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("%s is malformed: %w", format, err)
	}
	if head.Version > newest {
		return &VersionError{Format: format, Found: head.Version, Want: newest}
	}
	if head.Version < 1 {
		return fmt.Errorf("%s has no format version", format)
	}
	if err := Decode(data, v); err != nil {
		return fmt.Errorf("%s is malformed: %w", format, err)
	}
	return nil
}
