package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The version of each format that this package writes, which is the newest that it reads.
const (
	RunVersion      = 2
	EntryVersion    = 2
	ManifestVersion = 2
	// ClaimsVersion is that of the rules by which a note's claims are checked.
	ClaimsVersion = 2
)

// Version is the first version of run headers, log entries and manifests.
//
// Deprecated: each has a version of its own, such as [RunVersion].
const Version = 1

// A VersionError reports data in a format that is newer than this program.
type VersionError struct {
	Format      string
	Found, Want int
	// Critical, if set, is a key that a reader must understand, and this one does not.
	Critical string
}

func (e *VersionError) Error() string {
	if e.Critical != "" {
		return fmt.Sprintf("%s cannot be read without its key %.60q, which this asrun does not know: upgrade asrun", e.Format, e.Critical)
	}
	return fmt.Sprintf("%s has format version %d, and this asrun reads up to version %d: upgrade asrun",
		e.Format, e.Found, e.Want)
}

// DecodeVersioned reads an object with a "version" key into the struct that v
// points to. A version above newest is a [VersionError] that names the format,
// whatever else the object holds.
//
// Version 1 is read as by [Decode]. Later versions can grow: an unknown key is
// ignored, unless the object's "critical" lists it, which is a VersionError too.
func DecodeVersioned(format string, newest int, data []byte, v any) error {
	// A log has many entries. Those that asrun writes lead with their version, and have only known keys.
	for version := range newest {
		if bytes.HasPrefix(data, fmt.Appendf(nil, `{"version":%d,`, version+1)) && Decode(data, v) == nil {
			return nil
		}
	}
	var head struct {
		Version  int            `json:"version"`
		Critical jsontext.Value `json:"critical"`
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
	var critical []string
	if head.Version > 1 && head.Critical != nil {
		if err := Decode(head.Critical, &critical); err != nil {
			return fmt.Errorf("%s is malformed: its critical keys: %w", format, err)
		}
	}
	for _, key := range critical {
		if !knowsKey(v, key) {
			return &VersionError{Format: format, Found: head.Version, Want: newest, Critical: key}
		}
	}
	if err := decodeAt(head.Version, data, v); err != nil {
		return fmt.Errorf("%s is malformed: %w", format, err)
	}
	return nil
}

// decodeAt is [Decode] by the rules of a format version.
func decodeAt(version int, data []byte, v any) error {
	err := Decode(data, v)
	if version < 2 || !errors.Is(err, json.ErrUnknownName) || !utf8.Valid(data) {
		return err
	}
	// Some readers ignore a key's case, so a new key must not read as an old one to them.
	value := reflect.ValueOf(v).Elem()
	value.SetZero()
	folded := reflect.New(value.Type()).Interface()
	if err := json.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	if json.Unmarshal(data, folded, jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true)) != nil || !reflect.DeepEqual(v, folded) {
		return errors.New("it has a key that differs from a known one only in case, hyphens or underscores")
	}
	return nil
}

// knowsKey reports whether the document that v points to has a key of this
// name at any depth. A run's header speaks for the lines of its blobs too.
func knowsKey(v any, key string) bool {
	if _, isRun := v.(*Run); isRun {
		v = struct {
			Header   Run
			Lines    Assertion
			Output   Output
			TestFile FileDigest
			Finding  Finding
			Call     Call
		}{}
	}
	seen := map[reflect.Type]bool{}
	for next := []reflect.Type{reflect.TypeOf(v)}; len(next) > 0; next = next[1:] {
		t := next[0]
		if seen[t] {
			continue
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			next = append(next, t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && name != "" && name != "-" {
					return true
				}
				next = append(next, field.Type)
			}
		}
	}
	return false
}

// errNewerKeys reports a document of version 1 that uses what only later ones have.
var errNewerKeys = errors.New("it has keys that version 1 does not")
