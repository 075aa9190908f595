package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawCommits draws a page for each commit that a run on this site was made on.
func (r *renderer) drawCommits() {
	commits := slices.SortedFunc(maps.Values(r.commits), func(a, b *evidence.Commit) int {
		return cmp.Or(r.commitTime(b).Compare(r.commitTime(a)), cmp.Compare(r.byCommit[b.ID][0].Index, r.byCommit[a.ID][0].Index))
	})
	var rows []view.Row
	for _, c := range commits {
		runs := r.byCommit[c.ID]
		standings := r.standingsAt(c.ID)
		pill, status, phrase := commitStanding(standings, runs)
		title := cmp.Or(r.subject(c.ID, 240), "Commit "+shortCommit(c.ID))
		rows = append(rows, view.Row{
			Status: status, Keywords: c.ID, Pill: pill, Title: view.Link{Text: title, Href: commitPath(c.ID)}, Text: phrase,
			Meta: []view.Link{{Text: text.Line(c.Branch, 60)}, {Text: shortCommit(c.ID)}, {Text: day(r.commitTime(c))}},
		})
		header := view.Header{Crumbs: []view.Link{{Text: "Commits", Href: commitsPath}, {Text: shortCommit(c.ID)}}, Title: title, Pill: pill, Lede: phrase + "."}
		r.addCommitFacts(&header, c)
		r.WriteRows(commitPath(c.ID), view.List{Header: header, Summary: r.commitSummary(standings)}, r.runRows(runs))
	}
	r.WriteRows(commitsPath, view.List{
		Header: view.Header{Title: "Commits", Lede: "The commits that the runs on this site were made on, newest first."},
		Empty:  "No run on this site has a commit.",
	}, rows)
}

func (r *renderer) commitTime(c *evidence.Commit) time.Time {
	if c.Time.IsZero() {
		return r.byCommit[c.ID][0].RecordedAt
	}
	return c.Time
}

func (r *renderer) addCommitFacts(h *view.Header, c *evidence.Commit) {
	h.Facts = []view.Fact{fact("Branch", c.Branch), fact("Committed", "")}
	if !c.Time.IsZero() {
		h.Facts[1].Text = moment(c.Time)
	}
	for _, parent := range firstOf(c.Parents, 8) {
		h.Facts = append(h.Facts, view.Fact{Label: "Parent", Link: r.commitLink(parent), Code: true})
	}
	h.Facts = append(h.Facts, view.Fact{Label: "Id", Link: view.Link{Text: c.ID}, Code: true, Wide: true})
	if url := webURL(r.settings.Forge.CommitURL(c)); url != "" {
		h.Links = []view.Link{{Text: "This commit on " + hostName(url), Href: url}}
	}
}

// partial is the status of a row for a pass that a standing passes over.
const partial = "partial"

// standingsAt returns a row for each series that has a standing on a commit, the gravest first.
func (r *renderer) standingsAt(commit string) []view.Row {
	var rows []view.Row
	seen := map[*series]bool{}
	for _, run := range r.byCommit[commit] {
		s := run.series
		if seen[s] || run.OfProof() {
			continue
		}
		seen[s] = true
		step := s.standing.At(commit)
		if step.Status == standing.None {
			continue
		}
		row := r.stepSummary(s, step)
		switch {
		case s.retired:
			row.Status, row.Pill = "retired", view.Pill{Tone: view.Plain, Text: "Retired"}
		case !s.stoodAt[commit] && (r.main == nil || r.lines.OnMain(commit)):
			row.Status, row.Pill = partial, view.Pill{Tone: view.Warn, Text: "Partial"}
			row.Text += ", but another command made this pass, with fewer tests than ran before it"
		}
		rows = append(rows, row)
	}
	gravestFirst(rows)
	return rows
}

// commitSummary has as many of a commit's standings as leave room for its runs.
func (r *renderer) commitSummary(rows []view.Row) *view.Summary {
	if len(rows) == 0 {
		return nil
	}
	summary, room := &view.Summary{Title: "Standing on this commit", Then: "Runs"}, 40_000
	for i, row := range rows {
		markup := r.HTML(row)
		if room -= len(markup); room < 0 {
			summary.Rest = words.Count(len(rows)-i) + " more series stand no worse than these."
			break
		}
		summary.Rows = append(summary.Rows, markup)
	}
	return summary
}

// commitStanding goes by the gravest of a commit's standings.
func commitStanding(rows []view.Row, runs []*run) (pill view.Pill, status, phrase string) {
	runs = slices.DeleteFunc(slices.Clone(runs), (*run).OfProof)
	switch {
	case len(runs) > 0 && !slices.ContainsFunc(runs, func(r *run) bool { return !r.Dirty }):
		return view.Pill{Tone: view.Plain, Text: "Dirty"}, "dirty", "Every run here was made on a dirty tree"
	case len(rows) == 0 || rows[0].Pill.Tone == view.Plain:
		return noStanding, "without_standing", "No run here counts for this commit"
	}
	total, phrases := tallyRows(rows)
	if n := len(slices.DeleteFunc(slices.Clone(rows), func(row view.Row) bool { return row.Status != partial })); n > 0 {
		total, phrases = total+n, append(phrases, words.Count(n)+" run only in part")
	}
	worst := rows[0]
	if i := slices.IndexFunc(rows, func(row view.Row) bool { return row.Status == asMeant }); i >= 0 && worst.Pill.Tone == view.Pass {
		worst = rows[i]
	}
	return worst.Pill, worst.Status, words.Count(total) + " series: " + strings.Join(phrases, ", ")
}
