package ingest

import "github.com/asrun-dev/asrun/ingest/internal/redact"

// A Redactor replaces secrets with "[redacted]". It is safe for concurrent use.
// A nil Redactor replaces nothing.
type Redactor struct{ finder *redact.Finder }

// NewRedactor returns a redactor of the values of credential-like variables in
// environ (NAME=VALUE), well-known token shapes, private keys, passwords in
// URLs, and whatever matches one of the regular expressions in patterns.
func NewRedactor(environ, patterns []string) (*Redactor, error) {
	finder, err := redact.New(environ, patterns)
	if err != nil {
		return nil, err
	}
	return &Redactor{finder}, nil
}

// Text returns s without its secrets, and how many there were.
func (r *Redactor) Text(s string) (string, int) {
	if r == nil || s == "" {
		return s, 0
	}
	return r.finder.Text(s)
}

// hide takes the secrets out of an error, which may quote a report.
func (r *Redactor) hide(err error) error {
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
