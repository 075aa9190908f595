package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawFront draws the front page, and the list of all series that continues it.
func (r *renderer) drawFront() {
	const mostNotes = 5
	rows := r.seriesRows()
	r.WriteRows(testsPath, view.List{
		Header: view.Header{
			Title: "Tests", Lede: "The newest run of each series. Open one to see its tests against commits.",
			Links: []view.Link{{Text: "Flaky tests", Href: flakyPath}},
		},
		Empty: "No run is on this site yet.",
	}, rows)

	lede, pill := r.standing()
	front := view.Front{Header: view.Header{Title: r.Site.Name, Lede: lede}}
	if len(r.jobs) > 0 {
		front.Links = append(front.Links, view.Link{Text: words.Capital(tallyFindings(r.findings)), Href: findingsPath})
	}
	for _, n := range firstOf(r.notes, mostNotes) {
		front.Notes = append(front.Notes, teaser(n))
	}
	if len(r.notes) > mostNotes {
		front.MoreNotes = view.Link{Text: fmt.Sprintf("All %s notes →", words.Count(len(r.notes))), Href: notesPath}
	}
	room := r.RoomBeside(frontPath, front.Header, front)
	for _, row := range rows {
		room -= len(r.HTML(row))
		if room < 0 {
			front.MoreSeries = view.Link{Text: fmt.Sprintf("All %s series →", words.Count(len(rows))), Href: testsPath}
			break
		}
		front.Series = append(front.Series, row)
	}
	r.WritePage(frontPath, front.Header, front)
	r.Draw(view.Badge{Label: "tests", Pill: pill}, func(data []byte) { r.Write("badges/all.svg", data) })
}

// standing sums up the newest run of every series that the site names.
func (r *renderer) standing() (lede string, badge view.Pill) {
	var passed, meant, wrong int
	for _, s := range r.series {
		switch newest := s.newest(); {
		case s.onlyModelWork():
		case !newest.asExpected():
			wrong++
		case newest.Verdict == evidence.VerdictPassed:
			passed++
		default:
			meant++
		}
	}
	tested := wrong + passed + meant
	if tested == 0 {
		return r.census(), view.Pill{Tone: view.Warn, Text: "no runs shown"}
	}
	var phrases []string
	for i, n := range []int{wrong, passed, meant} {
		if n > 0 {
			phrases = append(phrases, words.Count(n)+[]string{" needing attention", " passing", " failing as intended"}[i])
		}
	}
	badge = (view.Pill{Tone: view.Pass, Text: strings.Join(phrases, ", ")})
	if wrong > 0 {
		badge.Tone = view.Fail
	}
	return fmt.Sprintf("%s series: %s. %s", words.Count(tested), badge.Text, r.census()), badge
}

func (r *renderer) census() string {
	switch {
	case len(r.runs) == 0:
		return "No run has been recorded yet."
	case len(r.shown) == len(r.runs):
		return fmt.Sprintf("The log holds %s, and none is withheld.", words.Plural(len(r.runs), "signed run"))
	}
	return fmt.Sprintf("The log holds %s; this site shows %s, and has only the receipts of the rest.", words.Plural(len(r.runs), "signed run"), words.Count(len(r.shown)))
}

// seriesRows puts the series that need attention first.
func (r *renderer) seriesRows() []view.Row {
	var wrong, rest []view.Row
	for _, s := range r.series {
		if s.onlyModelWork() {
			continue
		}
		newest := s.newest()
		row := r.runRow(newest)
		row.Charts, row.Meta = s.trends(20), []view.Link{{Text: day(newest.RecordedAt)}, {Text: "History", Href: s.path()}}
		if newest.header == nil {
			row.Title.Href = s.path()
		}
		if newest.asExpected() {
			rest = append(rest, row)
		} else {
			wrong = append(wrong, row)
		}
	}
	return append(wrong, rest...)
}

// runRow shows nothing of a withheld run that its receipt does not hold.
func (r *renderer) runRow(run *run) view.Row {
	return view.Row{
		Status: string(run.Verdict), Keywords: evidence.Short(run.Fingerprint), Pill: verdictPill(run.Verdict),
		Title: view.Link{Text: run.name(), Href: run.href()}, Tags: run.briefCaveats(), Text: words.Capital(run.result()),
		Meta: []view.Link{r.commitLink(run.Commit), {Text: moment(run.RecordedAt)}, {Text: "run " + evidence.Short(run.ID)}},
	}
}

func (r *renderer) runRows(runs []*run) []view.Row {
	rows := make([]view.Row, 0, len(runs))
	for _, run := range slices.Backward(runs) {
		rows = append(rows, r.runRow(run))
	}
	return rows
}

func (r *renderer) drawRunList() {
	r.WriteRows(runsPath, view.List{Header: view.Header{Title: "Runs", Lede: r.census()}}, r.runRows(r.runs))
}
