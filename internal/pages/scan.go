package pages

import (
	"fmt"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/historypage"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/pages/overview"
	"github.com/asrun-dev/asrun/internal/pages/testcase"
	"github.com/asrun-dev/asrun/internal/pages/testlist"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// failuresPerPage rows of the list of failures fit a page, however long their text.
const failuresPerPage = 110

// A scanner reads a run's assertions, once. It writes the pages of a large run
// as it goes, and keeps only what other pages need.
type scanner struct {
	*testcase.Maker
	tests    []model.Test
	counts   evidence.Counts
	troubled int
	path     []string
	part     []pending
	failures []view.HTML
	causes   causes
	tally    overview.Tally
	// Workers add the parts to index in their order. indexed is closed once the latest is there.
	index   writer.Indexer
	indexed chan struct{}
	full    chan fullPart
	started int
	workers sync.WaitGroup
}

func (r *renderer) scan(run *model.Run) {
	run.Keep(model.DrawApart(r.Site, scanPiece{}, run))
	if run.Cited && r.Err() == nil {
		var err error
		run.Details, err = run.Frozen.Thaw()
		r.Fail(err)
	}
}

// scanPiece is the scan of a run, as a [model.Piece].
type scanPiece struct{}

func (scanPiece) Draw(r *model.Site, runs []*model.Run) model.Scanned {
	run := runs[0]
	scan(r, run)
	run.Lead = fittingLead(r, run)
	var err error
	run.Frozen, err = writer.Freeze(run.Details)
	r.Fail(err)
	return run.Scanned
}

func scan(r *model.Site, run *model.Run) {
	s := scanner{Maker: testcase.NewMaker(r, run), index: writer.Indexer{Writer: r.Writer}, full: make(chan fullPart)}
	defer s.workers.Wait()
	defer close(s.full)
	readSigner(r, run)
	if run.Compared() {
		s.tests = make([]model.Test, 0, min(run.Counts.Total, 100_000)) // the count is not yet known to be true
	}
	for a, err := range evidence.Assertions(r.Archive, run.Header) {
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
	s.tally.Finish(r, run)
	s.writeIndex()
	run.Causes = s.causes.rows(run)
	run.Tests = model.NewTests(s.tests)
}

func (s *scanner) add(a *evidence.Assertion) {
	const heavy = 16 << 10
	next := pending{assertion: a, test: s.keep(a)}
	t, failed := &next.test, a.Status == evidence.StatusFailed
	s.tally.Add(t)
	// A part's cases are made on another processor, but for those that would hold much memory meanwhile.
	if lead := s.Run.Small() || failed && s.counts.Failed <= model.LeadFailures; lead || memoryOf(a) > heavy {
		next.assertion, next.made = nil, new(s.Make(a, t))
		if lead {
			s.Run.Lead = append(s.Run.Lead, model.LeadCase{Case: *next.made, Test: *t})
		}
	}
	if s.Run.Small() {
		return
	}
	if failed && !s.Run.BriefFailures() {
		s.addFailure(t)
	}
	s.part = append(s.part, next)
	if len(s.part) == model.PartSize || s.counts.Total == s.Run.Counts.Total {
		s.handOver()
	}
}

// A fullPart is on its way to a worker, which waits for earlier to be closed
// before it adds the part to the index, and then closes indexed.
type fullPart struct {
	tests            []pending
	earlier, indexed chan struct{}
}

// handOver gives the part to a worker. Workers stay until the run ends, since a
// goroutine for each part would have to grow its stack each time.
func (s *scanner) handOver() {
	part := fullPart{s.part, s.indexed, make(chan struct{})}
	s.part, s.indexed = make([]pending, 0, model.PartSize), part.indexed
	s.Backlog <- struct{}{}
	if s.started < cap(s.Backlog) {
		maker := *s.Maker
		s.started++
		s.workers.Go(func() { s.writeParts(&maker) })
	}
	s.full <- part
}

func (s *scanner) writeParts(m *testcase.Maker) {
	cases := make([]model.LeadCase, model.PartSize)
	for part := range s.full {
		for i := range part.tests {
			p := &part.tests[i]
			cases[i].Test = p.test
			if p.made != nil {
				cases[i].Case = *p.made
			} else {
				cases[i].Case = m.Make(p.assertion, &p.test)
			}
		}
		sheet := testlist.WritePart(m.Site, m.Run, cases[:len(part.tests)])
		if part.earlier != nil {
			<-part.earlier
		}
		s.index.Add(sheet)
		close(part.indexed)
		clear(cases)
		<-s.Backlog
	}
}

// writeIndex lets the pages of a large run search it, and the front page a current one.
func (s *scanner) writeIndex() {
	run := s.Run
	if run.Small() && !run.Current {
		return
	}
	if run.Small() {
		s.index.Add(testlist.PackAll(s.Site, run))
	} else {
		<-s.indexed
	}
	where := model.JoinDots(run.Name(), text.Line(run.Branch, 60), words.ShortCommit(run.Commit), model.Day(run.RecordedAt))
	if run.Dirty {
		where += " · dirty tree"
	}
	index := s.index.Finish(writer.Source{Series: run.SeriesHash[:model.NameDigits], Link: view.Link{Text: where, Href: run.Path()}})
	if !run.Small() {
		s.PackAs(testlist.IndexName(run), writer.JoinIndexes(index))
	}
	if run.Current {
		run.Search = index
	}
}

// A pending assertion waits for its part to be full. Either it or its case is set.
type pending struct {
	test      model.Test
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
func (s *scanner) keep(a *evidence.Assertion) model.Test {
	if !slices.Equal(s.path, a.Path) {
		s.path = a.Path
	}
	t := model.Test{Key: a.Key(), Name: a.Name, Path: s.path, Ordinal: int32(s.counts.Total), Occurrence: int32(a.Occurrence), Ms: -1, Outcome: a.Outcome()}
	if !a.FileNotFound {
		t.File = a.File
	}
	if a.DurationMs != nil {
		t.Ms = float32(min(*a.DurationMs, words.LongestMs))
	}
	s.counts.Total++
	switch a.Status {
	case evidence.StatusPassed:
		s.counts.Passed++
	case evidence.StatusSkipped:
		s.counts.Skipped++
	default:
		s.counts.Failed++
		t.Gist = testcase.Gist(a)
		s.causes.add(&t)
	}
	if t.EverFailed() {
		s.troubled++
	}
	t.HasHistory = s.Run.HasHistory() && (s.Run.Small() || t.EverFailed() && s.troubled <= model.SmallRun)
	compared := s.Run.Compared()
	if compared && (a.Expected.Present() || a.Throws != nil || s.Run.Header.Scheme == evidence.SchemeFixture) {
		t.Values = model.ValuesOf(a)
	}
	if compared || t.EverFailed() && s.troubled <= 10*historypage.GridTests || s.Run.Counts.Total <= historypage.GridTests {
		s.tests = append(s.tests, t)
	}
	return t
}

func (s *scanner) addFailure(t *model.Test) {
	s.failures = append(s.failures, s.HTML(view.Row{
		Status: "failed", Pill: model.OutcomePill(t.Outcome), Context: t.Context(100), Code: t.Gist,
		Title: view.Link{Text: t.Title(140), Href: s.Run.Permalink(t)},
	}))
	if len(s.failures) < failuresPerPage && s.counts.Failed != s.Run.Counts.Failed {
		return
	}
	path := func(n int) string { return writer.Numbered(s.Run.FailuresPath(), n) }
	page := writer.PagesFor(s.counts.Failed, failuresPerPage)
	list := view.List{
		Header: writer.WithPackedRows(s.Run.SubHeader(words.Plural(s.Run.Counts.Failed, "failure"))), Filter: testlist.Filter(s.Run),
		Rows: s.failures, Pager: writer.PagerFor(page, writer.PagesFor(s.Run.Counts.Failed, failuresPerPage), path),
	}
	s.WritePage(path(page), list.Header, list)
	s.failures = s.failures[:0]
}
