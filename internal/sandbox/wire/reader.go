package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode"
)

// maxMessage bounds every frame but kept output and files.
const maxMessage = 1 << 20

// ErrBadFrame is wrapped by the error for a frame that breaks the protocol.
var ErrBadFrame = errors.New("bad frame")

// GuestError is an error that the supervisor reported about itself.
type GuestError string

func (e GuestError) Error() string { return string(e) }

// Reply is all that the guest sent for one case.
type Reply struct {
	End
	Heads, Tails [2][]byte
	Files        []Collected
	// held and spooled count the files' bytes.
	held, spooled int64
}

// A Collected file has Data, or else its place in the spool.
type Collected struct {
	Path    string
	Data    []byte
	Spooled *Span
}

// A Span is the bytes from one offset up to another.
type Span struct{ From, To int64 }

// Where there is a spool, files are held in memory up to mostHeld bytes in all, and tiny ones always.
const mostHeld, tinyFile = 8 << 20, 1 << 10

// Reader reads and checks a guest's frames. The first bad one is the end: after
// an error, a Reader must not be used.
type Reader struct {
	r               *bufio.Reader
	output, collect int64
}

// NewReader returns a Reader that holds the guest to the limits in setup.
func NewReader(r io.Reader, setup Setup) *Reader {
	return &Reader{bufio.NewReader(r), setup.Output, setup.Collect}
}

type header struct {
	kind FrameKind
	name string
	size int64
}

// Hello reads the first frame.
func (r *Reader) Hello() (Hello, error) {
	var hello Hello
	h, err := r.header()
	if err != nil {
		return hello, err
	}
	if h.kind != FrameHello {
		return hello, badf("kind %q where the greeting should be", h.kind)
	}
	return hello, r.value(h, &hello)
}

// Reply reads the frames of one case, and copies live output to those of the
// writers that are not nil. Large files go to spool, unless that is nil.
func (r *Reader) Reply(live [2]io.Writer, spool io.Writer) (Reply, error) {
	var reply Reply
	seen := map[string]bool{}
	for {
		h, err := r.header()
		if err != nil {
			return Reply{}, err
		}
		switch h.kind {
		case FrameEnd:
			if err = r.value(h, &reply.End); err == nil {
				err = reply.check()
			}
			if err == nil {
				return reply, nil
			}
		case FrameFile:
			if err = checkFile(h.name, seen); err == nil {
				err = r.file(h, &reply, spool)
			}
		case FrameLive, FrameHead, FrameTail:
			err = r.stream(h, &reply, live)
		default:
			err = badf("unknown kind %q", h.kind)
		}
		if err != nil {
			return Reply{}, err
		}
	}
}

func (r *Reader) file(h header, reply *Reply, spool io.Writer) (err error) {
	f, room := Collected{Path: h.name}, r.collect-reply.held-reply.spooled
	if spool != nil && h.size > tinyFile && h.size <= room && reply.held+h.size > mostHeld {
		f.Spooled = &Span{reply.spooled, reply.spooled + h.size}
		_, err = io.CopyN(spool, r.r, h.size)
		reply.spooled += h.size
	} else {
		f.Data, err = r.body(h, room)
		reply.held += h.size
	}
	reply.Files = append(reply.Files, f)
	return unexpected(err)
}

func (r *Reader) stream(h header, reply *Reply, live [2]io.Writer) error {
	i := slices.Index(StreamNames[:], h.name)
	if i < 0 {
		return badf("unknown stream %q", h.name)
	}
	if h.kind == FrameLive {
		body, err := r.body(h, maxMessage)
		if err == nil && live[i] != nil {
			_, err = live[i].Write(body)
		}
		return err
	}
	part := &reply.Heads[i]
	if h.kind == FrameTail {
		part = &reply.Tails[i]
	}
	if *part != nil {
		return badf("%s was sent twice", h.name)
	}
	var err error
	*part, err = r.body(h, r.output-int64(len(reply.Heads[i])+len(reply.Tails[i])))
	return err
}

func (r Reply) check() error {
	for i, size := range r.Sizes {
		if size < int64(len(r.Heads[i])+len(r.Tails[i])) {
			return badf("%s is longer than its stated size", StreamNames[i])
		}
	}
	if r.Duration < 0 || r.SinceStart < 0 {
		return badf("a negative time")
	}
	if !slices.Contains([]Limit{"", LimitTime, LimitMemory, LimitProcesses}, r.Exceeded) {
		return badf("unknown limit %q", r.Exceeded)
	}
	return nil
}

// ValidName reports whether a collected file may have that name.
func ValidName(name string) bool {
	unsafe := func(r rune) bool { return unicode.IsControl(r) || r == '\\' }
	return len(name) <= 4096 && fs.ValidPath(name) && !strings.ContainsFunc(name, unsafe) &&
		(strings.HasPrefix(name, "work/") || strings.HasPrefix(name, "out/"))
}

func checkFile(name string, seen map[string]bool) error {
	switch {
	case !ValidName(name):
		return badf("file name %q", name)
	case seen[name]:
		return badf("file %q was sent twice", name)
	case len(seen) >= MaxFiles:
		return badf("more than %d files", MaxFiles)
	}
	seen[name] = true
	return nil
}

func (r *Reader) header() (header, error) {
	var b [headerSize]byte
	if _, err := io.ReadFull(r.r, b[:]); err != nil {
		return header{}, unexpected(err)
	}
	name := make([]byte, binary.BigEndian.Uint16(b[1:]))
	if _, err := io.ReadFull(r.r, name); err != nil {
		return header{}, unexpected(err)
	}
	h := header{FrameKind(b[0]), string(name), int64(binary.BigEndian.Uint64(b[3:]))}
	if h.kind != FrameFail {
		return h, nil
	}
	text, err := r.body(h, maxMessage)
	if err != nil {
		return header{}, err
	}
	return header{}, GuestError(text)
}

// body allocates as bytes arrive, so that a stated size costs nothing.
func (r *Reader) body(h header, limit int64) ([]byte, error) {
	if h.size < 0 || h.size > limit {
		return nil, badf("%q has %d bytes where %d are allowed", h.name, uint64(h.size), limit)
	}
	body, err := io.ReadAll(io.LimitReader(r.r, h.size))
	if err == nil && int64(len(body)) < h.size {
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

func (r *Reader) value(h header, into any) error {
	body, err := r.body(h, maxMessage)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("%w: %w", ErrBadFrame, err)
	}
	return nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func badf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadFrame, fmt.Sprintf(format, args...))
}
