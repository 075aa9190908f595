package pages

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

const (
	// leadFailures is the most failures that the page of a large run shows whole.
	leadFailures = 25
	// failuresPerPage rows of the list of failures fit a page, however long their text.
	failuresPerPage = 130
	// gridTests is the most tests that a series' grid lists.
	gridTests = 2000
)

// A scanner reads a run's assertions, once. It writes the pages of a large run
// as it goes, and keeps only what other pages need.
type scanner struct {
	*caseMaker
	counts   evidence.Counts
	troubled int
	path     []string
	part     []pending
	failures []view.HTML
	causes   causes
	index    writer.SearchIndex
	parts    sync.WaitGroup
}

func (r *renderer) scan(run *run) {
	s := scanner{caseMaker: newCaseMaker(r, run), index: writer.SearchIndex{Writer: r.Writer, Stem: run.stem(), HrefStart: run.ID}}
	defer s.parts.Wait()
	r.readSigner(run)
	if run.compared() {
		run.tests = make([]test, 0, min(run.Counts.Total, 100_000)) // the count is not yet known to be true
	}
	for a, err := range evidence.Assertions(r.archive, run.header) {
		if r.Fail(err) || r.Err() != nil {
			return
		}
		s.add(a)
		if s.counts.Total > run.Counts.Total {
			break
		}
	}
	if s.counts != run.Counts {
		r.Fail(fmt.Errorf("run %s: the assertions do not add up to the counts in its header", evidence.Short(run.ID)))
		return
	}
	s.index.Flush()
	run.causes = s.causes.rows(run)
	slices.SortFunc(run.tests, func(a, b test) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.ordinal, b.ordinal)) })
	run.outline = evidence.Outline{Keys: make([]evidence.Key, len(run.tests)), Outcomes: make([]evidence.Outcome, len(run.tests))}
	for i := range run.tests {
		run.outline.Keys[i], run.outline.Outcomes[i] = run.tests[i].key, run.tests[i].outcome
	}
}

func (s *scanner) add(a *evidence.Assertion) {
	const heavy = 16 << 10
	next := pending{assertion: a, test: s.keep(a)}
	t, failed := &next.test, a.Status == evidence.StatusFailed
	// A part's cases are made on another processor, but for those that would hold much memory meanwhile.
	if lead := s.run.small() || failed && s.counts.Failed <= leadFailures; lead || memoryOf(a) > heavy {
		next.assertion, next.made = nil, new(s.makeCase(a, t))
		if lead {
			s.run.lead = append(s.run.lead, leadCase{*next.made, *t, shortExpected(a), shortActual(a)})
		}
	}
	if s.run.small() {
		return
	}
	s.index.Add(writer.Item{
		Title: writer.JoinTitle(s.context(t), t.title(300)), Status: string(a.Status), Keywords: t.gist,
		Href: partSuffix(int(t.ordinal)) + "#" + anchor(t.key),
	})
	if failed {
		s.addFailure(t)
	}
	s.part = append(s.part, next)
	if len(s.part) == partSize || s.counts.Total == s.run.Counts.Total {
		part, maker := s.part, *s.caseMaker
		s.part = make([]pending, 0, partSize)
		s.partSlots <- struct{}{}
		s.parts.Go(func() {
			defer func() { <-maker.partSlots }()
			maker.writePart(part)
		})
	}
}

// A pending assertion waits for its part to be full. Either it or its case is set.
type pending struct {
	test      test
	assertion *evidence.Assertion
	made      *view.Case
}

// memoryOf is roughly the memory that an assertion holds.
func memoryOf(a *evidence.Assertion) int {
	const each = 4 << 10
	n := len(a.Error) + len(a.Args) + len(a.Expected) + len(a.Actual) + each*(len(a.Attempts)+len(a.MoreFailures)) + each/2*len(a.Checks)
	for _, stream := range [...]*string{a.Stdin, a.Stdout, a.Stderr} {
		if stream != nil {
			n += len(*stream)
		}
	}
	return n
}

// keep counts an assertion, and remembers as much of it as other pages need.
func (s *scanner) keep(a *evidence.Assertion) test {
	if !slices.Equal(s.path, a.Path) {
		s.path = a.Path
	}
	t := test{key: a.Key(), name: a.Name, path: s.path, ordinal: int32(s.counts.Total), occurrence: int32(a.Occurrence), ms: -1, outcome: a.Outcome()}
	if !a.FileNotFound {
		t.file = a.File
	}
	if a.DurationMs != nil {
		t.ms = float32(min(*a.DurationMs, words.LongestMs))
	}
	s.counts.Total++
	switch a.Status {
	case evidence.StatusPassed:
		s.counts.Passed++
	case evidence.StatusSkipped:
		s.counts.Skipped++
	default:
		s.counts.Failed++
		t.gist = gist(a)
		s.causes.add(&t)
	}
	if t.everFailed() {
		s.troubled++
	}
	t.hasHistory = s.run.hasHistory() && (s.run.small() || t.everFailed() && s.troubled <= smallRun)
	compared := s.run.compared()
	if compared && (a.Expected.Present() || a.Throws != nil || s.run.header.Scheme == evidence.SchemeFixture) {
		t.values = &evidence.Assertion{
			Args: a.Args, Stdin: a.Stdin, Expected: a.Expected, Tolerance: a.Tolerance, Throws: a.Throws,
			ValuesFrom: a.ValuesFrom, Altered: a.Altered,
		}
	}
	if compared || t.everFailed() && s.troubled <= 10*gridTests || s.run.Counts.Total <= gridTests {
		s.run.tests = append(s.run.tests, t)
	}
	return t
}

func (s *scanner) addFailure(t *test) {
	s.failures = append(s.failures, s.HTML(view.Row{
		Status: "failed", Pill: outcomePill(t.outcome), Context: t.context(100), Code: t.gist,
		Title: view.Link{Text: t.title(140), Href: s.run.permalink(t)},
	}))
	if len(s.failures) < failuresPerPage && s.counts.Failed != s.run.Counts.Failed {
		return
	}
	path := func(n int) string { return writer.Numbered(s.run.failuresPath(), n) }
	page := writer.PagesFor(s.counts.Failed, failuresPerPage)
	list := view.List{
		Header: s.run.subHeader(words.Plural(s.run.Counts.Failed, "failure")), Filter: s.run.filter(),
		Rows: s.failures, Pager: writer.PagerFor(page, writer.PagesFor(s.run.Counts.Failed, failuresPerPage), path),
	}
	s.WritePage(path(page), list.Header, list)
	s.failures = s.failures[:0]
}

func (r *run) failuresPath() string { return r.stem() + ".failed.html" }

// subHeader heads a page that continues a run's own.
func (r *run) subHeader(title string) view.Header {
	return view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: r.name() + " " + evidence.Short(r.ID), Href: r.path()}},
		Title:  title, Lede: r.name() + ": " + r.result() + ".", Tags: r.caveats(),
	}
}

func (r *run) filter() *view.Filter {
	var tally writer.Choices
	tally.Add("failed", view.Fail, r.Counts.Failed)
	tally.Add("passed", view.Pass, r.Counts.Passed)
	tally.Add("skipped", view.Skip, r.Counts.Skipped)
	f := tally.Filter()
	if !r.small() {
		f.Index, f.Chunks = r.stem(), writer.PagesFor(r.Counts.Total, writer.SearchChunk)
	}
	return f
}
