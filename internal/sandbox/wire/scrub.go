package wire

import (
	"bytes"
	"strings"
)

// Scrubber replaces the guest's paths in a stream that arrives in pieces, so
// that output is the same on every backend: the work folder reads "[sandbox]",
// and the folders beside it "[sandbox]/../out" and so on.
type Scrubber struct{ work, base replacer }

// NewScrubber returns a Scrubber for a case whose folders were work and out.
func NewScrubber(work, out string) *Scrubber {
	base := out[:max(0, strings.LastIndexAny(out, `/\`))]
	return &Scrubber{
		replacer{path: []byte(work), with: "[sandbox]"},
		replacer{path: []byte(base), with: "[sandbox]/.."},
	}
}

// Scrub returns as much of the scrubbed stream as p settles; with last, all of
// the rest. The result may share memory with p.
func (s *Scrubber) Scrub(p []byte, last bool) []byte {
	return s.base.replace(s.work.replace(p, last), last)
}

type replacer struct {
	path []byte
	with string
	held []byte // what may yet turn out to be the path
	prev byte   // the byte before held
}

func (r *replacer) replace(p []byte, last bool) []byte {
	if len(r.path) == 0 {
		return p
	}
	if len(r.held) > 0 {
		p, r.held = append(r.held, p...), nil
	}
	var out []byte
	copied, from := 0, 0
	for {
		i := bytes.Index(p[from:], r.path)
		start, end := from+i, from+i+len(r.path)
		if i < 0 || end == len(p) && !last {
			break
		}
		from = start + 1
		if r.isWholePath(p, start, end) {
			out = append(append(out, p[copied:start]...), r.with...)
			copied, from = end, end
		}
	}
	settled := len(p)
	if !last {
		settled = max(from, len(p)-len(r.path))
		for !bytes.HasPrefix(r.path, p[settled:]) {
			settled++
		}
		r.held = bytes.Clone(p[settled:])
	}
	if settled > 0 {
		r.prev = p[settled-1]
	}
	if out == nil {
		return p[:settled]
	}
	return append(out, p[copied:settled]...)
}

// isWholePath tells /app from /application and /srv/app. What comes before a
// longer path is not looked at, since it is often the "m" of a colour code.
func (r *replacer) isWholePath(p []byte, start, end int) bool {
	before := r.prev
	if start > 0 {
		before = p[start-1]
	}
	if bytes.LastIndexByte(r.path, '/') == 0 && isNameByte(before) {
		return false
	}
	return end == len(p) || !isNameByte(p[end])
}

func isNameByte(b byte) bool {
	return b == '-' || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
