package notes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/notes/note"
	"github.com/asrun-dev/asrun/internal/selector"
)

// A resolver looks up the names of one note. Publishing and checking use the
// same one, the first with the ledger and the second with the archive.
type resolver struct {
	Options
	note  *note.Note
	found *faults
	out   Resolution
}

func resolveNote(n *note.Note, opts Options, found *faults) *Resolution {
	r := resolver{opts, n, found, Resolution{Runs: map[string][]string{}, Suites: map[string][]string{}, Revs: map[string]string{}}}
	for _, name := range n.Selectors() {
		r.resolve(r.out.Runs, name, func() ([]evidence.Summary, error) { return evidence.Select(r.Catalog, name.Text, r.RevParse) })
	}
	for _, e := range n.Evidence {
		if e.Suite.Text != "" {
			r.resolve(r.out.Suites, e.Suite, func() ([]evidence.Summary, error) { return r.selectSuite(e.Suite.Text) })
		}
		r.requireOne(e.Compare)
	}
	for _, rev := range n.Revs {
		if _, err := r.rev(rev.Text); err != nil {
			found.add(n.Errorf(rev.Line, "the link to commit:%s: %v", rev.Text, err))
		}
	}
	shown := r.out.Shown(n)
	for _, claim := range n.Claims {
		r.requireOne(claim.Selectors())
		for _, name := range claim.Selectors() {
			if ids := r.out.Runs[name.Text]; len(ids) == 1 && !slices.Contains(shown, ids[0]) {
				found.add(n.Errorf(name.Line, "the claim names %s, which this note does not show: add it to an evidence block", name.Text))
			}
		}
	}
	return &r.out
}

func (r *resolver) resolve(into map[string][]string, name note.Name, find func() ([]evidence.Summary, error)) {
	if _, done := into[name.Text]; done {
		return
	}
	into[name.Text] = nil
	runs, err := find()
	if sel := selector.Parse(name.Text); sel.HasRev && err == nil {
		_, err = r.rev(sel.Rev)
	}
	if err != nil {
		r.found.add(r.note.Errorf(name.Line, "%v", err))
		return
	}
	for _, run := range runs {
		into[name.Text] = append(into[name.Text], run.ID)
		if err := r.showable(run); err != nil {
			r.found.add(&RefutedError{r.note.File(), name.Line, fmt.Sprintf(
				"%s is run %s, which the site cannot show (%v); a note never falls back to an older run, so name one by its id",
				name.Text, evidence.Short(run.ID), err)})
		}
	}
}

func (r *resolver) showable(run evidence.Summary) error {
	switch {
	case run.Pruned:
		return evidence.ErrPruned
	case run.Withheld:
		return evidence.ErrWithheld
	case r.Publishable != nil:
		return r.Publishable(run)
	}
	return nil
}

func (r *resolver) rev(rev string) (string, error) {
	id, err := evidence.ResolveRev(r.Catalog, rev, r.RevParse)
	r.out.Revs[rev] = id
	return id, err
}

func (r *resolver) requireOne(names []note.Name) {
	for _, name := range names {
		if n := len(r.out.Runs[name.Text]); n > 1 {
			r.found.add(r.note.Errorf(name.Line, "%s stands for %d runs, and one is needed here: put SUITE/VARIANT before the @", name.Text, n))
		}
	}
}

// selectSuite returns the newest run of each series of SUITE[@REV], in the
// order in which the series first ran.
func (r *resolver) selectSuite(text string) ([]evidence.Summary, error) {
	sel := selector.Parse(text)
	suite := sel.Name
	known, err := r.Catalog.Series()
	q := evidence.Query{SeriesHashes: []string{evidence.Series{Suite: suite}.Hash()}}
	for _, s := range known {
		if s.Suite == suite {
			q.SeriesHashes = append(q.SeriesHashes, s.Hash())
		}
	}
	if sel.HasRev && err == nil {
		q.CommitPrefix, err = r.rev(sel.Rev)
	}
	if err != nil {
		return nil, err
	}
	named, errNamed := r.Catalog.Find(q)
	// A series of which only receipts are known belongs to the suite all the same.
	unnamed, errUnnamed := r.Catalog.Find(evidence.Query{Group: q.SeriesHashes[0], CommitPrefix: q.CommitPrefix})
	all := slices.Concat(named, unnamed)
	if err := cmp.Or(errNamed, errUnnamed); err != nil || len(all) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%w the suite %q: `asrun log` lists the runs", evidence.ErrNoMatch, text))
	}
	slices.SortFunc(all, func(a, b evidence.Summary) int { return cmp.Compare(a.Index, b.Index) })
	var newest []evidence.Summary
	for _, run := range all {
		if i := slices.IndexFunc(newest, func(s evidence.Summary) bool { return s.SeriesHash == run.SeriesHash }); i >= 0 {
			newest[i] = run
		} else {
			newest = append(newest, run)
		}
	}
	return newest, nil
}
