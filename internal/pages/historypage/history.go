package historypage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/chart"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawHistory draws a test's own page.
func drawHistory(r *model.Site, t *listed, h history) {
	s := t.run.Of
	header := view.Header{
		Crumbs: []view.Link{{Text: "Tests", Href: model.TestsPath}, {Text: s.Name(), Href: s.Path()}, {Text: t.Context(300)}},
		Title:  t.Title(400), Lede: "How this test fared at each commit, newest first.", Pill: h.pill(),
	}
	switch {
	case h.ByLog:
		header.Lede = "How this test fared in each run, newest first."
	case h.onBranch:
		header.Lede = "Only runs on other branches have this test. This is how it fared up to " + words.ShortCommit(t.run.Commit) + ", newest first."
	}
	header.Alerts, header.Links = h.alerts(r)
	if len(h.Steps) > 0 {
		header.Charts = []view.Chart{chart.TestTrend(h.points(r))}
	}
	var rows []view.Row
	for _, step := range slices.Concat(h.Steps, h.Unplaced) {
		rows = append(rows, stepRow(r, step, t.common))
	}
	list := view.List{Header: header}
	if len(h.Unplaced) > 0 {
		list.Footnote = unplacedLast
	}
	list.Footnote += leftOut(h.leftOut)
	r.WriteRows(s.HistoryPath(t.Key), list, rows)
}

const unplacedLast = "Runs that speak for no commit, such as those on a dirty tree, come last."

func (h history) pill() view.Pill {
	if own := ownSteps(h.Steps, 1); len(own) > 0 {
		return model.StatePill(own[0].State)
	}
	return view.Pill{}
}

func (h history) tags() []view.Pill {
	var tags []view.Pill
	if h.unstable != nil {
		tags = append(tags, view.Pill{Tone: view.Warn, Text: "unstable"})
	}
	if h.slower != nil {
		tags = append(tags, view.Pill{Tone: view.Warn, Text: "slower"})
	}
	return tags
}

// alerts say what is wrong with the test.
func (h history) alerts(r *model.Site) (alerts []view.Pill, links []view.Link) {
	if h.FirstFailure != nil {
		alerts = append(alerts, view.Pill{Tone: view.Fail, Text: failingSince(r, h.History)})
	}
	if h.FirstFailure != nil && h.LastPass != nil {
		if url := model.WebURL(r.Settings.Forge.CompareURL(h.LastPass.Commit, r.Commits[h.FirstFailure.Commit])); url != "" {
			links = []view.Link{{Text: "The commits between them", Href: url}}
		}
	}
	if h.LastFailure != nil {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "It has not run since it failed at " + stepName(h.LastFailure) + "."})
	}
	if h.unstable != nil {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "Unstable: it " + flipsInWords(h.unstable) + "."})
	}
	if h.slower != nil {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "Slower: " + h.slower.String() + "."})
	}
	return alerts, links
}

// points are the newest steps, for a chart.
func (h history) points(r *model.Site) []chart.Point {
	const charted = 60
	points := make([]chart.Point, min(len(h.Steps), charted))
	for i := range points {
		step := &h.Steps[i]
		points[i] = chart.Point{Tone: model.StatePill(step.State).Tone, Ms: msAt(r, step, h.key)}
		if step.State == compare.StateUnknown {
			points[i].Tone = view.Skip
		}
	}
	return points
}

// msAt returns how long a test took at a step, or -1.
func msAt(r *model.Site, step *compare.Step, key evidence.Key) float64 {
	run := r.ByID[step.Run]
	if i, ok := run.Tests.Position(run.OwnKey(key)); ok {
		return msOf(&run.Tests, i)
	}
	return -1
}

// msOf returns how long the test at a position took, or -1 if it was skipped or not timed.
func msOf(tests *model.Tests, i int) float64 {
	if tests.Outcomes[i] == evidence.OutcomeSkipped {
		return -1
	}
	return float64(tests.Ms[i])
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
	return words.ShortCommit(step.Commit)
}

func failingSince(r *model.Site, h compare.History) string {
	phrase := "Failing since " + stepName(h.FirstFailure)
	if subject := r.Subject(h.FirstFailure.Commit, 200); subject != "" && !h.ByLog {
		phrase += " (" + subject + ")"
	}
	if h.LastPass == nil {
		phrase += ". No earlier pass is on this site."
	} else {
		phrase += ". It last passed at " + stepName(h.LastPass) + "."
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
	return phrase
}

// runRow is what the rows of all tests at a step have in common.
func runRow(r *model.Site, step compare.Step) view.Row {
	run := r.ByID[step.Run]
	row := view.Row{
		Tags:  run.Warnings(false),
		Title: view.Link{Text: cmp.Or(r.Subject(step.Commit, 160), words.Capital(stepName(&step))), Href: run.Href()},
		Meta:  []view.Link{r.CommitLink(step.Commit), {Text: text.Line(run.Branch, 60)}, {Text: model.Day(run.RecordedAt)}},
	}
	if run.Header == nil {
		row.Tags = run.BriefCaveats()
	}
	return row
}

// disagreement counts the failures at a step that has passes too, or is "".
func disagreement(step compare.Step) string {
	if step.Passed == 0 || step.Failed == 0 {
		return ""
	}
	return fmt.Sprintf("Failed in %d of %d runs", step.Failed, step.Passed+step.Failed)
}

func stepRow(r *model.Site, step compare.Step, key evidence.Key) view.Row {
	row := runRow(r, step)
	row.Status, row.Pill, row.Text, row.Title.Href = string(step.State), model.StatePill(step.State), disagreement(step), stepLink(r, step, key)
	var own []view.Link
	if n := step.Passed + step.Failed; n > 1 && row.Text == "" {
		own = append(own, view.Link{Text: words.Plural(n, "run")})
	}
	if t := r.ByID[step.Run].FindCommon(key); t != nil {
		row.Code = t.Gist
	}
	if ms := msAt(r, &step, key); ms >= 0 {
		own = append(own, view.Link{Text: words.Duration(ms)})
	}
	row.Meta = append(own, row.Meta...)
	return row
}
