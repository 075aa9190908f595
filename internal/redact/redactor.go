// Package redact takes secrets out of everything that a run keeps: texts,
// streams, reports, attachments and source files.
//
// A secret is a known value, a well-known shape, or a match of a user's
// pattern. Each is also looked for under the escapes of JSON and XML, so that a
// raw report comes out as clean as the record that was read from it.
package redact

import "strings"

// Mark is what stands in place of a secret.
const Mark = "[redacted]"

// A Redactor replaces secrets with [Mark]. It is safe for concurrent use. A nil
// Redactor replaces nothing.
type Redactor struct{ finder *finder }

// New returns a redactor of the credentials in environ (NAME=VALUE), of
// well-known shapes, and of the regular expressions in patterns. A shape or a
// match that lies within one of the texts in allow is left; a credential never is.
func New(environ, patterns []string, allow ...string) (*Redactor, error) {
	f, err := newFinder(environ, patterns, allow)
	if err != nil {
		return nil, err
	}
	return &Redactor{f}, nil
}

// Text returns text without its secrets, and how many there were.
func (r *Redactor) Text(text string) (string, int) {
	if r == nil || text == "" {
		return text, 0
	}
	return r.finder.replace(text)
}

// Stream is [Redactor.Text] for what a program printed. Gzip cannot be unpacked
// once a stream has been cut or made valid UTF-8, so all from its start on is replaced.
func (r *Redactor) Stream(text string) (string, int) {
	for _, magic := range [...]string{"\x1f\x8b\x08", "\x1f\uFFFD\x08"} {
		if before, _, found := strings.Cut(text, magic); found && r != nil {
			before, n := r.Stream(before)
			return before + Mark, n + 1
		}
	}
	return r.Text(text)
}

// Hide takes the secrets out of an error, which may quote a report.
func (r *Redactor) Hide(err error) error {
	if text, n := r.Text(err.Error()); n > 0 {
		return redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
