package changes

import (
	"context"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// Flakiness is the tests that disagree with themselves, and what that rests on.
type Flakiness struct {
	Tests []FlakyTest `json:"tests"`
	Runs  int         `json:"runs"`
	// Unplaced counts the runs that have no clean commit. Only their retries count.
	Unplaced int `json:"unplaced"`
}

// A FlakyTest is a flake with its name.
type FlakyTest struct {
	TestName
	compare.Flake
	// ExitCodeOnly says that the run in which it last flaked has no report.
	ExitCodeOnly bool `json:"exitCodeOnly,omitzero"`
}

// Flaky looks through the series that SUITE[/VARIANT][:LABEL] matches, or all for "".
func Flaky(ctx context.Context, p *project.Project, suite string) (*Flakiness, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	runs, err := outlinesOf(view, suite)
	if err != nil {
		return nil, err
	}
	found, byExitCode := new(Flakiness), map[string]bool{}
	for _, r := range runs {
		byExitCode[r.ID] = r.ExitCodeOnly
		if r.HasContent() {
			found.Runs++
			if r.Commit == "" || r.Dirty || r.Overlay && r.Origin != evidence.OriginJudged {
				found.Unplaced++
			}
		}
	}
	flakes, err := flakesOf(view, runs)
	if err != nil {
		return nil, err
	}
	names := testNames{}
	for _, f := range flakes {
		if _, named := names[f.Key]; !named {
			if err := names.read(view, f.Run); err != nil {
				return nil, err
			}
		}
		found.Tests = append(found.Tests, FlakyTest{names[f.Key], f, byExitCode[f.Run]})
	}
	return found, nil
}

// noteFlakes marks the regressions and fixes of tests that disagree with
// themselves on either of the two commits. They keep their kind.
func noteFlakes(v *project.View, diff *compare.Diff) error {
	if diff.Count(compare.Regressed, compare.Fixed) == 0 {
		return nil
	}
	flaky := map[evidence.Series]map[evidence.Key]bool{}
	for _, pair := range diff.Pairs {
		if pair.After == nil {
			continue
		}
		keys := map[evidence.Key]bool{}
		flaky[pair.After.Series()] = keys
		for _, s := range []*evidence.Summary{pair.Before, pair.After} {
			if s == nil || s.Commit == "" {
				continue
			}
			runs, err := v.Outlines(evidence.Query{SeriesHashes: []string{s.SeriesHash}, CommitPrefix: s.Commit})
			if err != nil {
				return err
			}
			if err := addFlaky(keys, v, runs, s.ID); err != nil {
				return err
			}
		}
	}
	for i, c := range diff.Changes {
		if c.Kind != compare.Regressed && c.Kind != compare.Fixed {
			continue
		}
		if flaky[c.Series][c.After.Key()] || c.Before != nil && flaky[c.Series][c.Before.Key()] {
			diff.Changes[i].Detail = strings.TrimPrefix(c.Detail+"; it is flaky on one of these commits", "; ")
		}
	}
	return nil
}

// addFlaky adds the keys that the tests which flake among runs have in the run with an id.
func addFlaky(keys map[evidence.Key]bool, src evidence.Source, runs []evidence.OutlinedRun, id string) error {
	linked, err := linkSeries(src, runs)
	for _, series := range linked {
		for _, f := range compare.Flaky(series.runs) {
			keys[series.Own(id, f.Key)] = true
		}
	}
	return err
}
