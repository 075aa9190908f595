// Package scan turns the bytes of a report into UTF-8 text that a reader can
// look ahead in, and stops at the limit on its size.
package scan

import (
	"bytes"
	"io"
	"slices"
)

// LookaheadBytes bounds what is held while a file's format is not yet known.
const LookaheadBytes = 64 << 20

// Text is a report as UTF-8, with a way back: to look ahead, and to return what
// a decoder read too much.
type Text struct {
	from io.Reader
	buf  []byte
	pos  int
	// mark, unless negative, is a place in buf that is kept to come back to.
	// It is given up once it is LookaheadBytes behind.
	mark int
	// lines counts the line ends before buf.
	lines   int
	ended   bool
	guessed string
}

// NewText decodes content that begins with head.
func NewText(content io.Reader, head []byte) *Text {
	t := &Text{mark: -1}
	t.from = asUTF8(content, head, &t.guessed)
	const bom = "\uFEFF"
	for bytes.HasPrefix(t.Peek(len(bom)), []byte(bom)) {
		t.pos += len(bom)
	}
	return t
}

// Guessed names the encoding that was guessed for some of the text so far, or returns "".
func (t *Text) Guessed() string { return t.guessed }

// fill reads more, and reports whether there was any. The reader below keeps
// the cause of an early end.
func (t *Text) fill() bool {
	if t.ended {
		return false
	}
	drop := t.pos
	if t.pos-t.mark > LookaheadBytes {
		t.mark = -1
	}
	if t.mark >= 0 {
		drop, t.mark = t.mark, 0
	}
	t.lines += bytes.Count(t.buf[:drop], []byte{'\n'})
	if drop > 0 {
		t.buf, t.pos = t.buf[:copy(t.buf, t.buf[drop:])], t.pos-drop
	}
	t.buf = slices.Grow(t.buf, min(64<<10, max(4<<10, 4*cap(t.buf))))
	n, err := io.ReadFull(t.from, t.buf[len(t.buf):cap(t.buf)])
	t.buf, t.ended = t.buf[:len(t.buf)+n], err != nil
	return n > 0
}

func (t *Text) Read(buf []byte) (int, error) {
	if t.pos == len(t.buf) && !t.fill() {
		return 0, io.EOF
	}
	n := copy(buf, t.buf[t.pos:])
	t.pos += n
	return n, nil
}

// Peek returns the next n bytes, or all that is left, without taking them.
func (t *Text) Peek(n int) []byte {
	for more := true; more && len(t.buf)-t.pos < n; {
		more = t.fill()
	}
	return t.buf[t.pos:min(len(t.buf), t.pos+n)]
}

// peekLine is ReadLine, but does not take the line.
func (t *Text) peekLine() []byte {
	for searched := 0; ; {
		if i := bytes.IndexByte(t.buf[t.pos+searched:], '\n'); i >= 0 {
			return t.buf[t.pos : t.pos+searched+i+1]
		}
		searched = len(t.buf) - t.pos
		if !t.fill() {
			return t.buf[t.pos:]
		}
	}
}

// ReadLine takes the rest of the line with its end, and nothing at the end of
// the text. The bytes are good until the next call.
func (t *Text) ReadLine() []byte {
	line := t.peekLine()
	t.pos += len(line)
	return line
}

// Unread puts back the last bytes that were read.
func (t *Text) Unread(data []byte) {
	if len(data) <= t.pos {
		t.pos -= len(data)
		return
	}
	t.lines -= bytes.Count(data[:len(data)-t.pos], []byte{'\n'})
	t.buf, t.pos = slices.Concat(data, t.buf[t.pos:]), 0
}

// Line returns the number of the line that the next byte is on.
func (t *Text) Line() int { return t.lines + bytes.Count(t.buf[:t.pos], []byte{'\n'}) + 1 }

// Skip takes n bytes that Peek has returned.
func (t *Text) Skip(n int) { t.pos += n }

// Mark notes the current place, for Rewind.
func (t *Text) Mark() { t.mark = t.pos }

// Rewind goes back to the mark, and returns by how many bytes. If the mark is
// more than LookaheadBytes behind, it stays where it is and reports false.
func (t *Text) Rewind() (int, bool) {
	mark := t.mark
	t.mark = -1
	if mark < 0 {
		return 0, false
	}
	distance := t.pos - mark
	t.pos = mark
	return distance, true
}
