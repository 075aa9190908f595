package replay

import (
	"context"
	"errors"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// fixtureProof is the job of each pairing of a proof that was made with a fixture.
type fixtureProof struct {
	project  *project.Project
	sandbox  sandbox.Kind
	header   *evidence.Proof
	recorded proof.Runs
	jobs     [evidence.Pairings]*runner.Job
}

// fixturePairings takes two fixtures and two sides' code from the record and crosses
// them itself, so that no pairing can have files of its own.
func fixturePairings(p *project.Project, src evidence.Source, header *evidence.Run, runs proof.Runs, opts Options, host project.Host) (pairings, error) {
	f := &fixtureProof{sandbox: opts.Sandbox, header: header.Proof, recorded: runs}
	last := runs.Newest(evidence.NewOnNew).Run
	onOldCode := *last
	onOldCode.Code = runs.Newest(evidence.NewOnOld).Code
	var errNew, errOld error
	f.jobs[evidence.NewOnNew], errNew = recordedJob(src, last)
	if errNew == nil {
		f.jobs[evidence.NewOnOld], errOld = recordedJob(src, &onOldCode)
	}
	if err := errors.Join(errNew, errOld); err != nil {
		return nil, cannotReplay(header, err)
	}
	if old := runs.Newest(evidence.OldOnOld); old != nil {
		job, err := recordedJob(src, old.Run)
		if err != nil {
			return nil, cannotReplay(header, err)
		}
		f.jobs[evidence.OldOnOld] = &runner.Job{Fixture: job.Fixture, Variant: job.Variant, Code: f.jobs[evidence.NewOnOld].Code}
		f.jobs[evidence.OldOnNew] = &runner.Job{Fixture: job.Fixture, Variant: job.Variant, Code: f.jobs[evidence.NewOnNew].Code}
	}
	var err error
	f.project, err = fixtureProject(p, opts, host)
	return f, err
}

func (f *fixtureProof) run(ctx context.Context, pairing evidence.Pairing) (*evidence.Run, []*evidence.Assertion, error) {
	out, err := runForeign(ctx, f.project, f.jobs[pairing], f.sandbox)
	if err != nil {
		return nil, nil, err
	}
	for _, a := range out.Assertions {
		a.Name, _ = f.project.Redactor.Text(a.Name)
	}
	return &evidence.Run{Source: f.recorded.Newest(pairing).Source, Environment: record.WithAsrun(out.Environment)}, out.Assertions, nil
}

func (f *fixtureProof) describe(context.Context, proof.Runs) (*evidence.Proof, error) {
	return f.header, nil
}
