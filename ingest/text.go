package ingest

import (
	"bytes"
	"io"
	"slices"
)

// text is a report as UTF-8, with a way back: to look ahead, and to return what
// a decoder read too much.
type text struct {
	from io.Reader
	buf  []byte
	pos  int
	// mark, unless negative, is a place in buf that is kept to come back to.
	// It is given up once it is lookaheadBytes behind.
	mark int
	// lines counts the line ends before buf.
	lines int
	ended bool
}

func newText(r io.Reader) *text {
	t := &text{from: r, mark: -1}
	const bom = "\uFEFF"
	for bytes.HasPrefix(t.peek(len(bom)), []byte(bom)) {
		t.pos += len(bom)
	}
	return t
}

// fill reads more, and reports whether there was any. The reader below keeps
// the cause of an early end.
func (t *text) fill() bool {
	if t.ended {
		return false
	}
	drop := t.pos
	if t.pos-t.mark > lookaheadBytes {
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

func (t *text) Read(buf []byte) (int, error) {
	if t.pos == len(t.buf) && !t.fill() {
		return 0, io.EOF
	}
	n := copy(buf, t.buf[t.pos:])
	t.pos += n
	return n, nil
}

// peek returns the next n bytes, or all that is left, without taking them.
func (t *text) peek(n int) []byte {
	for more := true; more && len(t.buf)-t.pos < n; {
		more = t.fill()
	}
	return t.buf[t.pos:min(len(t.buf), t.pos+n)]
}

// peekLine returns the rest of the line with its end, and nothing at the end
// of the text. The bytes are good until the next call.
func (t *text) peekLine() []byte {
	for searched := 0; ; {
		if i := bytes.IndexByte(t.buf[t.pos+searched:], '\n'); i >= 0 {
			return t.buf[t.pos : t.pos+searched+i+1]
		}
		if searched = len(t.buf) - t.pos; !t.fill() {
			return t.buf[t.pos:]
		}
	}
}

// readLine is peekLine, but takes the line.
func (t *text) readLine() []byte {
	line := t.peekLine()
	t.pos += len(line)
	return line
}

// unread puts back the last bytes that were read.
func (t *text) unread(data []byte) {
	if len(data) <= t.pos {
		t.pos -= len(data)
		return
	}
	t.lines -= bytes.Count(data[:len(data)-t.pos], []byte{'\n'})
	t.buf, t.pos = slices.Concat(data, t.buf[t.pos:]), 0
}

// line returns the number of the line that the next byte is on.
func (t *text) line() int { return t.lines + bytes.Count(t.buf[:t.pos], []byte{'\n'}) + 1 }
