package bisect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/sandboxes"
	"github.com/asrun-dev/asrun/internal/runner"
)

// A fixtureSubject is one variant of a fixture.
type fixtureSubject struct {
	project *project.Project
	opts    execute.RunOptions
	fixture *runner.Fixture
	variant runner.Variant
	runner  *runner.Runner
	working *execute.Code
}

func chooseVariant(p *project.Project, f *runner.Fixture, opts Options) (*fixtureSubject, error) {
	var names []string
	var chosen []runner.Variant
	for _, v := range f.Variants {
		usual := len(f.Variants) == 1 || v.Rev == "" && v.Expect == evidence.VerdictPassed
		names = append(names, v.Name)
		if v.Name == opts.Variant || opts.Variant == "" && usual {
			chosen = append(chosen, v)
		}
	}
	if len(chosen) != 1 {
		return nil, fmt.Errorf("say with --variant which variant of %s to bisect: %s", f.Name, strings.Join(names, ", "))
	}
	return &fixtureSubject{project: p, opts: opts.Run, fixture: f, variant: chosen[0]}, nil
}

func (f *fixtureSubject) open(ctx context.Context) (err error) {
	if f.working, err = execute.WorkingCode(ctx, f.project, false); err != nil {
		return err
	}
	if f.runner, err = execute.ReadyRunner(ctx, f.project, []*runner.Fixture{f.fixture}, f.opts); err != nil {
		return err
	}
	return sandboxes.Error(f.runner.Check(ctx, f.fixture))
}

func (f *fixtureSubject) close() {
	if f.working != nil {
		f.working.Close()
	}
}

func (f *fixtureSubject) try(ctx context.Context, id string) (trial, error) {
	code, err := f.working.At(ctx, id)
	if err != nil {
		return trial{}, err
	}
	defer code.Close()
	task, err := code.Task(ctx, f.fixture, f.variant)
	if errors.Is(err, fs.ErrNotExist) {
		return trial{void: "it has no " + f.variant.File}, nil
	}
	if err != nil {
		return trial{}, fmt.Errorf("at %s: %w", evidence.Short(id), err)
	}
	run, err := execute.RunTask(ctx, f.project, f.runner, task, f.opts)
	t := trial{summary: run.Summary, tests: run.Assertions}
	switch {
	case slices.ContainsFunc(t.tests, isNotLoaded):
		t.void = notLoaded
	case run.Verdict != evidence.VerdictPassed && run.Verdict != evidence.VerdictFailed:
		t.void = "its run has the verdict " + string(run.Verdict)
	}
	return t, err
}
