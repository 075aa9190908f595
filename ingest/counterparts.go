package ingest

import (
	"hash/maphash"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
)

// A trace is what is remembered of a case, to find it in a report of another format.
type trace struct {
	from   *sink.File
	failed bool
	// inClass stands for its name and the last of its
	// path, and message for the first line of its failure.
	inClass, message uint64
	// class stands for its class, if that is named with its package, and is otherwise noClass.
	class uint64
	// names stand for what other formats may call it, the likeliest first.
	names []uint64
}

func (t trace) isFailureOf(other trace) bool { return t.failed && t.inClass == other.inClass }

var traceSeed = maphash.MakeSeed()

const noClass, anyClass = 0, 1

// packagedClass leaves out a nested class, which some formats do not name.
var packagedClass = regexp.MustCompile(`^((?:[a-z]\w*\.)+[A-Z]\w*)(?:[.$][\w.$]+)?$`)

func classOf(path []string) uint64 {
	if len(path) > 0 {
		if m := packagedClass.FindStringSubmatch(path[len(path)-1]); m != nil {
			return lettersOf(m[1])
		}
	}
	return noClass
}

// lettersOf hashes only letters and digits, since each format joins and escapes names in its own way.
func lettersOf(texts ...string) uint64 {
	var h maphash.Hash
	h.SetSeed(traceSeed)
	for _, text := range texts {
		_, _ = h.WriteString(strings.Map(func(r rune) rune { // it never fails
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text[:min(len(text), sink.NameBytes)]))
	}
	return h.Sum64()
}

func withoutArguments(name string) string {
	if at := strings.IndexAny(name, "(["); at > 0 {
		return name[:at]
	}
	return name
}

func traceOf(from *sink.File, a *evidence.Assertion) trace {
	const mostParts = 6
	name := a.Name[:min(len(a.Name), sink.NameBytes)]
	bare := withoutArguments(name)
	// TestNG writes "@AfterClass tearDown".
	if annotation, method, ok := strings.Cut(bare, " "); ok && strings.HasPrefix(annotation, "@") {
		bare = method
	}
	headline, _, _ := strings.Cut(a.Error, "\n")
	t := trace{from: from, failed: a.Status == evidence.StatusFailed, message: lettersOf(headline), class: classOf(a.Path)}
	add := func(texts ...string) {
		if key := lettersOf(texts...); !slices.Contains(t.names, key) && (key != lettersOf() || len(t.names) == 0) {
			t.names = append(t.names, key)
		}
	}
	title := append(slices.Clone(a.Path[max(0, len(a.Path)-mostParts):]), name)
	for i := range title {
		add(title[i:]...)
	}
	t.inClass = lettersOf(title[max(0, len(title)-2)], bare)
	add(bare)
	// Rust puts modules in a name, and Allure a class. Cucumber's JUnit has "Feature - Scenario - Example #1: Name".
	for _, text := range [...]string{bare, withoutArguments(from.Alias)} {
		if at := strings.LastIndexAny(text, ":#."); text != "" && strings.IndexFunc(text[at+1:], unicode.IsLetter) >= 0 {
			add(text[at+1:])
		}
	}
	// Under TestNG, every scenario is one method, with its name as the first argument.
	if _, arguments, ok := strings.Cut(name, `"`); ok && (bare == "runScenario" || bare == "scenario") {
		scenario, _, _ := strings.Cut(arguments, `", "`)
		add(scenario)
	}
	if parts := strings.SplitN(name, " - ", mostParts); len(parts) > 1 {
		for _, part := range parts {
			add(part)
		}
	}
	return t
}

// An index has the cases that count so far.
type index struct {
	traces []trace
	// size is the number of each file's cases.
	size  map[*sink.File]int
	byKey map[indexKey][]int
}

type indexKey struct {
	hash uint64
	// class is anyClass in a second key of each case.
	class uint64
	// failed is set in a second key of each failure.
	failed bool
}

func (x *index) add(t trace) {
	keys := append([]uint64{t.inClass}, t.names...)
	if t.failed {
		keys = append(keys, ^t.message)
	}
	for _, hash := range keys {
		for _, class := range [...]uint64{t.class, anyClass} {
			for _, key := range slices.Compact([]indexKey{{hash, class, false}, {hash, class, t.failed}}) {
				x.byKey[key] = append(x.byKey[key], len(x.traces))
			}
		}
	}
	t.names = nil
	x.traces = append(x.traces, t)
	x.size[t.from]++
}

// A pairing gives each case of one report at most one counterpart in an index, and no two the same.
type pairing struct {
	*index
	cases []trace
	// other is each case's counterpart, or -1.
	other []int
	taken map[int]bool
	// paired is the number of each file's cases that are taken.
	paired map[*sink.File]int
	// next is how much of each list of the index has been used up.
	next map[indexKey]int
}

// pair pairs the cases that are still alone, by the keys that keysOf gives, with
// those of the files that among accepts. Cases of two classes are never paired.
func (p *pairing) pair(failed bool, among func(*sink.File) bool, keysOf func(*trace) []uint64) {
	for i := range p.cases {
		if failed && !p.cases[i].failed {
			continue
		}
		classes := []uint64{p.cases[i].class, noClass}
		if p.cases[i].class == noClass {
			classes = []uint64{anyClass}
		}
		for _, hash := range keysOf(&p.cases[i]) {
			for _, class := range classes {
				p.take(i, indexKey{hash, class, failed}, among)
			}
		}
	}
}

// take gives case i, if it is alone, the first free case under a key.
func (p *pairing) take(i int, key indexKey, among func(*sink.File) bool) {
	for list := p.byKey[key]; p.other[i] < 0 && p.next[key] < len(list); p.next[key]++ {
		if at := list[p.next[key]]; !p.taken[at] && among(p.traces[at].from) {
			p.other[i], p.taken[at] = at, true
			p.paired[p.traces[at].from]++
		}
	}
}

// covers reports whether at least half of a file is paired.
func (p *pairing) covers(file *sink.File) bool { return 2*p.paired[file] >= p.size[file] }

// hasRoom reports whether the cases that are alone and did not fail can all be in the
// index under other names: as many are free there, in the folders of the paired files.
func (p *pairing) hasRoom() bool {
	folders, free := map[string]bool{}, -len(p.taken)
	for file := range p.paired {
		folders[filepath.Dir(file.Name())] = true
	}
	for file, size := range p.size {
		if folders[filepath.Dir(file.Name())] {
			free += size
		}
	}
	for i, t := range p.cases {
		if p.other[i] < 0 && !t.failed {
			free--
		}
	}
	return free >= 0
}

// An overlap is what a report has in common with an index.
type overlap struct {
	// repeats says of each case whether it already counts.
	repeats []bool
	twin    bool
	// presumed counts the repeats that have no counterpart.
	presumed int
}

// overlapOf says which of a report's cases already count. sameNames is set where
// the report is known to name classes as the others do.
//
// A report is a twin if more than half of its cases have a counterpart. Then all
// but its failures are repeats if the index has room for them, since no rule finds
// every name. In another report, a case is a repeat if half of its counterpart's
// file is paired. A failure is a repeat only of a failure.
func (x *index) overlapOf(cases []trace, sameNames bool) overlap {
	p := &pairing{index: x, cases: cases, other: slices.Repeat([]int{-1}, len(cases)), taken: map[int]bool{}, paired: map[*sink.File]int{}, next: map[indexKey]int{}}
	anyFile := func(*sink.File) bool { return true }
	for _, failed := range [...]bool{true, false} {
		p.pair(failed, anyFile, func(t *trace) []uint64 { return []uint64{t.inClass} })
		if !sameNames {
			p.pair(failed, anyFile, func(t *trace) []uint64 { return t.names })
		}
	}
	o := overlap{repeats: make([]bool, len(cases)), twin: 2*len(p.taken) > len(cases) || len(cases) == 0}
	if o.twin {
		// A failure that is left may be one that is left in the index, under a name for display.
		// Another suite's failure may have the same message, as when a server is down.
		p.pair(true, p.covers, func(t *trace) []uint64 {
			if t.message == lettersOf() {
				return nil
			}
			return []uint64{^t.message}
		})
	}
	presume := o.twin && p.hasRoom()
	for i, t := range cases {
		if p.other[i] < 0 {
			if o.repeats[i] = presume && !t.failed; o.repeats[i] {
				o.presumed++
			}
			continue
		}
		other := x.traces[p.other[i]]
		o.repeats[i] = (o.twin || p.covers(other.from)) && (other.failed || !t.failed)
	}
	return o
}
