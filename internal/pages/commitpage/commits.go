// Package commitpage draws how the series stood on each commit.
package commitpage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// Draw draws a page for each commit that a run on this site was made on.
func Draw(r *model.Site) {
	commits := slices.SortedFunc(maps.Values(r.Commits), func(a, b *evidence.Commit) int {
		return cmp.Or(commitTime(r, b).Compare(commitTime(r, a)), cmp.Compare(r.ByCommit[b.ID][0].Index, r.ByCommit[a.ID][0].Index))
	})
	tags := r.Main.TagsByCommit()
	var rows []view.Row
	for _, c := range commits {
		standings := standingsAt(r, c.ID)
		row := listRow(r, c, standings, tags[c.ID])
		rows = append(rows, row)
		header := view.Header{
			Crumbs: []view.Link{{Text: "Commits", Href: model.CommitsPath}, {Text: words.ShortCommit(c.ID)}}, Title: row.Title.Text, Pill: row.Pill, Lede: row.Text + ".",
		}
		addCommitFacts(r, &header, c, tags[c.ID])
		r.WriteRows(model.CommitPath(c.ID), view.List{Header: header, Summary: commitSummary(r, standings)}, r.RunRows(r.ByCommit[c.ID]))
	}
	r.WriteRows(model.CommitsPath, view.List{
		Header: view.Header{Title: "Commits", Lede: "The commits that the runs on this site were made on, newest first."},
		Empty:  "No run on this site has a commit.",
	}, rows)
}

// mostNames is the most tags, and the most branches, that a commit shows.
const mostNames = 6

// Row sums up a commit that has a page, without its tags.
func Row(r *model.Site, c *evidence.Commit) view.Row { return listRow(r, c, standingsAt(r, c.ID), nil) }

func listRow(r *model.Site, c *evidence.Commit, standings []view.Row, tags []string) view.Row {
	row := view.Row{
		Keywords: c.ID, Title: view.Link{Text: cmp.Or(r.Subject(c.ID, 240), "Commit "+words.ShortCommit(c.ID)), Href: model.CommitPath(c.ID)},
		Meta: []view.Link{{Text: branches(r, c)}, {Text: words.ShortCommit(c.ID)}, {Text: model.Day(commitTime(r, c))}},
	}
	row.Pill, row.Status, row.Text = commitStanding(standings, r.ByCommit[c.ID])
	for _, tag := range model.FirstOf(tags, mostNames) {
		link := model.TagLink(tag)
		row.Links = append(row.Links, view.Link{Text: "Tag " + link.Text, Href: link.Href})
		row.Keywords += " " + link.Text
	}
	if parent := shownParent(r, c); parent != "" {
		row.Meta = slices.Insert(row.Meta, 0, view.Link{Text: "Changes", Href: model.CompareHref(parent, c.ID)})
	}
	return row
}

// branches names the main branch if it has the commit, and each other that a shown run of it was made on.
func branches(r *model.Site, c *evidence.Commit) string {
	var names []string
	for _, run := range r.ByCommit[c.ID] {
		if run.Header != nil && run.Branch != "" {
			names = append(names, text.Line(run.Branch, 60))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if r.Lines.OnMain(c.ID) {
		names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == r.Branch() }), 0, r.Branch())
	}
	return words.List(names, mostNames)
}

// shownParent returns the first parent if the site has a run of it to compare with, and else "".
func shownParent(r *model.Site, c *evidence.Commit) string {
	if len(c.Parents) == 0 || r.Commits[c.Parents[0]] == nil {
		return ""
	}
	return c.Parents[0]
}

func commitTime(r *model.Site, c *evidence.Commit) time.Time {
	if c.Time.IsZero() {
		return r.ByCommit[c.ID][0].RecordedAt
	}
	return c.Time
}

func addCommitFacts(r *model.Site, h *view.Header, c *evidence.Commit, tags []string) {
	h.Facts = []view.Fact{model.Fact("Branch", branches(r, c)), model.Fact("Committed", "")}
	if !c.Time.IsZero() {
		h.Facts[1].Text = model.Moment(c.Time)
	}
	for _, tag := range model.FirstOf(tags, mostNames) {
		h.Facts = append(h.Facts, view.Fact{Label: "Tag", Link: model.TagLink(tag)})
	}
	if more := len(tags) - mostNames; more > 0 {
		h.Facts = append(h.Facts, view.Fact{Label: "Tag", Link: view.Link{Text: words.Count(more) + " more", Href: model.ReleasesPath + "?q=" + c.ID}})
	}
	for _, parent := range model.FirstOf(c.Parents, 8) {
		h.Facts = append(h.Facts, view.Fact{Label: "Parent", Link: r.CommitLink(parent), Code: true})
	}
	h.Facts = append(h.Facts, view.Fact{Label: "Id", Link: view.Link{Text: c.ID}, Code: true, Wide: true})
	if parent := shownParent(r, c); parent != "" {
		h.Links = append(h.Links, view.Link{Text: "Compare with its parent", Href: model.CompareHref(parent, c.ID)})
	}
	h.Links = append(h.Links, view.Link{Text: "Compare with another commit", Href: model.CompareHref("", c.ID)})
	if url := model.WebURL(r.Settings.Forge.CommitURL(c)); url != "" {
		h.Links = append(h.Links, view.Link{Text: "This commit on " + model.HostName(url), Href: url})
	}
}

// standingsAt returns a row for each series that has a standing on a commit, the gravest first.
func standingsAt(r *model.Site, commit string) []view.Row {
	var rows []view.Row
	seen := map[*model.Series]bool{}
	for _, run := range r.ByCommit[commit] {
		s := run.Of
		if seen[s] || run.OfProof() {
			continue
		}
		seen[s] = true
		step := s.Standing.At(commit)
		if step.Status == standing.None {
			continue
		}
		row := r.StepOnCommit(s, step)
		if s.Retired {
			row = r.StepSummary(s, step)
			row.Status, row.Pill = "retired", view.Pill{Tone: view.Plain, Text: "Retired"}
		}
		rows = append(rows, row)
	}
	model.GravestFirst(rows)
	return rows
}

// commitSummary has as many of a commit's standings as leave room for its runs.
func commitSummary(r *model.Site, rows []view.Row) *view.Summary {
	if len(rows) == 0 {
		return nil
	}
	summary, room := &view.Summary{Title: "Standing on this commit", Then: "Runs"}, 40_000
	for i, row := range rows {
		markup := r.HTML(row)
		if room -= len(markup); room < 0 {
			summary.Rest = "With " + words.Plural(len(rows)-i, "more suite") + ", none of which stands worse than these."
			break
		}
		summary.Rows = append(summary.Rows, markup)
	}
	return summary
}

// commitStanding goes by the gravest of a commit's standings.
func commitStanding(rows []view.Row, runs []*model.Run) (pill view.Pill, status, phrase string) {
	runs = slices.DeleteFunc(slices.Clone(runs), (*model.Run).OfProof)
	switch {
	case len(runs) > 0 && !slices.ContainsFunc(runs, func(r *model.Run) bool { return !r.Dirty }):
		return view.Pill{Tone: view.Plain, Text: "Dirty"}, "dirty", "Every run here was made on a dirty tree"
	case len(rows) == 0 || rows[0].Pill.Tone == view.Plain:
		return model.NoStanding, "without_standing", "No run here counts for this commit"
	}
	total, phrases := model.TallyRows(rows)
	if n := len(slices.DeleteFunc(slices.Clone(rows), func(row view.Row) bool { return row.Status != model.Partial })); n > 0 {
		total, phrases = total+n, append(phrases, words.Count(n)+" run only in part")
	}
	worst := rows[0]
	if i := slices.IndexFunc(rows, func(row view.Row) bool { return row.Status == model.AsMeant }); i >= 0 && worst.Pill.Tone == view.Pass {
		worst = rows[i]
	}
	return worst.Pill, worst.Status, words.Plural(total, "suite") + ": " + strings.Join(phrases, ", ")
}
