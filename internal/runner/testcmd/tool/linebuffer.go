package tool

import (
	"bytes"
	"slices"
)

// A lineBuffer holds the start of a line until its end has come.
type lineBuffer struct{ rest []byte }

// add returns the lines that data completes. It lets go of a line that is too long to hold.
func (b *lineBuffer) add(data []byte) []byte {
	const longest = 4 << 20
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 && len(b.rest) < longest {
		b.rest = append(b.rest, data...)
		return nil
	}
	lines := slices.Concat(b.rest, data[:end])
	b.rest = append(b.rest[:0], data[end:]...)
	return lines
}
