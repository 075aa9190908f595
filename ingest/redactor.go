package ingest

import "github.com/asrun-dev/asrun/internal/redact"

// A Redactor replaces secrets with "[redacted]". It is safe for concurrent use.
// A nil Redactor replaces nothing.
type Redactor redact.Redactor

// NewRedactor returns a redactor of the values of credential-like variables in
// environ (NAME=VALUE), well-known token shapes, private keys, passwords in
// URLs, and whatever matches one of the regular expressions in patterns.
func NewRedactor(environ, patterns []string) (*Redactor, error) {
	r, err := redact.New(environ, patterns)
	return (*Redactor)(r), err
}

// Text returns s without its secrets, and how many there were.
func (r *Redactor) Text(s string) (string, int) { return r.engine().Text(s) }

func (r *Redactor) engine() *redact.Redactor { return (*redact.Redactor)(r) }
