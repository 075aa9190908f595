package redact

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/internal/ansi"
)

// Live returns a writer that passes text on to w without its secrets, a line at
// a time. A line waits for the next only where a private key or the base64 of a
// secret may go on there, and progress dots do not wait for their line's end.
// Close writes the rest, and does not close w.
func (r *Redactor) Live(w io.Writer) io.WriteCloser {
	if r == nil {
		return nopCloser{w}
	}
	open := &finder{rules: map[uint32][]rule{}}
	open.add(rule{"PRIVATE KEY", matchOpenKey})
	for _, encoded := range r.finder.encoded {
		open.add(rule{encoded[:4], func(found []span, text string, at int) []span {
			if _, stop, whole := followWrapped(nil, encoded, text, at); !whole && len(text)-stop < longestGap && blank.end(text, stop) == len(text) {
				return append(found, span{from: at, to: stop})
			}
			return found
		}})
	}
	return &liveWriter{r.finder.newWriter(w, r.finder.loose), open}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

type liveWriter struct {
	*writer
	// open finds the secrets that a text's end may have cut through.
	open *finder
}

func (w *liveWriter) Write(data []byte) (int, error) {
	const lineEnds = "\r\n"
	if !bytes.ContainsAny(data, lineEnds) {
		if _, err := w.writer.Write(data); err != nil { // which holds back only so much of an endless line
			return len(data), err
		}
		return len(data), w.flushProgress()
	}
	w.window = append(w.window, data...)
	end := bytes.LastIndexAny(w.window, lineEnds) + 1
	if open := w.open.scan(string(w.window[:end])); len(open) > 0 {
		end = max(bytes.LastIndexAny(w.window[:open[0].from], lineEnds)+1, end-w.margin)
	}
	err := w.flush(end)
	w.dropWritten()
	return len(data), cmp.Or(err, w.flushProgress())
}

// progress is an unfinished line of a runner's marks, up to a dot, with pytest's name of the file before them.
var progress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w./-]+\.py )?[.sxXFE]*\.$`) })

// flushProgress writes the unfinished line if it is progress that no secret can
// grow out of. No token's shape starts so, but a pattern of the user's might.
func (w *liveWriter) flushProgress() error {
	const longest = 4096
	tail := w.window[max(0, len(w.window)-longest):]
	start := bytes.LastIndexAny(tail, "\r\n") + 1
	if len(w.patterns) > 0 || len(tail)-start == longest || len(w.window)-w.done > len(tail)-start {
		return nil // the last is where earlier lines are held
	}
	line := ansi.StripColour(string(tail[start:]))
	if !progress().MatchString(line) {
		return nil
	}
	for _, secret := range w.finder.known {
		for n := range min(len(secret), len(line)) {
			if strings.HasSuffix(line, secret[:n+1]) {
				return nil
			}
		}
	}
	return w.flush(len(w.window))
}

// matchOpenKey matches a private key whose last line may be yet to come.
func matchOpenKey(found []span, text string, at int) []span {
	if !strings.Contains(text[max(0, at-40):at], "-----BEGIN ") || len(text)-at > keyReach || strings.Contains(text[at:], "-----END ") {
		return found
	}
	last := at
	if body := matchPrivateKey(nil, text, at); len(body) > 0 {
		last = body[len(body)-1].to
	}
	if len(text)-last < keyGap {
		return append(found, span{from: at, to: last})
	}
	return found
}
