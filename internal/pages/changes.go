package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// A comparison is what other pages show of the page that compares two runs.
type comparison struct {
	view.Changes
	// lead is the most serious changes.
	lead []view.Row
	// tags mark the later run's lead cases that changed.
	tags map[evidence.Key]view.Pill
}

// comparison writes the page that compares two runs, once however often it is asked for.
func (r *renderer) comparison(before, after *run) *comparison {
	once, _ := r.comparisons.LoadOrStore([2]*run{before, after}, sync.OnceValue(func() *comparison { return r.drawComparison(before, after) }))
	return once.(func() *comparison)()
}

func (r *renderer) sincePrevious(run *run) (view.Changes, map[evidence.Key]view.Pill) {
	// This page's address is promised, even where the two runs are of different branches.
	if run.recordedAfter != nil {
		r.comparison(run.recordedAfter, run)
	}
	previous := r.byID[run.previous.ID]
	if previous == nil {
		if run.previous.Withheld > 0 {
			return view.Changes{Text: "The earlier runs of this series are not on this site."}, nil
		}
		return view.Changes{}, nil
	}
	var remarks []string
	switch {
	case previous.Commit == "":
	case previous.Commit == run.Commit:
		remarks = append(remarks, "on the same commit")
	case run.previous.Presumed:
		remarks = append(remarks, "at "+shortCommit(previous.Commit)+", going by branch and time")
	default:
		remarks = append(remarks, "at "+shortCommit(previous.Commit))
	}
	c := r.comparison(previous, run)
	changes := c.Changes
	changes.Text = "Since the previous run"
	if n := run.previous.Withheld; n > 0 {
		changes.Text += " on this site"
		remarks = append(remarks, words.Plural(n, "run")+" between, withheld or pruned")
	}
	if len(remarks) > 0 {
		changes.Text += " (" + strings.Join(remarks, "; ") + ")"
	}
	changes.Text += ":"
	return changes, c.tags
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

func (r *renderer) drawComparison(before, after *run) *comparison {
	const mostRows, leadRows = 5000, 8
	c := &comparison{tags: map[evidence.Key]view.Pill{}}
	was, is := side(before, after), side(after, before)
	was.Source, is.Source = r.archive, r.archive
	diff, err := compare.Runs(was, is)
	if r.Fail(err) {
		return c
	}
	c.Kinds = countChanges(diff.Changes)
	if len(c.Kinds) == 0 {
		c.Kinds = []view.Pill{{Tone: view.Plain, Text: "no result changed"}}
	}
	var rows []view.Row
	for _, change := range firstOf(slices.Concat(diff.Changes, diff.Slowdowns), mostRows) {
		rows = append(rows, changeRow(change, before, after))
		if change.After != nil && change.Kind != "" && change.Kind != compare.Added {
			c.tags[change.After.Key()] = changePill(change)
		}
	}
	c.Link, c.lead = view.Link{Text: "Compare", Href: comparePath(before, after)}, slices.Clone(firstOf(rows, leadRows))
	list := view.List{Header: r.comparisonHeader(before, after), Empty: "Every test has the same result in both runs."}
	list.Tags = c.Kinds
	if len(diff.Changes)+len(diff.Slowdowns) > mostRows {
		list.Footnote = fmt.Sprintf("These are the %s gravest changes. asrun diff lists them all.", words.Count(mostRows))
	}
	r.WriteRows(c.Link.Href, list, rows)
	return c
}

func (r *renderer) comparisonHeader(before, after *run) view.Header {
	h := view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: "Comparison"}},
		Title:  after.name(), Lede: fmt.Sprintf("What changed from run %s to run %s.", evidence.Short(before.ID), evidence.Short(after.ID)),
	}
	if before.series != after.series {
		h.Title = before.name() + " → " + after.name()
	}
	for i, run := range []*run{before, after} {
		h.Sides = append(h.Sides, view.Side{
			Label: []string{"Before", "After"}[i], Pill: verdictPill(run.Verdict), Text: words.Capital(run.result()), Tags: run.briefCaveats(),
			Facts: []view.Fact{
				codeFact("Run", evidence.Short(run.ID), run.path()), r.commitFact(run), fact("Recorded", moment(run.RecordedAt)),
				fingerprintFact(run), runtimeFact(run), sandboxFact(run),
			},
		})
	}
	if url := webURL(r.settings.Forge.CompareURL(before.Commit, after.header.Commit)); url != "" {
		h.Links = []view.Link{{Text: "The commits between them", Href: url}}
	}
	return h
}

func changeRow(change compare.Change, before, after *run) view.Row {
	row := view.Row{Status: string(change.Kind), Pill: changePill(change), Text: words.Capital(text.Line(change.Detail, 400))}
	if files := change.ChangedTestFiles; len(files) > 0 {
		row.Text += ": " + text.Line(words.List(files, 5), 400)
	}
	a := cmp.Or(change.After, change.Before)
	if a == nil {
		row.Title = view.Link{Text: after.name(), Href: after.path()}
		return row
	}
	if change.Kind == "" {
		row.Status, row.Pill = "slower", view.Pill{Tone: view.Plain, Text: "slower"}
		row.Text = fmt.Sprintf("From %s to %s", words.Duration(*change.Before.DurationMs), words.Duration(*change.After.DurationMs))
	}
	for i, a := range []*evidence.Assertion{change.Before, change.After} {
		if a == nil {
			continue
		}
		run := []*run{before, after}[i]
		if t := run.find(a.Key()); t != nil {
			row.Context, row.Title, row.Code = t.context(160), view.Link{Text: t.title(240), Href: run.permalink(t)}, cmp.Or(t.gist, row.Code)
			row.Meta = append(row.Meta, view.Link{Text: string(a.Status) + []string{" before", " after"}[i], Href: row.Title.Href})
		}
	}
	if change.After != nil && change.After.Status != evidence.StatusFailed && row.Code != "" {
		row.Code = "was: " + row.Code
	}
	return row
}

// side hands a run to package compare from what its scan kept, without the
// tests that plainly did not change. A large suite has few others.
func side(r, other *run) compare.Side {
	var tests []*test
	at, suites := 0, map[string]bool{}
	for i := range r.tests {
		t := &r.tests[i]
		for at < len(other.tests) && other.tests[at].key < t.key {
			at++
		}
		// One test of each suite that both have shows whether the checkout is the same.
		shared := at < len(other.tests) && other.tests[at].key == t.key
		first := shared && len(t.path) > 0 && !suites[t.path[0]]
		if first {
			suites[t.path[0]] = true
		}
		if !shared || first || !r.isUnremarkable(i) || !other.isUnremarkable(at) || !alike(t, &other.tests[at]) {
			tests = append(tests, t)
		}
	}
	slices.SortFunc(tests, func(a, b *test) int { return cmp.Compare(a.ordinal, b.ordinal) })
	return compare.Side{Summary: r.Summary, Run: r.header, Assertions: func(yield func(*evidence.Assertion, error) bool) {
		for _, t := range tests {
			if !yield(t.assertion(), nil) {
				return
			}
		}
	}}
}

// isUnremarkable reports whether the test at i did not fail, has no values that could
// have been edited, and shares its name with no other. Those that share one have keys in a row.
func (r *run) isUnremarkable(i int) bool {
	t := &r.tests[i]
	return !t.everFailed() && t.values == nil && t.occurrence == 0 && (i+1 == len(r.tests) || r.tests[i+1].key != t.key+1)
}

func alike(a, b *test) bool {
	const unremarkableMs = 200
	return a.outcome == b.outcome && max(a.ms, b.ms) < max(min(a.ms, b.ms)*1.9, min(a.ms, b.ms)+unremarkableMs)
}

func (t *test) assertion() *evidence.Assertion {
	a := new(evidence.Assertion)
	if t.values != nil {
		*a = *t.values
	}
	a.Name, a.Path, a.Occurrence, a.Status = t.name, t.path, int(t.occurrence), evidence.StatusPassed
	a.File = t.file
	switch t.outcome {
	case evidence.OutcomeFailed:
		a.Status = evidence.StatusFailed
	case evidence.OutcomeSkipped:
		a.Status = evidence.StatusSkipped
	}
	if t.ms >= 0 {
		a.DurationMs = new(float64(t.ms))
	}
	return a
}
