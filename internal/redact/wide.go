package redact

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/asrun-dev/asrun/internal/sniff"
)

// Wide text (UTF-16 and UTF-32) is searched in two ways. A file that begins as
// wide text is decoded. Everywhere else, as in a stream or after a plain first
// line, the zero bytes between its characters are skipped like escapes.

// A textWriter passes on a file's content without its secrets, in the file's own encoding.
type textWriter struct {
	io.Writer
	// stages are in the order in which the content goes through them.
	stages    []io.Closer
	searchers []*writer
}

// newTextWriter returns a textWriter, which must be closed, of a file that begins with head.
func (s *search) newTextWriter(to io.Writer, head []byte) *textWriter {
	if s.finder == nil {
		return &textWriter{Writer: to}
	}
	raw := s.finder.newWriter(to, s.patterns)
	wide := sniff.WideEncoding(head)
	if wide == nil {
		return &textWriter{raw, []io.Closer{raw}, []*writer{raw}}
	}
	// The bytes are searched as well, since a file can begin wide and go on otherwise.
	encoder := transform.NewWriter(raw, wide.NewEncoder())
	decoded := s.finder.newWriter(encoder, s.patterns)
	decoder := transform.NewWriter(decoded, wide.NewDecoder())
	raw.skipMarks = true
	return &textWriter{decoder, []io.Closer{decoder, decoded, encoder, raw}, []*writer{decoded, raw}}
}

func (t *textWriter) Close() error {
	var err error
	for _, stage := range t.stages {
		err = errors.Join(err, stage.Close())
	}
	return err
}

// count returns the number of secrets that were replaced.
func (t *textWriter) count() int {
	n := 0
	for _, w := range t.searchers {
		n += w.count
	}
	return n
}

// readPadding reads the zero bytes between two characters of wide text. Other
// zero bytes separate things, and still do afterwards.
func readPadding(before, text string) (rune, int) {
	n := len(text) - len(strings.TrimLeft(text, "\x00"))
	zeroBefore := len(before) >= 2 && before[len(before)-2] == 0
	zeroAfter := len(text) > 2 && text[2] == 0
	switch {
	case n == 3, n == 1 && (zeroBefore || zeroAfter):
		return nothing, n
	case n > 1:
		return 0, n
	}
	return 0, 0
}

// markFor returns the mark in the width of the secret that it replaces, so that
// the text around it can still be read.
func markFor(secret string) string {
	for _, padding := range [...]string{"\x00\x00\x00", "\x00"} {
		if strings.HasPrefix(secret[1:], padding) {
			return strings.Join(strings.Split(Mark, ""), padding)
		}
	}
	return Mark
}

// wideSpellings returns the bytes of a secret in wide text. An ASCII secret
// needs none, since skipping the zero bytes finds it.
func wideSpellings(secret string) []string {
	if !strings.ContainsFunc(secret, func(r rune) bool { return r > '~' }) {
		return nil
	}
	var all []string
	for _, wide := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	} {
		encoded, _ := wide.NewEncoder().String(secret) // these encodings hold every character
		encoded = strings.Trim(encoded, "\x00")
		// A sandbox's stream is made valid UTF-8 before it is redacted.
		for _, spelling := range []string{encoded, strings.ToValidUTF8(encoded, "\uFFFD")} {
			if len(strings.NewReplacer("\uFFFD", "", "\x00", "").Replace(spelling)) >= 4 {
				all = append(all, spelling)
			}
		}
	}
	return all
}
