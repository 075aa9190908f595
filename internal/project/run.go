package project

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"runtime"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// RunOptions say which variants are run, and how.
type RunOptions struct {
	// Variants, if any, are the names of the only ones to run.
	Variants []string
	Shard    Shard
	// At is the revision to take the code from, in place of the working tree.
	// A variant's own `rev` comes first.
	At      string
	Sandbox sandbox.Kind
	// Parallel is how many assertions run at once; zero means one for each processor.
	Parallel int
	// Repeat is how many runs each variant gets; zero means one.
	Repeat  int
	Label   string
	Private bool
	// Fill, if set, adds to each draft before it is sealed.
	Fill func(*evidence.Draft) error
	// Each, if set, is given each run as soon as it is on disk.
	Each func(Judged)
}

// Judged is the recorded run of a variant.
type Judged struct {
	Recorded
	// Expect says whether the variant did what its fixture expects of it.
	Expect evidence.Expect `json:"expect"`
	// Assertions are as they were seen, before redaction.
	Assertions []*evidence.Assertion `json:"-"`
}

// A task is a job and the commit that its code belongs to, if any.
type task struct {
	job    *runner.Job
	commit *evidence.Commit
}

// Run runs fixtures, which are named as for [Project.Fixtures], and records a run
// for each variant. It checks every fixture, the key and the sandbox first. After
// an error it still returns the runs that it had recorded.
func (p *Project) Run(ctx context.Context, names []string, opts RunOptions) ([]Judged, error) {
	fixtures, err := p.Fixtures(names)
	if err != nil {
		return nil, err
	}
	tasks, err := p.tasks(ctx, fixtures, opts)
	if err != nil {
		return nil, err
	}
	r, err := p.readyRunner(ctx, fixtures, opts)
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		if err := r.Check(ctx, t.job.Fixture); err != nil {
			return nil, sandboxError(err)
		}
	}
	runs := []Judged{}
	for _, t := range tasks {
		for range max(opts.Repeat, 1) {
			run, err := p.runTask(ctx, r, t, opts)
			if err != nil && len(runs) > 0 {
				err = Unfinished.Mark(err) // too late for a refusal
			}
			if err != nil {
				return runs, err
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// readyRunner returns a runner, once it is sure that its runs can be recorded.
func (p *Project) readyRunner(ctx context.Context, fixtures []*runner.Fixture, opts RunOptions) (*runner.Runner, error) {
	for _, f := range fixtures {
		if err := (evidence.Series{Suite: f.Name, Label: opts.Label}).Validate(); err != nil {
			return nil, err
		}
	}
	if err := p.Ready(ctx); err != nil {
		return nil, err
	}
	return p.runner(ctx, opts.Sandbox, opts.Parallel)
}

// runner returns a runner with the project's sandbox and limits.
func (p *Project) runner(ctx context.Context, kind sandbox.Kind, parallel int) (*runner.Runner, error) {
	backend, err := p.Backend(ctx, kind)
	if err != nil {
		return nil, err
	}
	r := &runner.Runner{
		Backend: backend, Limits: p.limits(p.Config.Limits.Fixture, sandbox.DefaultLimits()),
		Parallel: cmp.Or(parallel, runtime.GOMAXPROCS(0)), Dir: p.Dir, Hide: p.hidden(),
	}
	if p.Progress != nil {
		r.Progress = func(job *runner.Job, done int) {
			p.Progress(job.Fixture.Name+"/"+job.Variant.Name, int64(done), int64(job.Fixture.Len()))
		}
	}
	return r, nil
}

// limits returns the defaults, changed as asrun.yaml says.
func (p *Project) limits(set ProcessLimits, l sandbox.Limits) sandbox.Limits {
	l.Time, l.Memory = cmp.Or(time.Duration(set.Timeout), l.Time), cmp.Or(int64(set.Memory), l.Memory)
	l.Processes, l.Scratch = cmp.Or(int(set.Processes), l.Processes), cmp.Or(int64(set.Scratch), l.Scratch)
	l.Output = cmp.Or(int64(p.Config.Limits.Output), l.Output)
	return l
}

// runTask runs one task and records it.
func (p *Project) runTask(ctx context.Context, r *runner.Runner, t task, opts RunOptions) (Judged, error) {
	out, err := r.Run(ctx, t.job)
	if err != nil {
		return Judged{}, sandboxError(err)
	}
	f := t.job.Fixture
	recorded, err := p.Record(ctx, Recording{
		Inputs: []ingest.Input{inputOf("harness.json", out.Report)}, Origin: evidence.OriginJudged,
		Series: evidence.Series{Label: opts.Label}, Private: opts.Private, Commit: t.commit,
		Fill: func(d *evidence.Draft) error {
			d.Run.Environment, d.Run.Expect = withAsrun(out.Environment), out.Expect
			d.Run.Fixture = new(p.KeepFile(d, f.Path, f.Source))
			for _, file := range t.job.Code {
				d.Run.Code = append(d.Run.Code, p.KeepFile(d, file.Name, file.Data))
			}
			if opts.Fill == nil {
				return nil
			}
			return opts.Fill(d)
		},
	})
	if err != nil {
		return Judged{}, err
	}
	// Sealing has withdrawn out.Expect.Met if the verdict is not the expected one.
	run := Judged{recorded[0], *out.Expect, out.Assertions}
	if opts.Each != nil {
		opts.Each(run)
	}
	return run, nil
}

func withAsrun(e evidence.Environment) evidence.Environment {
	e.Asrun = Version()
	return e
}

func inputOf(name string, data []byte) ingest.Input {
	return ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}
