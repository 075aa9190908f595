package testcmd

import (
	"bytes"
	"io"
	"strings"
)

// A rewriter passes a stream through step, a piece at a time. step may hold bytes back until the last.
type rewriter struct {
	from        io.Reader
	step        func(piece []byte, last bool) []byte
	piece, rest []byte
	err         error
}

func rewrite(from io.Reader, step func(piece []byte, last bool) []byte) io.Reader {
	return &rewriter{from: from, step: step, piece: make([]byte, 32<<10)}
}

func (r *rewriter) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.from.Read(r.piece)
		r.rest = r.step(r.piece[:n], r.err != nil)
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// reportScrubber returns a step that rewrites the sandbox's paths in a report, so that a
// test has the same name wherever the project lies. It takes only what is surely a path,
// since a short one such as /app could also be part of a value.
func reportScrubber(work string) func(piece []byte, last bool) []byte {
	if strings.Count(work, "/") < 2 {
		return func(piece []byte, _ bool) []byte { return piece }
	}
	path := []byte(work + "/")
	var held []byte
	return func(piece []byte, last bool) (done []byte) {
		text := append(held, piece...) //nolint:gocritic // held is replaced below
		for at := bytes.Index(text, path); at >= 0; at = bytes.Index(text, path) {
			done, text = append(append(done, text[:at]...), "[sandbox]/"...), text[at+len(path):]
		}
		settled := len(text)
		if !last {
			settled = max(0, settled-len(path))
		}
		held = bytes.Clone(text[settled:])
		return append(done, text[:settled]...)
	}
}
