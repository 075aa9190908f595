package suite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

// An observation is a test command's outcome on its way into the ledger.
type observation struct {
	project   *project.Project
	out       *testcmd.Outcome
	suite     *Suite
	variables []string
	forProof  bool
	// unreadable is why the reports were refused, if they were.
	unreadable error
}

// A recorder is [record.Record], or stands in for it.
type recorder func(context.Context, *project.Project, ...record.Recording) ([]keys.Recorded, error)

// record records the reports, or, where they cannot be read, that fact.
func (o *observation) record(ctx context.Context, r record.Recording, keep recorder) ([]keys.Recorded, error) {
	for _, report := range o.out.Reports {
		input := ingest.Input{Name: report.Name, Open: report.Open}
		if report.Incidental && !ingest.HoldsReport(input) {
			continue
		}
		if report.Data == nil {
			// Any test can print without end, and a reader holds that several times over.
			input.HeldBytes = max(24<<20, int64(o.project.Config.Limits.Report)/16)
			input.PackedBytes = input.HeldBytes
		}
		input.Attachment = func(name string) (io.ReadCloser, error) { return o.out.Attachment(report.Name, name) }
		r.Inputs = append(r.Inputs, input)
	}
	wasRead := false
	r.Fill = func(d *evidence.Draft) error {
		wasRead = true
		return o.fill(d)
	}
	runs, err := keep(ctx, o.project, r)
	if err != nil && !wasRead && ctx.Err() == nil {
		r.Inputs, o.unreadable = nil, err
		runs, err = keep(ctx, o.project, r)
	}
	return runs, fault.Unfinished.Mark(err)
}

func (o *observation) fill(d *evidence.Draft) error {
	p, s, out, run := o.project, o.suite, o.out, &d.Run
	run.StartedAt, run.DurationMs = out.Result.Started.UTC().Format(time.RFC3339), new(float64(out.Result.Duration.Milliseconds()))
	// A wrapper that hides the tool's exit code does not undo what its report admits.
	if code := out.Result.ExitCode; code > 0 || code == 0 && run.ExitCode == nil {
		run.ExitCode = &code
	}
	run.ForProof = o.forProof && run.Overlay != nil
	run.Environment = record.WithAsrun(runner.Environment(out.Guarantees, cmp.Or(out.Runtime, run.Environment.Runtime)))
	s.describe(p, run, o.variables)
	if out.OwnReport {
		run.Invocation.Reports = []string{config.ReportStdout}
	}
	for _, problem := range out.Problems {
		d.Problem(problem)
	}
	printed := runner.Output(out.Result)
	switch {
	case o.unreadable != nil:
		reason, _, _ := strings.Cut(o.unreadable.Error(), "\n")
		if code := out.Result.ExitCode; code > 0 && out.ReportOnStdout() {
			d.Problem(fmt.Sprintf("the command exited with %d before it gave a whole report: see its output", code))
		}
		d.Problem("the command's report cannot be read: " + reason)
		for _, report := range out.Reports {
			if report.Data != nil {
				record.Attach(p, d, report.Name, report.Data)
			}
		}
	case out.ReportOnStdout():
		printed.Stdout = nil // it is kept whole, as the raw report
		delete(printed.Altered, "stdout")
	}
	return ingest.AddOutput(d, printed, record.ReadOptions(p, evidence.OriginObserved))
}
