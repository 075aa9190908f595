package libtest

import (
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// textState is the place in a binary's text. First come the results, then under
// "successes:" or "failures:" each test's output, and under the same again their names.
type textState struct {
	heading string
	// last is the test whose result may be still to come, and shown the one whose output is being read.
	last, shown *test
	// listed are the names since the heading. They count once the summary or another heading follows.
	listed []string
	// nested counts the runs of libtest that are open inside a test's output.
	nested int
	// panics has the uncaptured panic of each thread, and panicking names the one that is being read.
	panics    map[string][]byte
	panicking string
}

var (
	planLine    = lazy(`^running (\d{1,9}) tests?(?: \(shuffle seed: \d+\))?$`)
	summaryLine = lazy(`^test result: (\w+)\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured(?:.*finished in (\S+))?`)
)

func planOf(line string) (planned int, ok bool) {
	if strings.HasPrefix(line, "running ") {
		if m := planLine().FindStringSubmatch(line); m != nil {
			return format.Number(m[1]), true
		}
	}
	return 0, false
}

func summaryOf(line string) *summary {
	if !strings.HasPrefix(line, "test result: ") {
		return nil
	}
	m := summaryLine().FindStringSubmatch(line)
	if m == nil {
		return nil
	}
	return &summary{m[1] == "ok", format.Number(m[2]) + format.Number(m[5]), format.Number(m[3]), format.Number(m[4]), times.Seconds(m[6])}
}

// quotes takes a line of the part that shows the tests' output, in which
// nothing is a result. It leaves the binary's own summary.
func (b *binary) quotes(line string) bool {
	b.size += len(line) + 1
	_, begins := planOf(line)
	ends := summaryOf(line) != nil
	name, isShown := strings.CutPrefix(line, "---- ")
	name, hasEnd := strings.CutSuffix(name, " stdout ----")
	switch {
	case b.nested == 0 && (line == "failures:" || line == "successes:" || line == "failures (time limit exceeded):"):
		b.endList()
		b.heading, b.shown = line, nil
		return true
	case b.heading == "" || begins && b.shown == nil:
		return false
	case begins:
		b.nested++
	case ends && b.nested == 0:
		b.endList()
		return false
	case ends:
		b.nested--
	case b.nested == 0 && isShown && hasEnd:
		b.shown, b.listed = b.test(name), nil
		return true
	case b.shown == nil && strings.HasPrefix(line, "    "):
		b.listed = append(b.listed, line[4:])
		return true
	case b.shown == nil && line != "":
		b.output, b.listed = append(append(b.output, line...), '\n'), nil
	}
	if b.shown != nil {
		b.shown.output = append(append(b.shown.output, line...), '\n')
	}
	return true
}

func (b *binary) endList() {
	for _, name := range b.listed {
		if t := b.test(name); b.heading != "successes:" {
			t.status, t.timedOut = evidence.StatusFailed, b.heading != "failures:"
		}
	}
	b.listed = nil
}

// text reads a line of the part that has the results.
func (b *binary) text(line string) {
	name, result, isTest := strings.Cut(line, " ... ")
	_, name, hasStart := strings.Cut(name, "test ")
	terse, failedTersely := strings.CutSuffix(line, " --- FAILED")
	switch {
	case b.isJSON:
	case isTest && hasStart && (strings.HasPrefix(line, "test ") || statusOf(result) != ""):
		for _, mode := range [...]string{" - should panic", " - compile fail", " - compile"} {
			name = strings.TrimSuffix(name, mode)
		}
		b.last, b.panicking = b.test(strings.TrimSpace(name)), ""
		line = result
	case failedTersely:
		b.test(terse).finish(evidence.StatusFailed)
		return
	}
	if status := statusOf(line); status != "" && b.last != nil {
		b.last.finish(status)
		if reason, ok := strings.CutPrefix(line, "ignored, "); ok {
			b.last.message = reason
		}
		b.last, b.panicking = nil, ""
		return
	}
	b.output = append(append(b.output, line...), '\n')
	b.notePanic(line)
}

func statusOf(result string) evidence.Status {
	word, _, _ := strings.Cut(result, " <") // --report-time
	switch {
	case word == "ok" || strings.HasPrefix(word, "bench: "):
		return evidence.StatusPassed
	case word == "FAILED" || word == "FAILED (time limit exceeded)":
		return evidence.StatusFailed
	case word == "ignored" || strings.HasPrefix(word, "ignored, "):
		return evidence.StatusSkipped
	}
	return ""
}

// notePanic keeps a panic that was not captured. A test's thread has the test's name.
func (b *binary) notePanic(line string) {
	if strings.HasPrefix(line, "thread '") {
		if m := panicStart().FindStringSubmatch(line); m != nil {
			b.panicking = m[1]
		}
	}
	if line == "" || b.panicking == "" {
		b.panicking = ""
		return
	}
	if b.panics == nil {
		b.panics = map[string][]byte{}
	}
	b.panics[b.panicking] = append(append(b.panics[b.panicking], line...), '\n')
}
