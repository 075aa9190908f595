// Package replay runs a recorded run again, and compares the results.
package replay

import (
	"context"
	"fmt"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// Options are the replayer's own. Nothing in the evidence changes them.
type Options struct {
	// From is a site's folder or address or an export, or "" for the ledger.
	From string
	// Keys name the files of the keys to trust, in place of the project's signers.
	Keys    []string
	Sandbox sandbox.Kind
}

// Replayed compares a recorded run with what its code does now.
type Replayed struct {
	// Same means that every assertion had the same result.
	Same bool             `json:"same"`
	Run  evidence.Summary `json:"run"`
	// Verdict and Counts are the replay's.
	Verdict    evidence.Verdict `json:"verdict"`
	Counts     evidence.Counts  `json:"counts"`
	Assertions []Assertion      `json:"assertions"`
	// Environment lists what was different about where the two took place.
	Environment []Difference `json:"environment"`
}

// Run verifies a judged run and runs its recorded code against its recorded
// fixture. It records nothing and needs no private key. p may be nil.
func Run(ctx context.Context, p *project.Project, selector string, opts Options, host project.Host) (*Replayed, error) {
	if p == nil && opts.From == "" {
		return nil, fmt.Errorf("%w here, and so no ledger: name a site or an export with --from", project.ErrNoProject)
	}
	trusted, err := verify.TrustedKeys(p, opts.Keys)
	if err != nil {
		return nil, err
	}
	src, err := verify.Open(ctx, p, opts.From, verify.Checks{Trusted: trusted})
	if err != nil {
		return nil, err
	}
	defer src.Close()
	summary, err := evidence.SelectOne(src, selector, p.RevParse)
	if err != nil {
		return nil, err
	}
	run, err := src.Recounted(summary.ID)
	if err != nil {
		return nil, err
	}
	job, err := recordedJob(src, run)
	if err != nil {
		return nil, fmt.Errorf("run %s cannot be replayed: %w", evidence.Short(run.ID), err)
	}
	recorded, err := evidence.Collect(evidence.Assertions(src, run))
	if err != nil {
		return nil, verify.RefutedUnlessInconclusive(err)
	}
	if p == nil {
		if p, err = project.Default(host); err != nil {
			return nil, err
		}
	}
	out, err := runForeign(ctx, p, job, opts.Sandbox)
	if err != nil {
		return nil, err
	}
	return compareReplay(run.Summary(summary.Index), run.Environment, recorded, out, p.Redactor), nil
}
