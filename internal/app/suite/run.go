package suite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/app/sandboxes"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/source"
	"github.com/asrun-dev/asrun/internal/spread"
)

// Options say how a suite is run and filed.
type Options struct {
	Label   string
	Private bool
	Sandbox sandbox.Kind
	// Tree, if set, is run in place of the working tree.
	Tree *source.Tree
	// ForProof marks the run as a proof's if it is an overlay, and has the runner go on past a file that does not load.
	ForProof bool
	// Stdout and Stderr get the command's output as it comes, redacted but with its control characters.
	Stdout, Stderr io.Writer
	// Start, if set, is called just before the command starts, and Each once its runs are on disk.
	Start func(*Suite, sandbox.Kind)
	Each  func(*Observed)
}

// Observed is what came of a test command.
type Observed struct {
	// Runs has one run, unless a report held several.
	Runs []Recorded
	// Hints guess at what a command that did not pass was lacking.
	Hints []string
}

// Recorded is a run of a suite.
type Recorded struct {
	keys.Recorded
	// Problems and Failures are as they were recorded, without their secrets.
	Problems []string              `json:"-"`
	Failures []*evidence.Assertion `json:"-"`
}

// Passed reports whether every run has the verdict passed.
func (o *Observed) Passed() bool {
	return !slices.ContainsFunc(o.Runs, func(r Recorded) bool { return r.Verdict != evidence.VerdictPassed })
}

// Check returns the error that [Run] would give before it starts a sandbox.
func Check(ctx context.Context, p *project.Project, s *Suite, opts Options) error {
	_, err := ready(ctx, p, s, opts)
	return err
}

func ready(ctx context.Context, p *project.Project, s *Suite, opts Options) (*Prepared, error) {
	if err := record.CheckSeries(p, cmp.Or(s.Name, record.DefaultSuite), opts.Label); err != nil {
		return nil, err
	}
	prepared, err := s.Prepare(ctx, p, opts.Tree)
	if err != nil {
		return nil, err
	}
	if err := keys.Ready(ctx, p); err != nil {
		return nil, err
	}
	return prepared, s.checkMounts(ctx, p, opts.Sandbox)
}

// Repeat is [Run] so many times, or once for zero. After an error it still returns the runs that it had recorded.
func Repeat(ctx context.Context, p *project.Project, s *Suite, times int, opts Options) (*Observed, error) {
	all := new(Observed)
	err := spread.Each(ctx, sandboxes.Width(ctx, p, opts.Sandbox), max(times, 1), func(ctx context.Context, _ int) error {
		observed, err := Run(ctx, p, s, opts)
		if err == nil {
			all.Runs, all.Hints = append(all.Runs, observed.Runs...), observed.Hints
		}
		return err
	})
	for _, run := range all.Runs {
		if p.Config.Suites.Named(run.Suite) != nil && !s.IsDeclaredAs(p, run.Suite) {
			p.WarnOnce(fmt.Sprintf("%s declares %s with another command or other settings, so a pass here does not count for it: use `asrun run %[2]s`, or another --suite", config.File, run.Suite))
		}
	}
	if len(all.Runs) > 0 {
		err = fault.Unfinished.Mark(err) // a refusal would say that nothing ran
	}
	return all, err
}

// Run runs a suite on a copy of the git-listed files, and records it however it ends.
// As a part of [spread.Each] it records in its turn.
func Run(ctx context.Context, p *project.Project, s *Suite, opts Options) (*Observed, error) {
	prepared, err := ready(ctx, p, s, opts)
	if err != nil {
		return nil, err
	}
	o, recording, err := observe(ctx, p, s, prepared, opts)
	if err != nil {
		return nil, err
	}
	defer o.out.Close()
	spread.AwaitTurn(ctx)
	runs, err := o.record(ctx, recording, record.Record)
	if err != nil {
		return nil, err
	}
	observed, err := o.explain(ctx, runs)
	if err == nil && opts.Each != nil {
		opts.Each(observed)
	}
	return observed, err
}

// observe runs a suite, and returns what is to be recorded. The outcome must be closed.
func observe(ctx context.Context, p *project.Project, s *Suite, prepared *Prepared, opts Options) (_ *observation, r record.Recording, _ error) {
	backend, err := sandboxes.Shared(ctx, p, opts.Sandbox)
	if err != nil {
		return nil, r, err
	}
	command := prepared.Command
	command.Stdout, command.Stderr = spread.Writer(ctx, cmp.Or(opts.Stdout, io.Discard)), spread.Writer(ctx, cmp.Or(opts.Stderr, io.Discard))
	command.KeepGoing = opts.ForProof
	frozen := Freeze(ctx, p, prepared.Files, command, s.Tests)
	if opts.Start != nil {
		spread.Show(ctx, func() { opts.Start(s, backend.Kind()) })
	}
	out, err := runRedacted(ctx, p, backend, command)
	if err != nil {
		return nil, r, sandboxes.Error(err)
	}
	o := &observation{project: p, suite: s, out: out, variables: prepared.Variables, forProof: opts.ForProof}
	if err := frozen.Recheck(ctx, command.Write); err != nil {
		out.Close()
		return nil, r, fault.Unfinished.Mark(err)
	}
	if len(out.InImage) > 0 {
		frozen.Source.Installed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(frozen.Source.Installed, out.InImage))))
		warnf(ctx, p, "the tests may import the image's copy of %s, and not the code in this tree: build the image with the dependencies alone", source.ListNames(out.InImage))
	}
	if s.Only == plan.OnlyExitCode {
		out.Suite = config.ReportExitCode // a linter must not speak for the series of the tests
	}
	return o, record.Recording{
		Origin: evidence.OriginObserved, Series: evidence.Series{Suite: s.Name, Label: opts.Label}, Private: opts.Private,
		Retries: s.Retries, Source: frozen.Source, ChangesMeant: opts.ForProof, DefaultSuite: cmp.Or(out.Suite, record.DefaultSuite),
	}, nil
}

// explain adds to the runs what went wrong in them.
func (o *observation) explain(ctx context.Context, runs []keys.Recorded) (*Observed, error) {
	observed := new(Observed)
	for _, run := range runs {
		recorded := Recorded{Recorded: run}
		if run.Verdict != evidence.VerdictPassed {
			header, failures, err := record.ReadBack(ctx, o.project, run.ID, func(a *evidence.Assertion) bool { return a.Status == evidence.StatusFailed })
			if err != nil {
				return nil, fault.Unfinished.Mark(err)
			}
			recorded.Problems, recorded.Failures = header.Problems, failures
		}
		observed.Runs = append(observed.Runs, recorded)
	}
	if !observed.Passed() {
		observed.Hints = o.hints(saidBy(observed.Runs)...)
	}
	return observed, nil
}

func (o *observation) hints(failures ...string) []string {
	hints := o.out.Hints(len(o.out.Reports) > 0 && o.unreadable == nil, failures...)
	for i, hint := range hints { // they quote the output
		hints[i], _ = o.project.Redactor.Text(hint)
	}
	return hints
}

// runRedacted runs a command and keeps its secrets out of the live output, which a CI log keeps.
func runRedacted(ctx context.Context, p *project.Project, backend sandbox.Backend, c *testcmd.Command) (out *testcmd.Outcome, err error) {
	stdout, stderr := p.Redactor.Live(c.Stdout), p.Redactor.Live(c.Stderr)
	// A last line that cannot be shown is no reason to lose the run.
	defer stderr.Close()
	defer stdout.Close()
	c.Stdout, c.Stderr = stdout, stderr
	planned, err := testcmd.Plan(ctx, backend, c)
	if err != nil {
		return nil, err
	}
	spread.Away(ctx, func() { out, err = planned.Run(ctx) })
	return out, err
}

// Init must be called at the start of main. In a process that was started as a shim, it never returns.
func Init() { testcmd.Init() }
