// Package libtest reads what Rust's test binaries print, as text or as JSON,
// with or without cargo's own lines among it.
package libtest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/ansi"
)

// Sniffer recognises libtest's output, and cargo's where that shows a failure.
var Sniffer = format.Sniffer{
	Keys:  func(has func(...string) bool) bool { return has("event") && has("test_count") },
	Opens: func(line []byte, ahead func() []byte) bool { return framesBinary(plain(string(line)), ahead) },
	Hint: func(raw []byte) bool {
		line := plain(string(raw))
		_, isPlan := planOf(line)
		return isPlan || cargoFailed(line)
	},
	// Events that were gathered into a list are not read, but must not be passed over.
	InList: true,
}

// InLog reports whether some line of a log is one that Sniffer accepts. One
// that is indented is another tool's quotation.
func InLog(log *scan.Text) bool {
	ahead := func() []byte { return log.Peek(4 << 10) }
	for raw := log.ReadLine(); len(raw) > 0; raw = log.ReadLine() {
		if line := plain(string(raw)); framesBinary(line, ahead) || cargoFailed(line) || strings.HasPrefix(line, `{ "type": "suite"`) {
			return true
		}
	}
	return false
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	timestamp   = lazy(`^\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	cargoTarget = lazy("(?:^ *|     )Running (?:unittests )?(?:(.+\\.rs) \\()?`?(?:.*[/\\\\])?(([\\w-]+)-[0-9a-f]{16})(?:\\.\\w+)?(?:\\)|`| .*`)?$")
	cargoTally  = lazy(`^error: \d+ targets? failed:$`)
	cargoDocs   = lazy(`^ +(Doc-tests [\w-]+)$`)
)

// plain returns a line without its end, its colours, and the time that GitHub puts before it.
func plain(line string) string {
	if strings.Contains(line, "\x1b") {
		line = ansi.StripFormatting(strings.NewReplacer("\x1b(B", "", "\x0f", "").Replace(line))
	}
	if len(line) > 20 && line[10] == 'T' {
		line = line[len(timestamp().FindString(line)):]
	}
	return strings.TrimRight(line, "\r\n")
}

// framesBinary accepts a summary, and a plan that a result follows. Other tools also print "running 3 tests".
func framesBinary(line string, ahead func() []byte) bool {
	if _, begins := planOf(line); !begins {
		return summaryOf(line) != nil
	}
	for raw := range strings.Lines(string(ahead())) {
		line := plain(raw)
		if strings.HasPrefix(line, "test ") && strings.Contains(line, " ...") || strings.HasSuffix(line, " --- FAILED") || summaryOf(line) != nil {
			return true
		}
	}
	return false
}

func cargoFailed(line string) bool { return buildFailed(line) || targetFailed(line) }

func buildFailed(line string) bool {
	return strings.HasPrefix(line, "error: could not compile `") || strings.HasPrefix(line, "error: failed to run custom build command for `") ||
		line == `{"reason":"build-finished","success":false}`
}

func targetFailed(line string) bool {
	kind, _, ok := strings.Cut(line, " failed, to rerun pass ")
	return ok && (kind == "error: test" || kind == "error: doctest" || kind == "error: bench")
}

// A reader holds one test binary at a time.
type reader struct {
	*format.Report
	// path names cargo's current target, and executable its file, whose hash
	// changes with the compiler and so is no part of a test's identity.
	path       []string
	executable string
	// awaited is set from a target's line until something follows it.
	awaited bool
	// explained is set once the target has shown a failure.
	explained bool
	// gaveUp is set from a target's failure until the tally with which --no-fail-fast ends.
	gaveUp   bool
	open     *binary
	binaries int
	// examples counts the target's doc tests so far, by file and item.
	examples map[string]int
	// other is what was printed outside the binaries.
	other []byte
}

// Read reads the output of any number of test binaries.
func Read(rep *format.Report) error {
	r := &reader{Report: rep, examples: map[string]int{}}
	defer func() { rep.Leg = "" }()
	for raw := rep.Text.ReadLine(); len(raw) > 0; raw = rep.Text.ReadLine() {
		if err := r.line(string(raw)); err != nil {
			return err
		}
	}
	if err := r.end(nil); err != nil {
		return err
	}
	if r.awaited || r.binaries == 0 && !r.explained {
		if err := r.StoppedEarly(r.path, `the output ends before a line "running N tests"`, ""); err != nil {
			return err
		}
	}
	if r.gaveUp {
		if err := r.StoppedEarly(nil, "cargo stopped at a target that failed, so later ones did not run: give it --no-fail-fast", ""); err != nil {
			return err
		}
	}
	return r.Merged().Output(format.SuiteOutput(nil, string(r.other), ""))
}

func (r *reader) line(raw string) error {
	line := plain(raw)
	if r.open != nil && r.open.quotes(line) {
		return nil
	}
	if isEvent, err := r.event(line, strings.HasSuffix(raw, "\n")); isEvent {
		return err
	}
	if planned, ok := planOf(line); ok {
		return r.begin(planned)
	}
	if s := summaryOf(line); s != nil {
		return r.end(s)
	}
	if path, executable, at := targetOf(line); path != nil {
		if r.open != nil {
			r.open.text(line[:at])
		}
		err := r.end(nil)
		r.path, r.executable, r.awaited, r.explained, r.examples = path, executable, true, false, map[string]int{}
		return err
	}
	if r.open != nil && !cargoFailed(line) {
		r.open.text(line)
		return r.CheckHeld(len(r.open.tests))
	}
	return r.otherLine(line)
}

// targetOf reads the line with which cargo starts a target. It begins at at,
// since a binary that died may have left its own line open.
func targetOf(line string) (path []string, executable string, at int) {
	if len(line) > 4*sink.NameBytes || !strings.Contains(line, "Running ") && !strings.Contains(line, "Doc-tests ") {
		return nil, "", 0
	}
	if m := cargoTarget().FindStringSubmatch(line); m != nil {
		return format.ExtendPath(nil, m[3], strings.ReplaceAll(m[1], `\`, "/")), m[2], len(line) - len(m[0])
	}
	if m := cargoDocs().FindStringSubmatch(line); m != nil {
		return m[1:], m[1], 0
	}
	return nil, "", 0
}

// otherLine reads a line that is not a test binary's.
func (r *reader) otherLine(line string) error {
	if err := r.end(nil); err != nil {
		return err
	}
	r.other = append(append(r.other, line...), '\n')
	r.awaited = r.awaited && line == ""
	switch {
	case buildFailed(line):
		printed := string(r.other)
		r.other, r.explained = nil, true
		if i := strings.Index("\n"+printed, "\nerror"); i >= 0 {
			printed = printed[i:]
		}
		_, name, _ := strings.Cut(line, "`")
		name, _, _ = strings.Cut(name, "`")
		name, _, _ = strings.Cut(name, " ")
		r.Leg = "build"
		if err := r.Add(&evidence.Assertion{Name: cmp.Or(name, "build"), Status: evidence.StatusFailed, NotLoaded: true, Error: format.Message(printed)}); err != nil {
			return err
		}
		return r.StoppedEarly(nil, "the build failed, so some tests did not run", "")
	case targetFailed(line) && !r.explained:
		r.explained = true
		return r.StoppedEarly(r.path, "cargo says that a target failed, but none of its tests did", line)
	case targetFailed(line):
		r.explained = r.binaries == 0 // it answers for one target only
		// The versions of cargo that print no tally put the target in other quotes.
		r.gaveUp = strings.HasSuffix(line, "`")
	case r.gaveUp && cargoTally().MatchString(line):
		r.gaveUp = false
	case r.StartsReport(line):
		r.Merged().Problem("a report in another format is among cargo's output, and was not read: give each report a file of its own")
	}
	return nil
}

func (r *reader) begin(planned int) error {
	err := r.end(nil)
	r.open, r.awaited = &binary{planned: planned, tests: map[string]*test{}}, false
	r.binaries++
	return err
}

// end records the open binary, if any. A nil summary is one that never came.
func (r *reader) end(s *summary) error {
	b, before := r.open, r.Failed
	r.open = nil
	if b == nil {
		if s == nil {
			return nil
		}
		r.explained = true
		return r.StoppedEarly(r.path, "a test binary's result has no beginning, so its tests were not read", "")
	}
	fault := b.settle(s)
	if err := r.addTests(b, cmp.Or(r.executable, strconv.Itoa(r.binaries))); err != nil {
		return err
	}
	r.explained = r.explained || fault != "" || r.Failed > before
	if fault != "" {
		if err := r.StoppedEarly(r.path, fault, ""); err != nil {
			return err
		}
	}
	if s != nil {
		r.Merged().Learn(sink.Facts{DurationMs: s.durationMs})
	}
	return r.Merged().Output(format.SuiteOutput(r.path, string(b.output), ""))
}
