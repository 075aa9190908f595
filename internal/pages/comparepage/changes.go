// Package comparepage draws what changed between runs.
package comparepage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// A Comparison is what other pages show of the page that compares two runs.
type Comparison struct {
	view.Changes
	// Lead is the most serious changes, of Total.
	Lead  []view.Row
	Total int
	// Tags mark the later run's lead cases that changed.
	Tags map[evidence.Key]view.Pill
}

// Draw writes the page that compares two runs, once however often it is asked for.
func Draw(r *model.Site, before, after *model.Run) *Comparison {
	once, _ := r.Comparisons.LoadOrStore([2]*model.Run{before, after}, sync.OnceValue(func() *Comparison {
		flaky := flakesAt(r, before).KeysIn(before.ID)
		maps.Copy(flaky, flakesAt(r, after).KeysIn(after.ID))
		return new(model.DrawApart(r, comparisonPage{comparisonHeader(r, before, after), flaky}, before, after))
	}))
	return once.(func() *Comparison)()
}

// SincePrevious draws a run's comparisons, and returns their summary and the tags of the tests that changed.
// It then forgets them, since those of all runs would take much memory, so no call of [Draw] may follow.
func SincePrevious(r *model.Site, run *model.Run) (view.Changes, map[evidence.Key]view.Pill) {
	// This page's address is promised, even where the two runs are of different branches.
	if run.RecordedAfter != nil {
		Draw(r, run.RecordedAfter, run)
		defer r.Comparisons.Delete([2]*model.Run{run.RecordedAfter, run})
	}
	previous := r.ByID[run.Previous.ID]
	if previous == nil {
		if run.Previous.Withheld > 0 {
			return view.Changes{Text: "The earlier runs of this suite are not on this site."}, nil
		}
		return view.Changes{}, nil
	}
	var remarks []string
	switch {
	case previous.Commit == "":
	case previous.Commit == run.Commit:
		remarks = append(remarks, "on the same commit")
	case run.Previous.Presumed:
		remarks = append(remarks, "at "+words.ShortCommit(previous.Commit)+", going by branch and time")
	default:
		remarks = append(remarks, "at "+words.ShortCommit(previous.Commit))
	}
	c := Draw(r, previous, run)
	r.Comparisons.Delete([2]*model.Run{previous, run})
	changes := c.Changes
	changes.Text = "Since the previous run"
	if n := run.Previous.Withheld; n > 0 {
		changes.Text += " on this site"
		remarks = append(remarks, words.Plural(n, "run")+" between, withheld or pruned")
	}
	if len(remarks) > 0 {
		changes.Text += " (" + strings.Join(remarks, "; ") + ")"
	}
	changes.Text += ":"
	return changes, c.Tags
}

func kindPill(kind compare.Kind) view.Pill {
	tone := view.Plain
	switch kind {
	case compare.Regressed, compare.StillFailing, compare.SuiteError, compare.SuiteMissing:
		tone = view.Fail
	case compare.ExpectationChanged, compare.Removed, compare.NewlySkipped:
		tone = view.Warn
	case compare.Fixed, compare.Unskipped:
		tone = view.Pass
	}
	return view.Pill{Tone: tone, Text: strings.ReplaceAll(string(kind), "_", " ")}
}

// changePill never shows a fix as green where the test may be what was changed.
func changePill(change compare.Change) view.Pill {
	if len(change.ChangedTestFiles) > 0 {
		return view.Pill{Tone: view.Warn, Text: "fixed, test changed"}
	}
	return kindPill(change.Kind)
}

// countChanges returns a pill with a count for each kind of change, in their order.
func countChanges(changes []compare.Change) []view.Pill {
	var pills []view.Pill
	counts := map[view.Pill]int{}
	for _, change := range changes {
		pill := changePill(change)
		if counts[pill]++; counts[pill] == 1 {
			pills = append(pills, pill)
		}
	}
	for i, pill := range pills {
		pills[i].Text = words.Count(counts[pill]) + " " + pill.Text
	}
	return pills
}

// A comparisonPage is the [model.Piece] that compares two runs.
type comparisonPage struct {
	header view.Header
	// flaky has the tests that are flaky on the commit of either.
	flaky map[evidence.Key]bool
}

func (p comparisonPage) Draw(r *model.Site, runs []*model.Run) Comparison {
	const mostRows, leadRows = 5000, 8
	before, after := runs[0], runs[1]
	c := Comparison{Tags: map[evidence.Key]view.Pill{}}
	diff, err := diffRuns(r, before, after, p.flaky)
	if r.Fail(err) {
		return c
	}
	c.Kinds = countChanges(diff.Changes)
	if len(c.Kinds) == 0 {
		c.Kinds = []view.Pill{{Tone: view.Plain, Text: "no result changed"}}
	}
	var rows []view.Row
	for _, change := range model.FirstOf(slices.Concat(diff.Changes, diff.Slowdowns), mostRows) {
		rows = append(rows, changeRow(change, before, after))
		if change.After != nil && change.Kind != "" && change.Kind != compare.Added {
			c.Tags[change.After.Key()] = changePill(change)
		}
	}
	c.Link, c.Lead = view.Link{Text: "Compare", Href: model.ComparePath(before, after)}, slices.Clone(model.FirstOf(rows, leadRows))
	list := view.List{Header: p.header, Empty: "Every test has the same result in both runs."}
	list.Tags, c.Total = c.Kinds, len(diff.Changes)+len(diff.Slowdowns)
	if some := someOfEach(rows); !before.Featured() && !after.Featured() && len(some) < len(rows)-leadRows {
		list.Links = append([]view.Link{{Text: "All " + words.Plural(c.Total, "change"), Href: model.CompareHref(before.ID, after.ID)}}, list.Links...)
		list.Footnote = fmt.Sprintf("Between older runs, only the first changes of each kind are listed: %s of %s. asrun diff lists them all.", words.Count(len(some)), words.Count(c.Total))
		r.WriteList(c.Link.Href, list, itemsOf(r, some))
		return c
	}
	if c.Total > mostRows {
		list.Footnote = fmt.Sprintf("These are the %s gravest changes. asrun diff lists them all.", words.Count(mostRows))
	}
	r.WriteRows(c.Link.Href, list, rows)
	return c
}

// someOfEach keeps the first rows of each kind, and fewest of those in which no result changed.
func someOfEach(rows []view.Row) []view.Row {
	const mostChanged, mostUnchanged = 25, 3
	var some []view.Row
	seen := map[view.Pill]int{}
	for _, row := range rows {
		most := mostChanged
		if row.Status == string(compare.StillFailing) || row.Status == slower {
			most = mostUnchanged
		}
		if seen[row.Pill]++; seen[row.Pill] <= most {
			some = append(some, row)
		}
	}
	return some
}

func itemsOf(r *model.Site, rows []view.Row) []writer.Item {
	items := make([]writer.Item, len(rows))
	for i, row := range rows {
		items[i].Markup = r.HTML(row)
	}
	return items
}

func comparisonHeader(r *model.Site, before, after *model.Run) view.Header {
	h := view.Header{
		Crumbs: []view.Link{{Text: "Compare", Href: model.AnyComparePath}, {Text: "Two runs"}},
		Title:  after.Name(), Lede: fmt.Sprintf("What changed from run %s to run %s.", evidence.Short(before.ID), evidence.Short(after.ID)),
	}
	if before.Of != after.Of {
		h.Title = before.Name() + " → " + after.Name()
	}
	for i, run := range []*model.Run{before, after} {
		h.Sides = append(h.Sides, runSide(r, run))
		h.Sides[i].Label = []string{"Before", "After"}[i]
	}
	h.Links = []view.Link{
		{Text: "Choose another earlier run", Href: model.CompareHref("", after.ID)}, {Text: "Choose another later run", Href: model.CompareHref(before.ID, "")},
	}
	if url := model.WebURL(r.Settings.Forge.CompareURL(before.Commit, after.Header.Commit)); url != "" {
		h.Links = append(h.Links, view.Link{Text: "The commits between them", Href: url})
	}
	return h
}

// runSide shows nothing of a withheld run that its receipt does not hold.
func runSide(r *model.Site, run *model.Run) view.Side {
	s := view.Side{Pill: model.VerdictPill(run.Verdict), Text: words.Capital(run.Result()), Tags: run.BriefCaveats()}
	if run.Proof {
		s.Pill, s.Text = view.Pill{}, ""
	}
	id, recorded := model.CodeFact("Run", evidence.Short(run.ID), run.Href()), model.Fact("Recorded", model.Moment(run.RecordedAt))
	if run.Header == nil {
		s.Facts = []view.Fact{id, {Label: "Commit", Link: r.CommitLink(run.Commit), Code: true}, recorded}
	} else {
		s.Facts = []view.Fact{id, r.CommitFact(run), recorded, model.FingerprintFact(run), model.RuntimeFact(run), model.SandboxFact(run)}
	}
	return s
}

// slower is the status of a row whose test only took longer.
const slower = "slower"

// The room that a row gives each of its texts.
const contextRoom, titleRoom, detailRoom = 160, 240, 400

func changeRow(change compare.Change, before, after *model.Run) view.Row {
	row := view.Row{Status: string(change.Kind), Pill: changePill(change), Text: words.Capital(text.Line(change.Detail, detailRoom))}
	if files := change.ChangedTestFiles; len(files) > 0 {
		row.Text += ": " + text.Line(words.List(files, 5), detailRoom)
	}
	a := cmp.Or(change.After, change.Before)
	if a == nil {
		row.Title = view.Link{Text: after.Name(), Href: after.Path()}
		return row
	}
	if change.Kind == "" {
		row.Status, row.Pill = slower, view.Pill{Tone: view.Plain, Text: slower}
		row.Text = fmt.Sprintf("From %s to %s", words.Duration(*change.Before.DurationMs), words.Duration(*change.After.DurationMs))
	}
	for i, a := range []*evidence.Assertion{change.Before, change.After} {
		if a == nil {
			continue
		}
		run := []*model.Run{before, after}[i]
		if t := run.Find(a.Key()); t != nil {
			row.Context, row.Title, row.Code = t.Context(contextRoom), view.Link{Text: t.Title(titleRoom), Href: run.Permalink(t)}, cmp.Or(t.Gist, row.Code)
			row.Meta = append(row.Meta, view.Link{Text: string(a.Status) + []string{" before", " after"}[i], Href: row.Title.Href})
		}
	}
	if change.After != nil && change.After.Status != evidence.StatusFailed && row.Code != "" {
		row.Code = "was: " + row.Code
	}
	return row
}
