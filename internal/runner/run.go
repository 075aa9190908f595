package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
)

// mostResult bounds a worker's report, and so a returned value.
const mostResult = 64 << 20

// A Runner runs jobs in one kind of sandbox. It is safe for concurrent use.
type Runner struct {
	Backend sandbox.Backend
	Limits  sandbox.Limits
	// Parallel is how many assertions run at once. Zero means one.
	Parallel int
	// Dir and Hide are as in [sandbox.Spec].
	Dir  string
	Hide []string
	// Foreign marks fixtures that a stranger wrote. Their timeout cannot exceed
	// the limits, and a path in their command brings nothing into the sandbox.
	Foreign bool
	// Progress, if set, is told how many of a job's assertions are done.
	Progress func(job *Job, done int)

	// found holds the programs that are known to be there, by the name asked for.
	found sync.Map
}

// An Outcome is a job that ran to its end, whatever its assertions did.
type Outcome struct {
	// Report is raw harness JSON.
	Report []byte
	// Assertions are those of the report, not yet redacted.
	Assertions []*evidence.Assertion
	Expect     *evidence.Expect
	// Environment has no runtime in command mode.
	Environment evidence.Environment
}

// Check makes sure that the sandbox has the program that a fixture starts. It
// runs none of the code. If it has not, the error is a [sandbox.IsRefusal].
func (r *Runner) Check(ctx context.Context, f *Fixture) error {
	_, err := r.program(ctx, f)
	return err
}

// program returns the runtime or command to ask the sandbox for, if any.
func (r *Runner) program(ctx context.Context, f *Fixture) (string, error) {
	names := languages[f.Runtime].programs
	if f.Contract.Mode == ModeCommand {
		names = f.Contract.Command[:1]
		isPath := strings.ContainsAny(names[0], `/\`)
		if strings.Contains(names[0], filePlaceholder) || isPath && (r.Foreign || !path.IsAbs(names[0])) {
			return "", nil
		}
	}
	if found, ok := r.found.Load(names[0]); ok {
		return found.(string), nil
	}
	var first error
	for _, name := range names {
		found, err := r.find(ctx, name)
		if err == nil {
			r.found.Store(names[0], found)
			return found, nil
		}
		first = cmp.Or(first, err)
		if !errors.Is(err, sandbox.ErrNoProgram) {
			break
		}
	}
	return "", fmt.Errorf("%s: %w", f.Path, first)
}

// find looks a program up once for all jobs: a version manager is slow to ask.
func (r *Runner) find(ctx context.Context, name string) (string, error) {
	if r.Backend.Traits().HostPrograms {
		program, err := hostenv.FindProgram(ctx, name, r.Dir)
		return program.Path, err
	}
	box, err := r.Backend.Open(ctx, sandbox.Spec{Programs: []string{name}})
	if err != nil {
		return "", err
	}
	return name, box.Close()
}

// Run runs each of a job's assertions in a fresh process, and judges it. An
// error means that the sandbox refused or failed, never that the code did.
func (r *Runner) Run(ctx context.Context, job *Job) (_ *Outcome, err error) {
	f := job.Fixture
	program, err := r.program(ctx, f)
	if err != nil {
		return nil, err
	}
	spec := r.spec(job, program)
	box, err := r.Backend.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, box.Close()) }()
	var runtime string
	if f.Runtime != "" {
		if runtime, err = runtimeVersion(ctx, box, f.Runtime, program); err != nil {
			return nil, err
		}
	}
	cases := make([]sandbox.Case, len(f.checks))
	for i := range cases {
		cases[i] = job.sandboxCase(&f.checks[i], program)
	}
	out := new(Outcome)
	// The run starts with its earliest assertion, so that waiting for a machine is not counted.
	var started time.Time
	for result, err := range box.Run(ctx, cases) {
		if err != nil {
			return nil, err
		}
		if started.IsZero() || result.Started.Before(started) {
			started = result.Started
		}
		out.Assertions = append(out.Assertions, f.judge(&f.checks[len(out.Assertions)], result, spec.Limits))
		if r.Progress != nil {
			r.Progress(job, len(out.Assertions))
		}
	}
	if len(out.Assertions) != len(cases) {
		return nil, fmt.Errorf("the sandbox gave %d results for %d assertions", len(out.Assertions), len(cases))
	}
	out.Environment, out.Expect = Environment(box.Enforced(), runtime), job.Variant.meet(out.Assertions)
	out.Report, err = job.report(out.Assertions, started)
	return out, err
}

func (r *Runner) spec(job *Job, program string) sandbox.Spec {
	f := job.Fixture
	spec := sandbox.Spec{
		Files: job.files(), Support: f.support(), Env: languages[f.Runtime].env,
		Dir: r.Dir, Hide: r.Hide, Limits: r.Limits, Parallel: r.Parallel,
	}
	if program != "" {
		spec.Programs = []string{program}
	}
	limit := cmp.Or(r.Limits.Time, sandbox.DefaultLimits().Time)
	if f.Timeout != 0 && (!r.Foreign || f.Timeout < limit) {
		limit = f.Timeout
	}
	spec.Limits.Time, spec.Limits.Collect = limit, mostResult
	return spec
}

// runtimeVersion asks the runtime inside the box. One that cannot even answer
// that would fail every assertion, through no fault of the code.
func runtimeVersion(ctx context.Context, box sandbox.Box, runtime, program string) (string, error) {
	probe := sandbox.Case{Args: []string{program, "--version"}, Timeout: time.Minute}
	results, err := evidence.Collect(box.Run(ctx, []sandbox.Case{probe}))
	if err != nil {
		return "", err
	}
	for _, result := range results {
		if words := strings.Fields(string(result.Stdout.Head)); result.ExitCode == 0 && len(words) > 0 {
			return runtime + " " + words[len(words)-1], nil
		}
		err = errors.New(strings.TrimSpace(cmp.Or(result.StartError, string(result.Stderr.Head), ending(result))))
	}
	return "", fmt.Errorf("%s does not start in the sandbox: %w\nRun `asrun doctor`, and check the limits in asrun.yaml", program, err)
}
