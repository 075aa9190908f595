package project

import (
	"context"

	"github.com/asrun-dev/asrun/evidence/compare"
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
}

// Flaky looks through the series that SUITE[/VARIANT][:LABEL] matches, or all for "".
func (p *Project) Flaky(ctx context.Context, suite string) (*Flakiness, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	runs, err := view.outlinesOf(suite)
	if err != nil {
		return nil, err
	}
	found := new(Flakiness)
	for _, r := range runs {
		if r.HasContent() {
			found.Runs++
			if r.Commit == "" || r.Dirty {
				found.Unplaced++
			}
		}
	}
	names := testNames{}
	for _, f := range compare.Flaky(runs) {
		if _, named := names[f.Key]; !named {
			if err := names.read(view, f.Run); err != nil {
				return nil, err
			}
		}
		found.Tests = append(found.Tests, FlakyTest{names[f.Key], f})
	}
	return found, nil
}
