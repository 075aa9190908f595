package wire

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"sync"
	"time"
)

// MaxFiles is how many files one case may send.
const MaxFiles = 10_000

// FrameKind is the first byte of a frame.
type FrameKind byte

// The kinds of frame.
const (
	FrameHello FrameKind = 'H' // a Hello, once, first
	FrameFail  FrameKind = 'X' // the text of the error that ended the supervisor
	FrameLive  FrameKind = 'L' // the next bytes of the stream named
	FrameHead  FrameKind = 'A' // the kept beginning of the stream named
	FrameTail  FrameKind = 'Z' // its kept end
	FrameFile  FrameKind = 'F' // a collected file, named "work/…" or "out/…"
	FrameEnd   FrameKind = 'E' // an End, without which a case has no result
)

// StreamNames names the streams in frames; End.Sizes has the same order.
var StreamNames = [2]string{"stdout", "stderr"}

const headerSize, bufferSize = 1 + 2 + 8, 64 << 10

// Hello tells the host what the supervisor found, and really can enforce.
type Hello struct {
	OS, Arch string
	// Missing lists those of Setup.Programs that are not on PATH.
	Missing []string

	NotRoot, NoCapabilities, NoNewPrivs, Seccomp bool
	// Rlimits says that a case's limits are set before its first instruction.
	Rlimits bool
	// SignalScope says that Landlock keeps signals inside a case.
	SignalScope bool
	// Sweeps says that even processes that left their group are found and ended.
	Sweeps bool
	Notes  []string
	// Pod is set only in a pod, where nothing around the supervisor is taken on trust.
	Pod PodTrial `json:",omitzero"`
}

// Limit names the limit for which the supervisor ended a case.
type Limit string

// The limits that end a case.
const (
	LimitTime      Limit = "time-limit"
	LimitMemory    Limit = "memory-limit"
	LimitProcesses Limit = "process-limit"
)

// End closes a case.
type End struct {
	ExitCode   int
	Signal     string
	Exceeded   Limit
	StartError string
	// Duration is how long the command ran, and SinceStart how long ago it started.
	Duration, SinceStart time.Duration
	Sizes                [2]int64
	Omitted              int
	// Links are the first few that hide a match.
	Links []SkippedLink
	// Work and Out are the guest's paths for those folders.
	Work, Out string
}

// A SkippedLink was not followed, and hides a file that Pattern matches. Both are from Work.
type SkippedLink struct{ Path, Pattern string }

// Writer writes frames: a kind, the length of the name in two bytes and that of
// the body in eight, big-endian, then the name and the body. It is safe for
// concurrent use. After an error it writes nothing, and Flush returns the error.
type Writer struct {
	mu  sync.Mutex
	w   io.Writer
	buf []byte
	err error
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Frame adds one frame, which may wait in a buffer until Flush.
func (w *Writer) Frame(kind FrameKind, name string, body []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.header(kind, name, int64(len(body)))
	if len(w.buf)+len(body) <= bufferSize {
		w.buf = append(w.buf, body...)
		return
	}
	w.flush()
	if w.err == nil {
		_, w.err = w.w.Write(body)
	}
}

// File adds the frame of a file, without holding a large one in memory.
func (w *Writer) File(name string, size int64, content io.Reader) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.header(FrameFile, name, size)
	if at := int64(len(w.buf)); at+size <= bufferSize && w.err == nil {
		w.buf = append(w.buf, make([]byte, size)...)
		_, w.err = io.ReadFull(content, w.buf[at:])
		return
	}
	w.flush()
	if w.err == nil {
		_, w.err = io.CopyN(w.w, content, size)
	}
}

func (w *Writer) header(kind FrameKind, name string, size int64) {
	w.buf = append(w.buf, byte(kind))
	w.buf = binary.BigEndian.AppendUint16(w.buf, uint16(len(name)))
	w.buf = binary.BigEndian.AppendUint64(w.buf, uint64(size))
	w.buf = append(w.buf, name...)
}

// Value sends a Hello or an End, and flushes.
func (w *Writer) Value(kind FrameKind, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Frame(kind, "", body)
	return w.Flush()
}

// Flush writes what waits.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.w.Write(w.buf)
	}
	w.buf = w.buf[:0]
}
