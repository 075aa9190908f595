package sandbox

import (
	"slices"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Result is what became of a [Case].
type Result struct {
	// ExitCode is -1 when the process was ended by a signal or never started.
	ExitCode int
	// Signal names the signal that ended the process, such as "SIGKILL".
	Signal string
	// Exceeded names the limit for which the sandbox ended the case: GuardTime,
	// GuardMemory or GuardProcesses. A case can also meet a limit as a failed
	// allocation, fork or write, and then ends in its own way.
	Exceeded Guard
	// StartError says why the command could not be started, if so.
	StartError string
	// Started is by this machine's clock. It and Duration leave out any wait for
	// a machine, and any attempt on one that was lost.
	Started  time.Time
	Duration time.Duration
	// In Stdout and Stderr, the path of Work reads "[sandbox]".
	Stdout, Stderr Output
	// Files are those that Case.Collect matched, byte for byte.
	Files []File
	// Omitted counts matching files that were left behind: those past
	// Limits.Collect or 10,000 files, or with control characters in the name.
	Omitted int
	// Links are the first few links under Work that would have given a pattern a new file.
	Links []SkippedLink
	// WorkPath and OutPath are where Work and Out were in the guest.
	WorkPath, OutPath string
}

// TimedOut reports whether the case was ended for running too long.
func (r Result) TimedOut() bool { return r.Exceeded == GuardTime }

// File returns the collected file with that path.
func (r Result) File(path string) ([]byte, bool) {
	for _, f := range r.Files {
		if f.Path == path {
			return f.Data, true
		}
	}
	return nil, false
}

// Scrub rewrites the guest's paths in text from a collected file, as was done
// for Stdout and Stderr: Work becomes "[sandbox]" and Out "[sandbox]/../out".
func (r Result) Scrub(text []byte) []byte {
	return r.Scrubber()(text, true)
}

// Scrubber returns [Result.Scrub] for one text that comes in pieces.
func (r Result) Scrubber() func(piece []byte, last bool) []byte {
	return wire.NewScrubber(r.WorkPath, r.OutPath).Scrub
}

// File is a file that a case wrote.
type File struct {
	// Path is relative to Work, or begins with Out+"/". It is clean, unique in
	// its result, and has forward slashes.
	Path string
	Data []byte
	// Spooled, in place of Data, says where the file is in what Case.Spool got.
	Spooled *Span
}

// A Span is a run of bytes.
type Span = wire.Span

// Output is what was kept of a stream: all of it in Head, or, past
// Limits.Output, its two ends, which may begin or end inside a character.
type Output struct {
	Head, Tail []byte
	// Size is the length of the whole stream.
	Size int64
}

// Cut reports whether bytes are missing between Head and Tail.
func (o Output) Cut() bool { return o.Size > int64(len(o.Head)+len(o.Tail)) }

// Bytes returns Head and Tail joined.
func (o Output) Bytes() []byte { return slices.Concat(o.Head, o.Tail) }

// A SkippedLink was not followed, and hides a file that Pattern, one of Case.Collect, matches.
type SkippedLink struct{ Path, Pattern string }
