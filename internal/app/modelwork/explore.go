// Package modelwork is the work that a model drives: explore, repro and confirm.
package modelwork

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/agent/explore"
	"github.com/asrun-dev/asrun/internal/agent/proxy"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/runner"
)

// exploreSuite is what jobs are filed under, with the charter as the variant and the model as the label.
const exploreSuite = "explore"

// Explored is the recorded run of a job.
type Explored struct {
	keys.Recorded
	Model    evidence.Model            `json:"model"`
	Calls    int                       `json:"calls"`
	Findings []evidence.TrackedFinding `json:"findings"`
	Problems []string                  `json:"problems,omitempty"`
}

// An exploration is a bug bash under way.
type exploration struct {
	*BugBash
	journal *journal
	each    func(Explored)

	mu sync.Mutex
	// probe holds the calls that belong to no job, until the first run takes them.
	probe []evidence.Call
	runs  []Explored
}

// Run runs the jobs, and records each however it ends. each, if set, is given
// one run at a time, as soon as it is on disk. The runs stand even with an error.
func (b *BugBash) Run(ctx context.Context, each func(Explored)) (_ []Explored, err error) {
	p, x := b.project, &exploration{BugBash: b, each: each}
	if err := checkKeys(ctx, p, b.bash.Models()...); err != nil {
		return nil, err
	}
	if err := checkBudget(b.opts.Budget, b.Estimate, "do less with --only, --models, --parallel or --max-steps"); err != nil {
		return nil, err
	}
	if x.journal, err = openJournal(p); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, x.journal.close(p.Host)) }()
	b.bash.Budget, b.bash.Journal = proxy.NewBudget(b.opts.Budget), x.journal
	if b.opts.AppMode == config.AppAuto {
		if x.probe, err = b.bash.ProbeApp(ctx); err != nil {
			return nil, err
		}
		if b.bash.App.Mock {
			p.Warnf("%s is busy, so the app's model is a mock", b.bash.App.Model)
		}
	}
	for _, m := range b.bash.Models() {
		warnOfStandIn(p.Host, m)
	}
	err = x.runJobs(ctx)
	return x.runs, fault.Unfinished.Mark(err)
}

func (x *exploration) runJobs(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(x.opts.Parallel)
	for _, job := range x.bash.Jobs {
		group.Go(func() error {
			if ctx.Err() != nil || x.bash.Budget.Halted() != nil {
				return ctx.Err()
			}
			out, err := x.bash.Run(ctx, job)
			if out == nil {
				return err
			}
			// What a job spent is signed even after Ctrl-C.
			if recordErr := x.record(context.WithoutCancel(ctx), job, out); recordErr != nil {
				x.bash.Budget.Halt(recordErr)
			}
			return err
		})
	}
	err := group.Wait()
	if cause := x.bash.Budget.Halted(); cause != nil {
		return errors.Join(err, fmt.Errorf("the bug bash was halted: %w", cause))
	}
	if i := slices.IndexFunc(x.runs, func(r Explored) bool { return r.Verdict == evidence.VerdictError }); err == nil && i >= 0 {
		err = fmt.Errorf("not every job ran to its end: `asrun show %s` has the output of one", evidence.Short(x.runs[i].ID))
	}
	return err
}

func (x *exploration) record(ctx context.Context, job explore.Job, out *explore.Outcome) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.frozen.Recheck(ctx, nil); err != nil {
		return err
	}
	calls := slices.Concat(x.probe, out.Calls)
	run := Explored{Calls: len(calls), Findings: []evidence.TrackedFinding{}}
	recorded, err := record.Record(ctx, x.project, record.Recording{
		Origin: evidence.OriginObserved, Private: x.opts.Private, Source: x.frozen.Source,
		Series: evidence.Series{Suite: exploreSuite, Variant: job.Charter.Slug, Label: job.Model.String()},
		Fill: func(d *evidence.Draft) error {
			if err := markModel(d, job.Model, calls); err != nil {
				return err
			}
			err := errors.Join(x.fillJob(d, job, out), x.fillProcess(d, out))
			run.Model, run.Problems = *d.Run.Model, d.Run.Problems
			return err
		},
	})
	if err != nil {
		return err
	}
	x.journal.signed(calls)
	run.Recorded, x.probe = recorded[0], nil
	for i, f := range out.Findings {
		run.Findings = append(run.Findings, f.Unconfirmed(evidence.FindingID{Run: run.ID, Number: i + 1}))
	}
	x.runs = append(x.runs, run)
	if x.each != nil {
		x.each(run)
	}
	return nil
}

// fillJob adds what the job was asked and what it says. It redacts out's findings in place.
func (x *exploration) fillJob(d *evidence.Draft, job explore.Job, out *explore.Outcome) (err error) {
	redact := func(texts ...*string) {
		for _, text := range texts {
			var n int
			*text, n = x.project.Redactor.Text(*text)
			d.Run.Redactions += n
		}
	}
	header := &evidence.Job{Bash: x.journal.id, Budget: x.opts.Budget, Charter: job.Charter, MaxSteps: x.opts.MaxSteps, Effort: x.opts.Effort}
	redact(&header.Charter.Goal, &header.Charter.Manner)
	if app := x.bash.App; app.Model != nil {
		m := app.Model
		header.App = &evidence.AppModel{Provider: m.Provider, Name: m.Name, Mock: app.Mock, StandIn: app.Mock || m.StandIn(), Price: m.Price}
	}
	for i := range out.Findings {
		f := &out.Findings[i]
		redact(&f.Title, &f.Expected, &f.Actual)
		for _, list := range [][]string{f.Steps, f.Attachments} {
			for j := range list {
				redact(&list[j])
			}
		}
	}
	for _, f := range out.Files {
		record.Attach(x.project, d, f.Path, f.Data)
	}
	d.Run.Model.Job = header
	header.Findings, err = evidence.KeepLines(d, out.Findings)
	return err
}

// fillProcess adds where and how the explorer ran.
func (x *exploration) fillProcess(d *evidence.Draft, out *explore.Outcome) error {
	p, run := x.project, &d.Run
	run.Command, run.StartedAt = x.bash.Command, out.Started.UTC().Format(time.RFC3339)
	run.Environment = record.WithAsrun(runner.Environment(out.Guarantees, ""))
	run.Environment.Sandbox.Env, run.Environment.Sandbox.Read = x.variables, p.Config.Explore.Read
	for _, problem := range out.Problems {
		d.Problem(problem)
	}
	if out.Result == nil {
		return nil
	}
	run.DurationMs = new(float64(out.Result.Duration.Milliseconds()))
	if out.Result.ExitCode >= 0 {
		run.ExitCode = &out.Result.ExitCode
	}
	return ingest.AddOutput(d, runner.Output(*out.Result), record.ReadOptions(p, evidence.OriginObserved))
}
