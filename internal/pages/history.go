package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/chart"
	"github.com/asrun-dev/asrun/internal/pages/lineage"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawHistory draws a test's page. A test that only runs on other lines have
// follows the line of the newest of them instead.
func (r *renderer) drawHistory(s *series, t *listed, h compare.History, timeline lineage.Timeline) {
	const charted = 60
	lede, left := "How this test fared at each commit, newest first.", timeline.LeftOut()
	if !t.onLine && left > 0 {
		branch := r.lines.Branch(timeline, t.run.Commit)
		h, left = branch.History(t.common), branch.LeftOut()
		lede = "Only runs on other branches have this test. This is how it fared up to " + shortCommit(t.run.Commit) + ", newest first."
	}
	header := view.Header{
		Crumbs: []view.Link{{Text: "Tests", Href: testsPath}, {Text: s.name(), Href: s.path()}, {Text: t.context(300)}},
		Title:  t.title(400), Lede: lede,
	}
	if h.ByLog {
		header.Lede = "How this test fared in each run, newest first."
	}
	if own := ownSteps(h.Steps, 1); len(own) > 0 {
		header.Pill = statePill(own[0].State)
	}
	r.addFirstFailure(&header, h)
	var ms []float64
	for _, step := range slices.Backward(firstOf(h.Steps, charted)) {
		ms = append(ms, float64(cmp.Or(r.byID[step.Run].findCommon(t.common), &test{ms: -1}).ms))
	}
	if trend := chart.DurationTrend(ms); len(trend.Shapes) > 1 {
		header.Charts = []view.Chart{trend}
	}
	var rows []view.Row
	for _, step := range slices.Concat(h.Steps, h.Unplaced) {
		rows = append(rows, r.stepRow(step, t.common))
	}
	list := view.List{Header: header}
	if len(h.Unplaced) > 0 {
		list.Footnote = "Runs that speak for no commit, such as those on a dirty tree, come last."
	}
	list.Footnote += leftOut(left)
	r.WriteRows(s.historyPath(t.key), list, rows)
}

// leftOut is a sentence, after a space, on the n runs that a timeline does not have.
func leftOut(n int) string {
	if n == 0 {
		return ""
	}
	return " Left out: " + words.Plural(n, "run") + " on other branches."
}

func stepName(step *compare.Step) string {
	if step.Commit == "" || step.Dirty {
		return "run " + evidence.Short(step.Run)
	}
	return shortCommit(step.Commit)
}

func (r *renderer) addFirstFailure(header *view.Header, h compare.History) {
	if h.FirstFailure == nil {
		return
	}
	phrase := "Failing since " + stepName(h.FirstFailure)
	if subject := r.subject(h.FirstFailure.Commit, 200); subject != "" && !h.ByLog {
		phrase += " (" + subject + ")"
	}
	if h.LastPass == nil {
		phrase += ". No earlier pass is on this site."
	} else {
		phrase += ". It last passed at " + stepName(h.LastPass) + "."
		if url := webURL(r.settings.Forge.CompareURL(h.LastPass.Commit, r.commits[h.FirstFailure.Commit])); url != "" {
			header.Links = []view.Link{{Text: "The commits between them", Href: url}}
		}
	}
	if h.Presumed {
		phrase += " Not every commit between them has a run, so their order rests on their times."
	}
	if h.Withheld {
		phrase += " A run on a commit between is withheld or pruned, so the failure may have begun elsewhere."
	}
	if h.FirstFailure.Overlay || h.LastPass != nil && h.LastPass.Overlay {
		phrase += " This rests on runs of the same fixture on older code."
	}
	header.Alerts = []view.Pill{{Tone: view.Fail, Text: phrase}}
}

func (r *renderer) stepRow(step compare.Step, key evidence.Key) view.Row {
	run := r.byID[step.Run]
	row := view.Row{
		Status: string(step.State), Pill: statePill(step.State), Tags: run.warnings(false),
		Title: view.Link{Text: cmp.Or(r.subject(step.Commit, 160), words.Capital(stepName(&step))), Href: r.stepLink(step, key)},
	}
	if run.header == nil {
		row.Tags = run.briefCaveats()
	}
	if n := step.Passed + step.Failed; step.Passed > 0 && step.Failed > 0 {
		row.Text = fmt.Sprintf("Failed in %d of %d runs", step.Failed, n)
	} else if n > 1 {
		row.Meta = []view.Link{{Text: words.Plural(n, "run")}}
	}
	if t := run.findCommon(key); t != nil {
		row.Code = t.gist
		if t.ms >= 0 {
			row.Meta = append(row.Meta, view.Link{Text: words.Duration(float64(t.ms))})
		}
	}
	row.Meta = append(row.Meta, r.commitLink(step.Commit), view.Link{Text: text.Line(run.Branch, 60)}, view.Link{Text: day(run.RecordedAt)})
	return row
}

func (r *renderer) drawFlaky() {
	const mostRows = 2000
	var outlines []evidence.OutlinedRun
	for _, s := range r.series {
		outlines = append(outlines, s.outlines...)
	}
	flakes := compare.Flaky(outlines)
	var rows []view.Row
	for _, f := range firstOf(flakes, mostRows) {
		run := r.byID[f.Run]
		t := run.findCommon(f.Key)
		if t == nil {
			continue
		}
		row := view.Row{
			Pill: view.Pill{Tone: view.Warn, Text: fmt.Sprintf("%d of %d", f.Failed+f.Retried, f.Runs)}, Code: t.gist,
			Context: t.context(160), Title: view.Link{Text: t.title(240), Href: run.permalink(t)},
			Text: fmt.Sprintf("%s · failed in %d and passed on retry in %d of %s", run.name(), f.Failed, f.Retried, words.Plural(f.Runs, "run")),
		}
		for _, commit := range firstOf(f.Commits, 3) {
			row.Meta = append(row.Meta, r.commitLink(commit))
		}
		if t.hasHistory {
			row.Meta = append(row.Meta, view.Link{Text: "History", Href: run.series.historyPath(t.key)})
		}
		rows = append(rows, row)
	}
	list := view.List{
		Header: view.Header{
			Crumbs: []view.Link{{Text: "Tests", Href: testsPath}}, Title: "Flaky tests",
			Lede: "Tests that both passed and failed on the same commit, or passed only on retry. The least steady is first.",
		},
		Empty: "No test has disagreed with itself in the runs on this site.",
	}
	if len(flakes) > mostRows {
		list.Footnote = fmt.Sprintf("These are the first %s. asrun flaky lists them all.", words.Count(mostRows))
	}
	r.WriteRows(flakyPath, list, rows)
}
