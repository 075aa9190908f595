package modelwork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Findings returns every finding in the ledger with its state, the newest first.
func Findings(ctx context.Context, p *project.Project) ([]evidence.TrackedFinding, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	runs, err := view.Find(evidence.Query{})
	if err != nil {
		return nil, err
	}
	return evidence.TrackFindings(view, runs)
}

// Finding returns the finding with an id such as 3f9a1c2b7d10-1. The run's part may be shorter.
func Finding(ctx context.Context, p *project.Project, id string) (evidence.TrackedFinding, error) {
	found, err := Findings(ctx, p)
	if err != nil {
		return evidence.TrackedFinding{}, err
	}
	prefix, number, _ := strings.Cut(strings.ToLower(id), "-")
	found = slices.DeleteFunc(found, func(f evidence.TrackedFinding) bool {
		return prefix == "" || !strings.HasPrefix(f.Run, prefix) || strconv.Itoa(f.Number) != number
	})
	switch len(found) {
	case 0:
		return evidence.TrackedFinding{}, fmt.Errorf("there is no finding %q: `asrun findings` lists them, with ids such as 3f9a1c2b7d10-1", id)
	case 1:
		return found[0], nil
	}
	return evidence.TrackedFinding{}, fmt.Errorf("%q could be %s or %s: give more digits", id, found[0].ID, found[1].ID)
}

// ConfirmOptions say which variant should fail, and how.
type ConfirmOptions struct {
	// Variant may be "" where only one could be meant.
	Variant string
	// Assertion, Error and Actual, if any is set, replace the variant's `because`. Actual is JSON.
	Assertion, Error, Actual string
	Sandbox                  sandbox.Kind
	Label                    string
	Private                  bool
}

// Confirmation is what came of an attempt to confirm a finding.
type Confirmation struct {
	// Finding has its state after the run.
	Finding evidence.TrackedFinding `json:"finding"`
	Run     execute.Judged          `json:"run"`
}

// Confirmed reports whether the variant failed for the stated reason.
func (c *Confirmation) Confirmed() bool { return c.Run.Expect.Met }

// Confirm runs a variant that should fail for a stated reason, and records the
// run however it ends. It confirms the finding only if Run.Expect is met.
func Confirm(ctx context.Context, p *project.Project, id, fixture string, opts ConfirmOptions) (*Confirmation, error) {
	finding, err := Finding(ctx, p, id)
	if err != nil {
		return nil, err
	}
	fixtures, err := execute.Fixtures(p, []string{fixture})
	if err != nil {
		return nil, err
	}
	if len(fixtures) > 1 {
		return nil, fmt.Errorf("%s holds %d fixtures: name one", fixture, len(fixtures))
	}
	variant, err := failingVariant(fixtures[0], opts)
	if err != nil {
		return nil, err
	}
	written, _ := fixtures[0].Variant(variant.Name) // variant is a copy of it
	overridden := written.Expect != variant.Expect
	fixtures[0].Variants = []runner.Variant{variant}
	runOpts := execute.RunOptions{Sandbox: opts.Sandbox, Label: opts.Label, Private: opts.Private, Fill: func(d *evidence.Draft) error {
		d.Run.Expect.Overridden = overridden
		if d.Run.Expect.Met {
			d.Run.Confirms = &finding.FindingID
		}
		return nil
	}}
	tasks, err := execute.Tasks(ctx, p, fixtures, runOpts)
	if err != nil {
		return nil, err
	}
	r, err := execute.ReadyRunner(ctx, p, fixtures, runOpts)
	if err != nil {
		return nil, err
	}
	c := new(Confirmation)
	if c.Run, err = execute.RunTask(ctx, p, r, tasks[0], runOpts); err != nil {
		return nil, err
	}
	c.Finding, err = Finding(ctx, p, fmt.Sprintf("%s-%d", finding.Run, finding.Number))
	return c, fault.Unfinished.Mark(err)
}

// failingVariant returns the variant to run, set to fail for the stated reason.
func failingVariant(f *runner.Fixture, opts ConfirmOptions) (v runner.Variant, err error) {
	candidates := slices.DeleteFunc(slices.Clone(f.Variants), func(v runner.Variant) bool {
		if opts.Variant != "" {
			return v.Name != opts.Variant
		}
		return len(f.Variants) > 1 && v.Because == nil
	})
	if len(candidates) != 1 {
		var names []string
		for _, v := range f.Variants {
			names = append(names, v.Name)
		}
		return v, fmt.Errorf("%s: say which variant has the bug, with --variant and one of %s", f.Path, strings.Join(names, ", "))
	}
	v = candidates[0]
	if opts.Assertion != "" && !slices.Contains(f.Names(), opts.Assertion) {
		return v, fmt.Errorf("%s has no assertion %q; %.300s", f.Path, opts.Assertion, yamlfile.Suggest(opts.Assertion, f.Names()))
	}
	if cmp.Or(opts.Assertion, opts.Error, opts.Actual) != "" {
		v.Because = &runner.Because{Assertion: opts.Assertion, Error: opts.Error}
	}
	if opts.Actual != "" {
		if v.Because.Actual, err = evidence.ParseValue([]byte(opts.Actual)); err != nil {
			return v, errors.New(`--actual is not JSON: write a text with its quotes, as in --actual '"text"'`)
		}
	}
	// Any bug would fail the assertion, so the reason must name an error, a value, a timeout or a kill.
	if b := v.Because; b == nil || b.Error == "" && !b.Actual.Present() && b.Reason != evidence.ReasonTimeout && b.Reason != evidence.ReasonKilled {
		return v, fmt.Errorf("%s:%d: say how %s should fail: pass --error TEXT or --actual JSON, or put one of them in its `because`", f.Path, v.Line, v.Name)
	}
	v.Expect, v.Because.Loaded = evidence.VerdictFailed, true
	return v, nil
}
