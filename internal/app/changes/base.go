package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/selector"
)

// baseSides returns B, and the runs of its nearest recorded ancestor.
func (d *differ) baseSides(ctx context.Context) (before, after diffSide, err error) {
	var rev, text string
	switch args := d.opts.Sides; {
	case len(args) == 2:
		rev, text = args[0], args[1]
	case len(args) == 1 && !selector.Parse(args[0]).HasRev && d.RevParse(args[0]) != "":
		rev = args[0]
	case len(args) == 1:
		text = args[0]
	}
	if text == "" {
		after, err = d.checkedOut(ctx)
	} else if after, err = d.laterSide(ctx, text); err == nil {
		err = d.refuseStale(ctx, after)
	}
	if err != nil {
		return before, after, err
	}
	older, err := d.ancestorRuns(ctx, after, rev)
	if err != nil {
		return before, after, err
	}
	// due says which series B claims to cover, so that their absence counts.
	due := func(evidence.Summary) bool { return after.whole || after.files }
	if name, ok := after.nameAtRev(); ok && name != "" {
		hashes, err := evidence.MatchingSeries(d.earlier, name)
		if err != nil {
			return before, after, err
		}
		after.whole, due = true, func(s evidence.Summary) bool { return slices.Contains(hashes, s.SeriesHash) }
	}
	base := nearest(older, after, due)
	if len(base) == 0 {
		return before, after, fmt.Errorf("%w the base: no ancestor of %s has a run to compare with. "+
			"Record one there, name a site with --from, or fetch more history if the clone is shallow", evidence.ErrNoMatch, after.text)
	}
	before = diffSide{text: "@" + evidence.Short(base[0].Commit), whole: true}
	before.runs, err = readSides(d.earlier, base...)
	return before, after, err
}

// ancestorRuns returns the clean runs on B's ancestors, the nearest commit
// first. With a revision, it keeps to the ancestors that B shares with it. A
// commit is the base of its own dirty runs, and never of its clean ones.
func (d *differ) ancestorRuns(ctx context.Context, b diffSide, rev string) ([]*evidence.OutlinedRun, error) {
	head := d.RevParse("HEAD")
	commit := b.commit(head)
	if commit == nil {
		return nil, errors.New("--base needs to know the commit of " + b.text + ", which has none here: name both sides")
	}
	tips := []string{commit.ID}
	if rev != "" {
		id, err := evidence.ResolveRev(d.earlier, rev, d.RevParse)
		if err != nil {
			return nil, err
		}
		tips = append(tips, id)
	}
	graph, err := gitGraph(ctx, d.Project, tips...)
	if err != nil {
		return nil, err
	}
	graph[commit.ID] = cmp.Or(graph[commit.ID], commit)
	summaries, err := d.earlier.Find(evidence.Query{})
	if err != nil {
		return nil, err
	}
	if !isWhole(graph) {
		for _, s := range summaries {
			if err := addRecorded(graph, d.earlier, s); err != nil {
				return nil, err
			}
		}
	}
	ours, theirs := reachable(graph, tips[0]), reachable(graph, tips[len(tips)-1])
	var runs []evidence.OutlinedRun
	for _, s := range summaries {
		if !s.Dirty && ours[s.Commit] && theirs[s.Commit] && (s.Commit != commit.ID || b.buildsOn(s, head)) {
			runs = append(runs, evidence.OutlinedRun{Summary: s})
		}
	}
	return compare.NewTimeline(runs, graph, commit.ID).Runs(), nil
}

// buildsOn reports whether a clean run on the side's own commit can be its base. The
// side must be dirty there. Fixtures are dirty one by one, and while that commit is
// checked out, one that is clean is still compared with an ancestor.
func (s diffSide) buildsOn(base evidence.Summary, head string) bool {
	isDirty := func(r compare.Side) bool { return r.Summary.Commit == base.Commit && r.Summary.Dirty }
	isCleanTwin := func(r compare.Side) bool { return r.Summary.SeriesHash == base.SeriesHash && !r.Summary.Dirty }
	return slices.ContainsFunc(s.runs, isDirty) && (base.Commit != head || !slices.ContainsFunc(s.runs, isCleanTwin))
}

// commit returns the commit of a side's runs. A variant with a `rev` can bring in
// an older one, so it is head if any run has that, and else the latest.
func (s diffSide) commit(head string) *evidence.Commit {
	var latest *evidence.Commit
	for _, r := range s.runs {
		switch {
		case r.Run == nil || r.Run.Commit == nil:
		case r.Run.Commit.ID == head:
			return r.Run.Commit
		case latest == nil || r.Run.Commit.Time.After(latest.Time):
			latest = r.Run.Commit
		}
	}
	return latest
}

// reachable returns tip and those that the graph proves to be its ancestors.
func reachable(graph compare.Graph, tip string) map[string]bool {
	reached := map[string]bool{}
	for next := []string{tip}; len(next) > 0; next = next[1:] {
		if c := graph[next[0]]; c != nil && !reached[next[0]] {
			next = append(next, c.Parents...)
		}
		reached[next[0]] = true
	}
	return reached
}

// nearest returns the nearest run of each of B's series, and the runs that are
// due at the nearest recorded commit or at any from which one of those is taken.
// So a bisect, which records one series on commits between, hides no missing suite.
func nearest(older []*evidence.OutlinedRun, b diffSide, due func(evidence.Summary) bool) []evidence.Summary {
	if len(older) == 0 {
		return nil
	}
	bases, found := map[string]bool{older[0].Commit: true}, map[string]bool{}
	for _, r := range older {
		if b.has(r.Summary) && !found[r.SeriesHash] {
			bases[r.Commit], found[r.SeriesHash] = true, true
		}
	}
	var runs []evidence.Summary
	for _, r := range older {
		if b.has(r.Summary) || due(r.Summary) && bases[r.Commit] {
			runs = append(runs, r.Summary)
		}
	}
	return newestOfEach(runs)
}

// newestOfEach keeps the first run of each series.
func newestOfEach(runs []evidence.Summary) []evidence.Summary {
	seen := map[string]bool{}
	return slices.DeleteFunc(runs, func(s evidence.Summary) bool {
		repeated := seen[s.SeriesHash]
		seen[s.SeriesHash] = true
		return repeated
	})
}
