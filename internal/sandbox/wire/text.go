package wire

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"slices"
)

// ToText returns a writer that carries bytes over a channel for text, as lines
// of base64 that can each be decoded as they arrive.
func ToText(w io.Writer) io.Writer { return textWriter{w} }

type textWriter struct{ w io.Writer }

func (t textWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, 24<<10) {
		if _, err := t.w.Write(append(base64.StdEncoding.AppendEncode(nil, chunk), '\n')); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// FromText is the inverse of ToText.
func FromText(r io.Reader) io.Reader { return &textReader{lines: bufio.NewReaderSize(r, 64<<10)} }

type textReader struct {
	lines   *bufio.Reader
	pending []byte
}

func (t *textReader) Read(p []byte) (int, error) {
	for len(t.pending) == 0 {
		line, err := t.lines.ReadSlice('\n')
		if err != nil {
			return 0, err
		}
		if t.pending, err = base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(line)); err != nil {
			t.pending = nil
			return 0, badf("%v", err)
		}
	}
	n := copy(p, t.pending)
	t.pending = t.pending[n:]
	return n, nil
}
