package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// isProof holds the ids that were found, and whether each is a proof's.
	isProof map[string]bool
}

func resolveNote(n *note.Note, opts Options, found *faults) *Resolution {
	r := resolver{opts, n, found, Resolution{Runs: map[string][]string{}, Suites: map[string][]string{}, Revs: map[string]string{}}, map[string]bool{}}
	for _, name := range n.Selectors() {
		r.resolve(r.out.Runs, name, r.selectRuns)
	}
	for _, e := range n.Evidence {
		if e.Suite.Text != "" {
			r.resolve(r.out.Suites, e.Suite, r.selectSuite)
		}
		r.requireOne(e.Compare)
		r.requireProof(e.Proof)
		r.refuseProofs(e.Compare, "`compare` takes two runs: show it with `proof: ID`")
	}
	for _, rev := range n.Revs {
		if _, err := r.rev(rev.Text); err != nil {
			found.add(n.Errorf(rev.Line, "the link to commit:%s: %v", rev.Text, err))
		}
	}
	shown := r.out.Shown(n)
	for _, claim := range n.Claims {
		r.requireOne(claim.Selectors())
		r.requireProof(claim.Proved)
		if claim.Proved.Text == "" {
			r.refuseProofs(claim.Selectors(), "this claim is about a run: claim it with `proved: ID`, or name one of its runs")
		}
		for _, name := range claim.Selectors() {
			if ids := r.out.Runs[name.Text]; len(ids) == 1 && !slices.Contains(shown, ids[0]) {
				found.add(n.Errorf(name.Line, "the claim names %s, which this note does not show: add it to an evidence block", name.Text))
			}
		}
	}
	return &r.out
}

func (r *resolver) resolve(into map[string][]string, name note.Name, find func(text string) ([]evidence.Summary, error)) {
	if _, done := into[name.Text]; done {
		return
	}
	into[name.Text] = nil
	runs, err := find(name.Text)
	if err != nil {
		r.found.add(r.note.Errorf(name.Line, "%v", err))
		return
	}
	for _, run := range runs {
		into[name.Text], r.isProof[run.ID] = append(into[name.Text], run.ID), run.Proof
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

// requireProof lets an empty name pass.
func (r *resolver) requireProof(name note.Name) {
	ids := r.out.Runs[name.Text]
	if len(ids) > 0 && (len(ids) > 1 || !r.isProof[ids[0]] || !strings.HasPrefix(ids[0], strings.ToLower(name.Text))) {
		r.found.add(r.note.Errorf(name.Line, "%s is not the id of a proof: give the one that `asrun prove` printed", name.Text))
	}
}

// refuseProofs keeps a proof's record, whose verdict is only its signer's word, from being taken for a run.
func (r *resolver) refuseProofs(names []note.Name, instead string) {
	for _, name := range names {
		if slices.ContainsFunc(r.out.Runs[name.Text], func(id string) bool { return r.isProof[id] }) {
			r.found.add(r.note.Errorf(name.Line, "%s is a proof, and %s", name.Text, instead))
		}
	}
}

// selectRuns resolves a RUN selector, or the NAME@ID that pinning leaves in a claim.
func (r *resolver) selectRuns(text string) ([]evidence.Summary, error) {
	sel := selector.Parse(text)
	if !sel.AnySeries() && evidence.IsDigest(sel.Rev) {
		hashes, errNames := evidence.MatchingSeries(r.Catalog, sel.Name)
		runs, errRuns := r.Catalog.Find(evidence.Query{IDPrefix: sel.Rev, SeriesHashes: hashes})
		if err := cmp.Or(errNames, errRuns); err != nil || len(runs) > 0 {
			return runs, err
		}
	}
	runs, err := evidence.Select(r.Catalog, text, r.RevParse)
	if sel.HasRev && err == nil {
		_, err = r.rev(sel.Rev)
	}
	return runs, err
}

// coveredName returns the SUITE[/VARIANT][:LABEL] that a claim's selector
// speaks for beside the series of its run, or "" if it speaks for no other.
func coveredName(text, id string, series evidence.Series) string {
	switch sel := selector.Parse(text); {
	case sel.AnySeries():
		return evidence.Series{Suite: series.Suite, Variant: series.Variant}.String()
	case sel.HasLabel && sel.Label == "", selector.IsIDPrefix(strings.ToLower(text)) && strings.HasPrefix(id, strings.ToLower(text)):
		return ""
	default:
		return evidence.Series{Suite: sel.Suite, Variant: sel.Variant, Label: sel.Label}.String()
	}
}

// pinnedSource returns a note's source with ids for its names. A claim whose
// name covers more than one series keeps it, as NAME@ID, so that pinning cannot
// narrow "it passed" to the leg that did.
func pinnedSource(n Published, c evidence.Catalog) ([]byte, error) {
	inClaims := map[string]string{}
	for _, claim := range n.Claims {
		for _, name := range claim.Selectors() {
			run, err := n.summary(c, name)
			if err != nil {
				return nil, err
			}
			covered := coveredName(name.Text, run.ID, run.Series())
			if covered == "" || run.Suite == "" {
				continue
			}
			hashes, err := evidence.MatchingSeries(c, covered)
			if err != nil {
				return nil, err
			}
			if kept := covered + "@" + run.ID; len(hashes) > 1 || name.Text == kept {
				inClaims[name.Text] = string(evidence.StringValue(kept))
			}
		}
	}
	return n.Pinned(n.Runs, n.Suites, inClaims)
}

// summary returns the one run that a name stands for, or a zero Summary if there is none.
func (r *Resolution) summary(c evidence.Catalog, name note.Name) (evidence.Summary, error) {
	if len(r.Runs[name.Text]) != 1 {
		return evidence.Summary{}, nil
	}
	runs, err := c.Find(evidence.Query{IDPrefix: r.Runs[name.Text][0]})
	if len(runs) == 0 {
		return evidence.Summary{}, err
	}
	return runs[0], err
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
