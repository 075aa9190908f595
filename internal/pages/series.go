package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/chart"
	"github.com/asrun-dev/asrun/internal/pages/lineage"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// gridColumns is the most commits in a grid, and looseColumns how many of
// them may be runs that have no clean commit.
const gridColumns, looseColumns = 24, 4

// A listed test is one that a series' pages show, as the head run has it,
// or else the newest that lists it.
type listed struct {
	*test
	run *run
	// common is its key throughout the series. An old name has a page, but no row.
	common                evidence.Key
	oldName               bool
	everTroubled, hasPage bool
	// steps are its cells in the grid, which lists it only if it is onLine.
	steps  []compare.Step
	onLine bool
}

func (r *renderer) drawSeries(s *series) {
	timeline := r.lines.Timeline(s.outlines)
	head := r.headRun(s, timeline)
	tests, elsewhere := s.listedTests(head), map[string]bool{}
	for _, run := range timeline.Elsewhere() {
		elsewhere[run.ID] = true
	}
	writer.Each(r.Writer, tests, func(t *listed) {
		h := timeline.History(t.common)
		t.steps, t.onLine = columnsOf(h), hasTest(h) || !elsewhere[t.run.ID]
		if t.hasPage {
			r.drawHistory(s, t, h, timeline)
		}
	})
	tests = slices.DeleteFunc(tests, func(t *listed) bool { return !t.onLine || t.oldName })
	slices.SortStableFunc(tests, func(a, b *listed) int { return a.rank() - b.rank() })
	r.drawGrid(s, timeline, head, tests)
}

// headRun returns the largest shown run on the newest commit of a timeline that has one.
func (l *log) headRun(s *series, timeline lineage.Timeline) *run {
	var head *run
	for _, r := range timeline.Runs() {
		if head != nil && (r.Commit != head.Commit || r.Commit == "" || r.Dirty) {
			break
		}
		if r.HasContent() && !r.Overlay && (head == nil || r.Counts.Total > head.Counts.Total) {
			head = l.byID[r.ID]
		}
	}
	return cmp.Or(head, s.shown[len(s.shown)-1])
}

// hasTest reports whether any run of a history is known to have the test.
func hasTest(h compare.History) bool {
	has := func(s compare.Step) bool {
		return s.State != compare.StateAbsent && s.State != compare.StateUnknown && s.State != compare.StateError
	}
	return slices.ContainsFunc(h.Steps, has) || slices.ContainsFunc(h.Unplaced, has)
}

// rank puts the tests that fail now first, and then those that ever did.
func (t *listed) rank() int {
	switch {
	case len(t.steps) > 0 && t.steps[0].State == compare.StateFailed:
		return 0
	case t.everTroubled:
		return 1
	}
	return 2
}

// listedTests returns the tests that ever failed, and those of the head run,
// unless it is too large to list.
func (s *series) listedTests(head *run) []*listed {
	var tests []*listed
	byKey, byCommon := map[evidence.Key]*listed{}, map[evidence.Key]*listed{}
	for _, run := range slices.Backward(append(slices.Clip(s.shown), head)) {
		all, from := run == head && run.Counts.Total <= gridTests, len(tests)
		for j := range run.tests {
			t := &run.tests[j]
			if !all && !t.hasHistory && !t.everFailed() {
				continue
			}
			common := run.commonKey(t)
			if byKey[t.key] == nil {
				byKey[t.key] = &listed{test: t, run: run, common: common, oldName: byCommon[common] != nil}
				tests = append(tests, byKey[t.key])
			}
			byCommon[common] = cmp.Or(byCommon[common], byKey[t.key])
			for _, l := range [...]*listed{byKey[t.key], byCommon[common]} {
				l.everTroubled, l.hasPage = l.everTroubled || t.everFailed(), l.hasPage || t.hasHistory
			}
		}
		slices.SortFunc(tests[from:], func(a, b *listed) int { return cmp.Compare(a.ordinal, b.ordinal) })
	}
	return tests
}

// columnsOf picks the steps of a history that a grid shows. Every test of a
// series has the same ones.
func columnsOf(h compare.History) []compare.Step {
	loose := ownSteps(h.Unplaced, looseColumns)
	return append(ownSteps(h.Steps, gridColumns-len(loose)), loose...)
}

// ownSteps returns the first n steps that are no overlays.
func ownSteps(steps []compare.Step, n int) []compare.Step {
	var own []compare.Step
	for i := 0; i < len(steps) && len(own) < n; i++ {
		if !steps[i].Overlay {
			own = append(own, steps[i])
		}
	}
	return own
}

func (r *renderer) drawGrid(s *series, timeline lineage.Timeline, head *run, tests []*listed) {
	now := r.summary(s)
	list := view.List{
		Header: view.Header{
			Crumbs: []view.Link{{Text: "Tests", Href: testsPath}}, Title: s.name(), Pill: now.Pill,
			Lede: now.Text + ".", Tags: now.Tags, Charts: r.trends(s, 60), Links: now.Links,
		},
		Empty:    "No test has failed in the runs on this site.",
		Footnote: "The newest commit is on the left. A run on a dirty tree, or with no commit, has a column of its own, headed by its id.",
		Snippet:  new(command("A badge for a README", fmt.Sprintf("[![tests](%s%s)](%[1]s%[3]s)", r.Site.URL, s.badgePath(), s.path()))),
	}
	list.Footnote += leftOut(timeline.LeftOut())
	if run := r.stepRun(s.standing.Step); run != nil && run.header != nil && s.standing.Status != standing.Mixed {
		list.Links = append(list.Links, view.Link{Text: "The run behind this standing", Href: run.path()})
	}
	list.Links = append(list.Links, view.Link{Text: "Last recorded run on this site", Href: s.shown[len(s.shown)-1].path()}, view.Link{Text: "Flaky tests", Href: flakyPath})
	if len(tests) > gridTests || head.Counts.Total > gridTests {
		list.Footnote += fmt.Sprintf(" Of a suite this large, only tests that failed are listed, up to %s; each run’s page leads to all.", words.Count(gridTests))
	}
	columns := columnsOf(timeline.History(0))
	if len(columns) == 0 {
		tests, list.Empty = nil, "Every run of this series is an overlay, which speaks for no commit."
	}
	for _, step := range columns {
		list.Columns = append(list.Columns, r.column(step))
	}
	var tally writer.Choices
	tests = firstOf(tests, gridTests)
	items := make([]writer.Item, len(tests))
	for i, t := range tests {
		steps := t.steps
		row := view.GridRow{Context: t.context(120), Title: view.Link{Text: t.title(200), Href: t.run.permalink(t.test)}}
		if t.hasPage {
			row.Title.Href = s.historyPath(t.key)
		}
		for _, step := range steps {
			cell := view.GridCell{State: string(step.State)}
			if step.State == compare.StateFailed || step.State == compare.StateFlaky {
				cell.Href = r.stepLink(step, t.common)
			}
			row.Cells = append(row.Cells, cell)
		}
		if len(steps) > 0 {
			row.Status = string(steps[0].State)
			tally.Add(row.Status, statePill(steps[0].State).Tone, 1)
		}
		items[i] = writer.Item{Markup: r.HTML(row), Title: writer.JoinTitle(row.Context, row.Title.Text), Status: row.Status, Href: row.Title.Href}
	}
	list.Filter = tally.Filter()
	r.WriteList(s.path(), list, items)
}

func (r *renderer) column(step compare.Step) view.Column {
	if step.Commit != "" && !step.Dirty {
		return view.Column{Link: r.commitLink(step.Commit), Title: r.subject(step.Commit, 100)}
	}
	run := r.byID[step.Run]
	return view.Column{Link: view.Link{Text: "run " + evidence.Short(run.ID)[:6], Href: run.href()}, Title: moment(run.RecordedAt)}
}

func (r *renderer) subject(commit string, room int) string {
	if c := r.commits[commit]; c != nil {
		return text.Line(c.Subject, room)
	}
	return ""
}

// href is the run's page, or "" for a withheld or pruned run.
func (r *run) href() string {
	if r.header == nil {
		return ""
	}
	return r.path()
}

func (r *renderer) stepLink(step compare.Step, key evidence.Key) string {
	run := r.byID[step.Run]
	if t := run.findCommon(key); t != nil {
		return run.permalink(t)
	}
	return run.href()
}

func statePill(state compare.State) view.Pill {
	tone := view.Plain
	switch state {
	case compare.StatePassed:
		tone = view.Pass
	case compare.StateFailed:
		tone = view.Fail
	case compare.StateFlaky, compare.StateError:
		tone = view.Warn
	case compare.StateSkipped:
		tone = view.Skip
	}
	return view.Pill{Tone: tone, Text: words.Capital(string(state))}
}

// trends draws the last n steps of a series' standing, each by the run behind
// it. With no main line it draws the last n runs.
func (l *log) trends(s *series, n int) []view.Chart {
	if s.standing.Status == standing.None {
		return nil
	}
	runs, unit := s.runs[max(len(s.runs)-n, 0):], "run"
	if steps := s.standing.Steps; l.main != nil {
		runs, unit = nil, "commit"
		for _, step := range steps[max(len(steps)-n, 0):] {
			runs = append(runs, l.stepRun(step))
		}
	}
	ms := make([]float64, len(runs))
	for i, r := range runs {
		ms[i] = -1
		if r.header != nil && r.header.DurationMs != nil {
			ms[i] = min(*r.header.DurationMs, words.LongestMs)
		}
	}
	label := words.Plural(len(runs), unit) + ": " + verdictsInWords(runs)
	return []view.Chart{chart.ResultsTrend(summariesOf(runs), label), chart.DurationTrend(ms)}
}

func verdictsInWords(runs []*run) string {
	counts := map[evidence.Verdict]int{}
	for _, r := range runs {
		counts[r.Verdict]++
	}
	var phrases []string
	for _, v := range []evidence.Verdict{evidence.VerdictPassed, evidence.VerdictFailed, evidence.VerdictError, evidence.VerdictUnverified} {
		if counts[v] > 0 {
			phrases = append(phrases, words.Count(counts[v])+" "+string(v))
		}
	}
	return strings.Join(phrases, ", ")
}
