package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// A LogFilter says which runs are wanted. A field that is zero takes any.
type LogFilter struct {
	// Suite is SUITE[/VARIANT][:LABEL], and Commit a revision.
	Suite, Label, Commit, Branch string
	Verdict                      evidence.Verdict
	Origin                       evidence.Origin
	// Within is the greatest age.
	Within time.Duration
}

// Log returns the runs that match, newest first: at most so many, or all for 0.
func (p *Project) Log(ctx context.Context, f LogFilter, most int) ([]evidence.Summary, error) {
	if err := cmp.Or(
		oneOf("verdict", string(f.Verdict), "passed", "failed", "error", "unverified"),
		oneOf("origin", string(f.Origin), "judged", "observed", "imported"),
	); err != nil {
		return nil, err
	}
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	if f == (LogFilter{}) {
		return view.Find(evidence.Query{Limit: most, Proofs: true})
	}
	query := evidence.Query{Proofs: true}
	if f.Suite != "" {
		query.SeriesHashes, err = evidence.MatchingSeries(view, f.Suite)
	}
	if err == nil && f.Commit != "" {
		f.Commit, err = evidence.ResolveRev(view, f.Commit, p.RevParse)
	}
	if err != nil {
		return nil, err
	}
	runs, err := view.Find(query)
	now := p.Now()
	runs = slices.DeleteFunc(runs, func(s evidence.Summary) bool {
		return differs(f.Label, s.Label) || differs(f.Commit, s.Commit) || differs(f.Branch, s.Branch) || differs(f.Verdict, s.Verdict) ||
			differs(f.Origin, s.Origin) || f.Within > 0 && now.Sub(s.RecordedAt) > f.Within
	})
	return runs[:min(len(runs), cmp.Or(most, len(runs)))], err
}

func differs[T ~string](wanted, got T) bool { return wanted != "" && wanted != got }

func oneOf(what, word string, known ...string) error {
	if word == "" || slices.Contains(known, word) {
		return nil
	}
	return fmt.Errorf("there is no %s %q; %s", what, word, yamlfile.Suggest(word, known))
}
