package guest

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// linger is how long a finished case's silent stream is waited for. It matters
// only where a process can escape the sweep with the pipe in hand.
const linger = time.Second

// streams are the pipes of a case's stdin, stdout and stderr.
type streams struct {
	ours, theirs [3]*os.File
	kept         [2]ends
	readers      sync.WaitGroup
	ended        atomic.Bool
}

// readBuffers serve every case, since cases run one at a time.
var readBuffers [2][32 << 10]byte

func newStreams() (*streams, error) {
	s := &streams{}
	for i := range s.ours {
		r, w, err := os.Pipe()
		if err != nil {
			s.close()
			return nil, err
		}
		s.ours[i], s.theirs[i] = r, w
		if i == 0 {
			s.ours[i], s.theirs[i] = w, r
		}
	}
	return s, nil
}

func (s *streams) close() {
	for i := range s.ours {
		_, _ = s.ours[i].Close(), s.theirs[i].Close()
	}
}

// begin feeds and drains the pipes of a process that has started.
func (s *streams) begin(req wire.Request, sc *scratch, limit int64, out *wire.Writer) {
	for _, f := range s.theirs {
		_ = f.Close()
	}
	go func() {
		// A command is free to leave its input unread.
		_, _ = s.ours[0].Write(req.Stdin)
		_ = s.ours[0].Close()
	}()
	if !req.Live {
		out = nil
	}
	for i := range s.kept {
		s.kept[i].limit = int(limit)
		s.readers.Go(func() { s.drain(i, sc.scrubber(), out) })
	}
}

func (s *streams) drain(i int, scrubber *wire.Scrubber, live *wire.Writer) {
	pipe, buf := s.ours[i+1], readBuffers[i][:]
	for last := false; !last; {
		if s.ended.Load() {
			_ = pipe.SetReadDeadline(time.Now().Add(linger))
		}
		n, err := pipe.Read(buf)
		last = err != nil
		text := scrubber.Scrub(buf[:n], last)
		s.kept[i].add(text)
		if live != nil && len(text) > 0 {
			live.Frame(wire.FrameLive, wire.StreamNames[i], text)
			_ = live.Flush() // the error stays, and the End frame reports it
		}
	}
}

// finish sends what was kept, and returns the streams' whole sizes.
func (s *streams) finish(out *wire.Writer) (sizes [2]int64) {
	s.ended.Store(true)
	for _, pipe := range s.ours[1:] {
		_ = pipe.SetReadDeadline(time.Now().Add(linger))
	}
	s.readers.Wait()
	for i, name := range wire.StreamNames {
		head, tail := s.kept[i].parts()
		out.Frame(wire.FrameHead, name, head)
		out.Frame(wire.FrameTail, name, tail)
		sizes[i] = s.kept[i].size
	}
	return sizes
}

// ends keeps the two ends of a stream, limit bytes in all.
type ends struct {
	limit int
	data  []byte
	size  int64
}

func (e *ends) add(p []byte) {
	e.size += int64(len(p))
	e.data = append(e.data, p...)
	// Cutting only now and then keeps the cost per byte constant.
	if len(e.data) > e.limit+e.limit/2 {
		head, tail := e.parts()
		e.data = append(head, tail...)
	}
}

func (e *ends) parts() (head, tail []byte) {
	if e.size <= int64(e.limit) {
		return e.data, nil
	}
	half := e.limit / 2
	return e.data[:e.limit-half], e.data[len(e.data)-half:]
}
