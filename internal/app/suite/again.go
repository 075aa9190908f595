package suite

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// invocation returns what a record needs, beside the command, for [Again].
func (s *Suite) invocation() *evidence.Invocation {
	in := &evidence.Invocation{Reports: slices.Clone(s.Reports), Retries: s.Retries}
	if s.Dir != "." {
		in.Dir = s.Dir
	}
	if s.Only == plan.OnlyStdout {
		in.Reports = []string{config.ReportStdout}
	}
	return in
}

// Again returns a recorded command, which must have an invocation, with this project's
// access and limits. It gets those of a declared suite only if it is that suite's very
// command, since a record can bear any name.
func Again(p *project.Project, run *evidence.Run) *Suite {
	s, in := newSuite(p, run.Suite, run.Command), run.Invocation
	s.Dir, s.Retries = cmp.Or(in.Dir, "."), in.Retries
	switch {
	case run.ExitCodeOnly:
		s.Only = plan.OnlyExitCode
	case slices.Contains(in.Reports, config.ReportStdout):
		s.Only = plan.OnlyStdout
	default:
		s.Reports = in.Reports
	}
	declared := Declared(p, run.Suite)
	if declared != nil && slices.Equal(declared.Command, s.Command) && declared.Only == s.Only && reflect.DeepEqual(declared.invocation(), s.invocation()) {
		return declared
	}
	return s
}

// Variables returns the names of the variables that the suite's settings let in.
func (s *Suite) Variables() ([]string, error) {
	_, names, err := s.env()
	return names, err
}

// Unrecorded is a run as it would be recorded, without its secrets.
type Unrecorded struct {
	Run        *evidence.Run
	Assertions []*evidence.Assertion
	// Hints are as in [Observed].
	Hints []string
}

// Try is [Run] with nothing signed or recorded, so it needs no key. A report's runs keep their own names.
func Try(ctx context.Context, p *project.Project, s *Suite, opts Options) ([]Unrecorded, error) {
	prepared, err := s.Prepare(ctx, p, opts.Tree)
	if err != nil {
		return nil, err
	}
	o, recording, err := observe(ctx, p, s, prepared, opts)
	if err != nil {
		return nil, err
	}
	defer o.out.Close()
	var runs []Unrecorded
	recording.Series = evidence.Series{}
	_, err = o.record(ctx, recording, func(ctx context.Context, p *project.Project, r ...record.Recording) ([]keys.Recorded, error) {
		return nil, record.Rehearse(ctx, p, r[0], func(run *evidence.Run, assertions []*evidence.Assertion) {
			runs = append(runs, Unrecorded{Run: run, Assertions: assertions})
		})
	})
	for i := range runs {
		if runs[i].Run.Verdict != evidence.VerdictPassed {
			runs[i].Hints = o.hints()
		}
	}
	return runs, err
}
