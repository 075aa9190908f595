package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/site/internal/text"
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
	part     []view.Case
	failures []view.HTML
	index    searchIndex
	parts    sync.WaitGroup
}

func (r *renderer) scan(run *run) {
	s := scanner{caseMaker: newCaseMaker(r, run), index: searchIndex{renderer: r, stem: run.stem(), hrefStart: run.ID}}
	defer s.parts.Wait()
	for a, err := range evidence.Assertions(r.archive, run.header) {
		if r.fail(err) || r.failure() != nil {
			return
		}
		if s.add(a); s.counts.Total > run.Counts.Total {
			break
		}
	}
	if s.counts != run.Counts {
		r.fail(fmt.Errorf("run %s: the assertions do not add up to the counts in its header", evidence.Short(run.ID)))
		return
	}
	s.index.flush()
	slices.SortFunc(run.tests, func(a, b test) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.ordinal, b.ordinal)) })
	run.outline = evidence.Outline{Keys: make([]evidence.Key, len(run.tests)), Outcomes: make([]evidence.Outcome, len(run.tests))}
	for i := range run.tests {
		run.outline.Keys[i], run.outline.Outcomes[i] = run.tests[i].key, run.tests[i].outcome
	}
}

func (s *scanner) add(a *evidence.Assertion) {
	t := s.keep(a)
	c := s.makeCase(a, &t)
	failed := a.Status == evidence.StatusFailed
	if s.run.small() || failed && s.counts.Failed <= leadFailures {
		s.run.lead = append(s.run.lead, leadCase{c, t, shortExpected(a), shortActual(a)})
	}
	if s.run.small() {
		return
	}
	href := partSuffix(int(t.ordinal)) + "#" + c.ID
	s.index.add(item{title: joinTitle(c.Path, c.Name), status: c.Status, keywords: t.gist, href: href})
	if failed && s.run.Counts.Failed > 0 {
		s.addFailure(&t)
	}
	if s.part = append(s.part, c); len(s.part) == partSize || s.counts.Total == s.run.Counts.Total {
		part, first := s.part, s.counts.Total-len(s.part)
		s.part = make([]view.Case, 0, partSize)
		s.start(&s.parts, func() { s.writePart(part, first) })
	}
}

// keep counts an assertion, and remembers as much of it as other pages need.
func (s *scanner) keep(a *evidence.Assertion) test {
	if !slices.Equal(s.path, a.Path) {
		s.path = a.Path
	}
	t := test{key: a.Key(), name: a.Name, path: s.path, ordinal: int32(s.counts.Total), occurrence: int32(a.Occurrence), ms: -1, outcome: a.Outcome()}
	if a.DurationMs != nil {
		t.ms = float32(min(*a.DurationMs, longestMs))
	}
	switch s.counts.Total++; a.Status {
	case evidence.StatusPassed:
		s.counts.Passed++
	case evidence.StatusSkipped:
		s.counts.Skipped++
	default:
		s.counts.Failed++
		t.gist = gist(a)
	}
	if t.troubled() {
		s.troubled++
	}
	hasOthers := len(s.run.series.shown) > 1
	t.hasHistory = hasOthers && (s.run.small() || t.troubled() && s.troubled <= smallRun)
	compared := hasOthers || s.run.cited
	if compared && (a.Expected.Present() || a.Throws != nil || s.run.header.Scheme == evidence.SchemeFixture) {
		t.values = &evidence.Assertion{
			Args: a.Args, Stdin: a.Stdin, Expected: a.Expected, Tolerance: a.Tolerance, Throws: a.Throws,
			ValuesFrom: a.ValuesFrom, Altered: a.Altered,
		}
	}
	if compared || t.troubled() && s.troubled <= 10*gridTests || s.run.Counts.Total <= gridTests {
		s.run.tests = append(s.run.tests, t)
	}
	return t
}

func (s *scanner) addFailure(t *test) {
	s.failures = append(s.failures, s.html(view.Row{
		Status: "failed", Pill: outcomePill(t.outcome), Context: t.context(100), Code: t.gist,
		Title: view.Link{Text: t.title(140), Href: s.run.permalink(t)},
	}))
	if len(s.failures) < failuresPerPage && s.counts.Failed != s.run.Counts.Failed {
		return
	}
	path := func(n int) string { return numbered(s.run.failuresPath(), n) }
	page := pagesFor(s.counts.Failed, failuresPerPage)
	list := view.List{
		Header: s.run.subHeader(text.Plural(s.run.Counts.Failed, "failure")), Filter: s.run.filter(),
		Rows: s.failures, Pager: pagerFor(page, pagesFor(s.run.Counts.Failed, failuresPerPage), path),
	}
	s.writePage(path(page), list.Header, list)
	s.failures = s.failures[:0]
}

func (r *run) failuresPath() string { return r.stem() + ".failed.html" }

func (s *scanner) writePart(cases []view.Case, first int) {
	run := s.run
	path := func(n int) string { return run.stem() + partSuffix((n-1)*partSize) }
	page := first/partSize + 1
	list := view.List{
		Header: run.subHeader(fmt.Sprintf("Assertions %s to %s", text.Count(first+1), text.Count(first+len(cases)))),
		Filter: run.filter(), Pager: pagerFor(page, pagesFor(run.Counts.Total, partSize), path),
	}
	list.Rows = s.fitCases(run, path(page), grouped(cases), s.roomBeside(path(page), list.Header, list))
	s.writePage(path(page), list.Header, list)
}

// grouped moves the path of cases to a heading above each stretch that shares it.
func grouped(cases []view.Case) []view.Case {
	last := ""
	for i := range cases {
		c := &cases[i]
		if c.Path != last {
			c.Group = cmp.Or(c.Path, "Outside any group")
		}
		last, c.Path = c.Path, ""
	}
	return cases
}

// bareCost is the most that a case takes once it has given up its detail.
const bareCost = 520

// fitCases draws the cases of the page at path within room. Every case gets a
// row there, since its permalink leads there. The details that do not fit go
// to further pages, those of passes before those of failures.
func (r *renderer) fitCases(run *run, path string, cases []view.Case, room int) []view.HTML {
	rows := make([]view.HTML, len(cases))
	for i := range cases {
		rows[i] = r.html(&cases[i])
		room -= min(len(rows[i]), bareCost)
	}
	var moved []int
	for _, failures := range []bool{true, false} {
		for i, row := range rows {
			if extra := len(row) - bareCost; extra > 0 && (cases[i].Status == "failed") == failures {
				if extra <= room {
					room -= extra
				} else {
					moved = append(moved, i)
				}
			}
		}
	}
	if len(moved) == 0 {
		return rows
	}
	slices.Sort(moved)
	items := make([]item, len(moved))
	for n, i := range moved {
		c := cases[i]
		c.Open, c.Group, c.Path, c.Permalink = true, "", cmp.Or(c.Path, groupOf(cases, i)), path+"#"+c.ID
		items[n].markup = r.html(&c)
	}
	list := view.List{Header: run.subHeader("Details of assertions")}
	for n, place := range r.writeList(strings.TrimSuffix(path, ".html")+".more.html", list, items) {
		c := cases[moved[n]]
		rows[moved[n]] = r.html(&view.Case{
			ID: c.ID, Status: c.Status, Pill: c.Pill, Group: text.Line(c.Group, 70), Name: text.Line(c.Name, 100),
			Permalink: c.Permalink, Elsewhere: place + "#" + c.ID,
		})
	}
	return rows
}

// groupOf returns the heading that the case at i comes under.
func groupOf(cases []view.Case, i int) string {
	for ; i >= 0; i-- {
		if cases[i].Group != "" {
			return cases[i].Group
		}
	}
	return ""
}

// subHeader heads a page that continues a run's own.
func (r *run) subHeader(title string) view.Header {
	return view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: r.name() + " " + evidence.Short(r.ID), Href: r.path()}},
		Title:  title, Lede: r.name() + ": " + r.result() + ".", Tags: r.caveats(),
	}
}

func (r *run) filter() *view.Filter {
	var tally choices
	tally.add("failed", view.Fail, r.Counts.Failed)
	tally.add("passed", view.Pass, r.Counts.Passed)
	tally.add("skipped", view.Skip, r.Counts.Skipped)
	f := tally.filter()
	if !r.small() {
		f.Index, f.Chunks = r.stem(), pagesFor(r.Counts.Total, searchChunk)
	}
	return f
}
