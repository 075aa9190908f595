package redact

import (
	"io"
	"regexp"
	"strings"
)

// A writer passes on what is written to it, without its secrets.
type writer struct {
	finder   *finder
	patterns []*regexp.Regexp
	to       io.Writer
	// skipMarks is set if an earlier writer has redacted the text, so that its marks are not counted again.
	skipMarks bool
	// The window is searched whole. Its first done bytes are already written,
	// and are kept as context. Its last margin bytes are held back, since a
	// secret may begin there.
	window       []byte
	done, margin int
	count        int
}

// newWriter returns a writer to w, which must be closed.
func (f *finder) newWriter(w io.Writer, patterns []*regexp.Regexp) *writer {
	const longestEscape = len("&#x10FFFF;")
	return &writer{finder: f, patterns: patterns, to: w, margin: max(2*keyReach, f.longest*longestEscape)}
}

func (w *writer) Write(data []byte) (int, error) {
	w.window = append(w.window, data...)
	if len(w.window) < 32*w.margin {
		return len(data), nil
	}
	err := w.flush(len(w.window) - w.margin)
	w.dropWritten()
	return len(data), err
}

// dropWritten keeps only a margin of what is already written.
func (w *writer) dropWritten() {
	drop := max(0, w.done-w.margin)
	w.window, w.done = w.window[:copy(w.window, w.window[drop:])], w.done-drop
}

// Close writes what was held back.
func (w *writer) Close() error { return w.flush(len(w.window)) }

func (w *writer) flush(end int) error {
	text := string(w.window)
	for _, s := range merge(w.finder.find(text, w.patterns, maxEscaping)) {
		if s.from >= end {
			break
		}
		secret := text[s.from:s.to]
		if w.skipMarks && strings.ReplaceAll(secret, "\x00", "") == Mark {
			continue
		}
		if s.from >= w.done {
			if _, err := w.to.Write(w.window[w.done:s.from]); err != nil {
				return err
			}
			if _, err := io.WriteString(w.to, markFor(secret)); err != nil {
				return err
			}
			if !s.further {
				w.count++
			}
		}
		w.done = max(w.done, s.to)
	}
	from := w.done
	w.done = max(from, end)
	_, err := w.to.Write(w.window[from:w.done])
	return err
}
