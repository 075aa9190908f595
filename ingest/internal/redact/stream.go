package redact

import "io"

// A Writer passes on what is written to it, without its secrets.
type Writer struct {
	finder *Finder
	to     io.Writer
	// The window is searched whole. Its first done bytes are already written,
	// and are kept as context. Its last margin bytes are held back, since a
	// secret may begin there.
	window       []byte
	done, margin int
	count        int
}

// NewWriter returns a Writer to w, which must be closed.
func (f *Finder) NewWriter(w io.Writer) *Writer {
	const longestEscape = len("&#x10FFFF;")
	return &Writer{finder: f, to: w, margin: max(2*keyReach, f.longest*longestEscape)}
}

func (w *Writer) Write(data []byte) (int, error) {
	w.window = append(w.window, data...)
	if len(w.window) < 32*w.margin {
		return len(data), nil
	}
	err := w.flush(len(w.window) - w.margin)
	w.window = w.window[:copy(w.window, w.window[w.done-w.margin:])]
	w.done = w.margin
	return len(data), err
}

// Close writes what was held back.
func (w *Writer) Close() error { return w.flush(len(w.window)) }

// Count returns the number of secrets that were replaced.
func (w *Writer) Count() int { return w.count }

func (w *Writer) flush(end int) error {
	for _, s := range merge(w.finder.find(string(w.window), w.finder.loose, maxEscaping)) {
		if s.from >= end {
			break
		}
		if s.from >= w.done {
			if _, err := w.to.Write(w.window[w.done:s.from]); err != nil {
				return err
			}
			if _, err := io.WriteString(w.to, Mark); err != nil {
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
