package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawFront draws the front page, and the list of all series that continues it.
func (r *renderer) drawFront() {
	const mostNotes = 5
	rows := r.seriesRows()
	r.WriteRows(testsPath, view.List{
		Header: view.Header{
			Title: "Tests", Lede: "How each series stands. Open one to see its tests against commits.",
			Links: []view.Link{{Text: "Flaky tests", Href: flakyPath}},
		},
		Empty: "No run is on this site yet.",
	}, rows)

	lede, pill := r.siteStanding(rows)
	front := view.Front{Header: view.Header{Title: r.Site.Name, Lede: lede, Facts: r.retiredNames()}}
	if len(r.jobs) > 0 {
		front.Links = append(front.Links, view.Link{Text: words.Capital(tallyFindings(r.findings)), Href: findingsPath})
	}
	for _, n := range firstOf(r.notes, mostNotes) {
		front.Notes = append(front.Notes, r.teaser(n))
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

// siteStanding sums up the rows of all series.
func (r *renderer) siteStanding(rows []view.Row) (lede string, badge view.Pill) {
	where := ""
	if r.main != nil {
		where = " on " + r.branch()
	}
	switch {
	case len(r.runs) == 0:
		return r.census(), view.Pill{Tone: view.Plain, Text: "no runs shown"}
	case r.standing.Status == standing.None:
		return "No series has a standing" + where + ". " + r.census(), view.Pill{Tone: view.Plain, Text: "no standing"}
	}
	total, phrases := tallyRows(rows)
	badge = view.Pill{Tone: statusPill(r.standing.Status).Tone, Text: strings.Join(phrases, ", ")}
	return fmt.Sprintf("%s series%s: %s. %s", words.Count(total), where, badge.Text, r.census()), badge
}

// retiredNames says what the publisher has taken out of the site's standing.
func (r *renderer) retiredNames() []view.Fact {
	const room = 4000
	names := r.archive.Retired()
	if len(names) == 0 {
		return nil
	}
	return []view.Fact{{
		Label: "Retired by the publisher, and not counted", Link: view.Link{Text: text.Line(strings.Join(names, ", "), room)}, Wide: true,
		Also: view.Link{Text: "in the manifest", Href: evidence.ManifestPath},
	}}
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
	var rows []view.Row
	for _, s := range slices.Concat(r.series, r.unnamed) {
		if s.onlyModelWork() {
			continue
		}
		row := r.summary(s)
		row.Charts = r.trends(s, 20)
		row.Meta = []view.Link{{Text: day(cmp.Or(r.stepRun(s.standing.Step), s.lastRecorded()).RecordedAt)}}
		if s.href() != "" {
			row.Meta = append(row.Meta, view.Link{Text: "History", Href: s.href()})
		}
		rows = append(rows, row)
	}
	gravestFirst(rows)
	return rows
}

// runRow shows nothing of a withheld run that its receipt does not hold.
func (r *renderer) runRow(run *run) view.Row {
	row := view.Row{
		Status: string(run.Verdict), Keywords: evidence.Short(run.Fingerprint), Pill: verdictPill(run.Verdict),
		Title: view.Link{Text: run.name(), Href: run.href()}, Tags: run.briefCaveats(), Text: words.Capital(run.result()),
		Meta: []view.Link{r.commitLink(run.Commit), {Text: text.Line(run.Branch, 60)}, {Text: moment(run.RecordedAt)}, {Text: "run " + evidence.Short(run.ID)}},
	}
	if run.Proof {
		row.Status, row.Keywords, row.Pill, row.Text = "proof", "", uncheckedPill, "This site has only its receipt"
	}
	if run.proof != nil {
		row.Pill, row.Text = run.proof.head.Pill, strings.TrimSuffix(run.proof.head.Headline, ".")
	}
	return row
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
