package libtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
)

// A binary is one run of libtest, from its plan to its summary.
type binary struct {
	planned int
	tests   map[string]*test
	// unnamed counts, by status, the tests that only the summary tells of.
	unnamed map[evidence.Status]int
	// output is what belongs to no test, and size the length of all the text.
	output []byte
	size   int
	isJSON bool
	textState
}

type test struct {
	name string
	// status is empty until the test's end is seen.
	status     evidence.Status
	output     []byte
	message    string
	timedOut   bool
	durationMs *float64
}

type summary struct {
	ok                      bool
	passed, failed, ignored int
	durationMs              *float64
}

func (b *binary) test(name string) *test {
	if b.tests[name] == nil {
		b.tests[name] = &test{name: name}
	}
	return b.tests[name]
}

// finish sets a status, but never takes back a failure.
func (t *test) finish(status evidence.Status) {
	if t.status != evidence.StatusFailed {
		t.status = status
	}
}

func (b *binary) count(status evidence.Status) (n int) {
	for _, t := range b.tests {
		if t.status == status {
			n++
		}
	}
	return n
}

// settle squares the tests with the summary, and says why if that cannot be done.
func (b *binary) settle(s *summary) (fault string) {
	const contradicts = "a test binary's summary does not agree with its tests"
	switch failed := b.count(evidence.StatusFailed); {
	case s == nil:
		return fmt.Sprintf("a test binary stopped before its summary, so some of its tests may not have run (it planned %d)", b.planned)
	case s.passed+s.failed+s.ignored != b.planned:
		return fmt.Sprintf("a test binary ran %d of its %d tests", s.passed+s.failed+s.ignored, b.planned)
	case failed < s.failed || !s.ok && failed == 0:
		return contradicts
	case b.isJSON && (b.count(evidence.StatusPassed) != s.passed || b.count(evidence.StatusSkipped) != s.ignored):
		return contradicts
	case b.planned > b.size && !b.isJSON: // even a terse test prints a dot
		return contradicts
	case !b.isJSON:
		b.nameTheRest(s)
	}
	return ""
}

// nameTheRest goes by the summary, once all its failures are known. Under
// --nocapture a test's output can hide its result, or look like another's.
func (b *binary) nameTheRest(s *summary) {
	for _, t := range b.tests {
		t.status = cmp.Or(t.status, evidence.StatusPassed)
	}
	excess := func() bool {
		return b.count(evidence.StatusPassed) > s.passed || b.count(evidence.StatusSkipped) > s.ignored
	}
	// trybuild prints such lines for files. Any other cannot be told from a true one.
	for _, sign := range []string{".rs", ""} {
		if excess() {
			maps.DeleteFunc(b.tests, func(name string, t *test) bool {
				return t.status != evidence.StatusFailed && strings.Contains(name, sign)
			})
		}
	}
	b.unnamed = map[evidence.Status]int{
		evidence.StatusPassed:  s.passed - b.count(evidence.StatusPassed),
		evidence.StatusSkipped: s.ignored - b.count(evidence.StatusSkipped),
	}
}

var docTest = lazy(`^(.+?) - (?:(.*) )?\(line (\d+)\)$`)

// addTests adds a binary's tests in an order that does not depend on its threads.
// leg keeps them from being taken for retries of another binary's.
func (r *reader) addTests(b *binary, leg string) error {
	cases := make([]*evidence.Assertion, 0, len(b.tests))
	for _, name := range slices.Sorted(maps.Keys(b.tests)) {
		cases = append(cases, r.assertion(b.tests[name], b.panics[name]))
	}
	slices.SortStableFunc(cases, func(x, y *evidence.Assertion) int { return cmp.Compare(exampleLine(x), exampleLine(y)) })
	r.Leg = leg
	for _, a := range cases {
		if exampleLine(a) > 0 {
			key := a.File + "\x00" + a.Name
			if r.examples[key]++; r.examples[key] > 1 {
				a.Name += fmt.Sprintf(" (example %d)", r.examples[key])
			}
		}
		if err := r.Add(a); err != nil {
			return err
		}
	}
	for _, status := range []evidence.Status{evidence.StatusPassed, evidence.StatusSkipped} {
		if b.unnamed[status] > 0 {
			r.Warn("it does not name all its tests, so they have no history: run cargo test without --quiet and --nocapture")
		}
		for i := range b.unnamed[status] {
			r.Leg = leg + string(status) + strconv.Itoa(i)
			if err := r.Add(&evidence.Assertion{Path: r.path, Status: status}); err != nil {
				return err
			}
		}
	}
	return nil
}

// exampleLine is the line of a doc test, and 0 for any other.
func exampleLine(a *evidence.Assertion) int {
	if len(a.Path) > 0 && a.Path[0] == docs {
		return a.Line
	}
	return 0
}

const docs = "Doc-tests"

// assertion names a doc test without its line, which moves with every edit
// above it. panicked is what the test's thread printed outside its captured output.
func (r *reader) assertion(t *test, panicked []byte) *evidence.Assertion {
	a := &evidence.Assertion{Status: t.status, DurationMs: t.durationMs}
	if m := docTest().FindStringSubmatch(t.name); m != nil {
		a.File, a.Line = r.Relative(strings.ReplaceAll(m[1], `\`, "/")), format.Number(m[3])
		a.Name, a.Path = cmp.Or(m[2], "(crate)"), format.ExtendPath(nil, docs, a.File)
	} else {
		a.Name, a.Path = t.name, r.path
		if i := strings.LastIndex(t.name, "::"); i >= 0 {
			a.Name, a.Path = t.name[i+2:], format.ExtendPath(r.path, t.name[:i])
		}
	}
	printed := string(t.output)
	switch t.status {
	case "":
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonUnfinished
	case evidence.StatusSkipped:
		a.SkipReason = t.message
	case evidence.StatusFailed:
		printed = r.explain(a, string(panicked)+printed, t.message)
		if t.timedOut {
			a.Reason = evidence.ReasonTimeout
		}
	}
	if printed = strings.TrimRight(printed, "\n"); printed != "" {
		a.Stdout = new(printed + "\n")
	}
	return a
}

// Before Rust 1.73 the message came first, and the place after it.
var (
	panicStart = lazy(`(?m)^thread '(.*?)'(?: \(\d+\))? panicked at `)
	panicPlace = lazy(`(?m)(?:panicked at |', |did not panic as expected at )([^'\n]+?\.rs):(\d+):\d+:?$`)
	panicNote  = lazy("(?mi)^note: run with `RUST_BACKTRACE.*\n?")
)

// explain takes a failure from the last panic in a test's output, since an
// earlier one may have been caught. It returns what was printed before.
func (r *reader) explain(a *evidence.Assertion, output, message string) (printed string) {
	if all := panicStart().FindAllStringIndex(output, -1); all != nil {
		at := all[len(all)-1][0]
		printed, output = output[:at], output[at:]
	}
	format.Fail(a, format.WithDetail(panicNote().ReplaceAllString(output, ""), message))
	if m := panicPlace().FindStringSubmatch(a.Error); m != nil && a.File == "" {
		// A path that stays absolute is the standard library's or a dependency's.
		if file := strings.ReplaceAll(r.Relative(m[1]), `\`, "/"); file[0] != '/' && !strings.Contains(file, ":") {
			a.File, a.Line = file, format.Number(m[2])
		}
	}
	return printed
}
