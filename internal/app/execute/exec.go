package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/source"
)

// ExecOptions say how a test command is run and filed.
type ExecOptions struct {
	Suite, Label string
	Private      bool
	// Reports are patterns, from the working folder, for files that the command writes.
	Reports []string
	// Retries says that cases of one name are attempts at one test.
	Retries bool
	Sandbox sandbox.Kind
	// Stdout and Stderr get the command's output a line at a time, redacted but with its control characters.
	Stdout, Stderr io.Writer
}

// Observed is what came of a test command.
type Observed struct {
	// Runs has one run, unless a report held several.
	Runs []keys.Recorded
	// Problems are what the runs' headers say went wrong.
	Problems []string
	// Hints guess at what a command that did not pass was lacking.
	Hints []string
}

// Passed reports whether every run has the verdict passed.
func (o *Observed) Passed() bool {
	return !slices.ContainsFunc(o.Runs, func(r keys.Recorded) bool { return r.Verdict != evidence.VerdictPassed })
}

// Exec runs a test command in the working folder, on a copy of the git-listed
// files, and records it however it ends.
func Exec(ctx context.Context, p *project.Project, args []string, opts ExecOptions) (*Observed, error) {
	series := evidence.Series{Suite: opts.Suite, Label: opts.Label}
	if err := checkSeries(p, cmp.Or(opts.Suite, record.DefaultSuite), opts.Label); err != nil {
		return nil, err
	}
	command, checkout, variables, err := testCommand(ctx, p, args, opts)
	if err == nil {
		err = keys.Ready(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	backend, err := Backend(ctx, p, opts.Sandbox)
	if err != nil {
		return nil, err
	}
	frozen := Freeze(ctx, p, checkout, command)
	out, err := runRedacted(ctx, p, backend, command)
	if err != nil {
		return nil, SandboxError(err)
	}
	defer out.Close()
	o := observation{p, out, args, variables, time.Since(out.Started), nil}
	if err := frozen.Recheck(ctx, command.Write); err != nil {
		return nil, fault.Unfinished.Mark(err)
	}
	runs, err := o.record(ctx, record.Recording{
		Origin: evidence.OriginObserved, Series: series, Private: opts.Private, Retries: opts.Retries, Source: frozen.Source,
		DefaultSuite: cmp.Or(out.Suite, record.DefaultSuite),
	})
	if err != nil {
		return nil, err
	}
	observed := &Observed{Runs: runs}
	if runs[0].Verdict != evidence.VerdictPassed {
		observed.Hints = out.Hints(len(out.Reports) > 0 && o.unreadable == nil)
		for i, hint := range observed.Hints { // they quote the output
			observed.Hints[i], _ = p.Redactor.Text(hint)
		}
	}
	if !observed.Passed() {
		observed.Problems, err = problemsOf(ctx, p, runs)
	}
	return observed, err
}

// runRedacted runs a command and keeps its secrets out of the live output, which a CI log keeps.
func runRedacted(ctx context.Context, p *project.Project, backend sandbox.Backend, c *testcmd.Command) (*testcmd.Outcome, error) {
	stdout, stderr := p.Redactor.Live(cmp.Or(c.Stdout, io.Discard)), p.Redactor.Live(cmp.Or(c.Stderr, io.Discard))
	// A last line that cannot be shown is no reason to lose the run.
	defer stderr.Close()
	defer stdout.Close()
	c.Stdout, c.Stderr = stdout, stderr
	return testcmd.Run(ctx, backend, c)
}

// problemsOf reads the problems back from the ledger, where they are redacted.
func problemsOf(ctx context.Context, p *project.Project, runs []keys.Recorded) ([]string, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	var problems []string
	for _, recorded := range runs {
		run, err := evidence.ReadRun(view, recorded.ID)
		if err != nil {
			return nil, err
		}
		problems = append(problems, run.Problems...)
	}
	return problems, nil
}

// testCommand returns the command with the project's settings, the tree that it
// runs on, and the names of the variables that the settings let in.
func testCommand(ctx context.Context, p *project.Project, args []string, opts ExecOptions) (*testcmd.Command, *source.Checkout, []string, error) {
	settings := p.Config.Exec
	env, variables, errEnv := settings.Env.Resolve("exec.env")
	read, errRead := HostPaths(p, "exec.read", settings.Read)
	write, errWrite := HostPaths(p, "exec.write", settings.Write)
	if err := cmp.Or(errEnv, errRead, errWrite); err != nil {
		return nil, nil, nil, err
	}
	checkout, err := p.Checkout(ctx, slices.Concat(read, write)...)
	if err != nil {
		return nil, nil, nil, err
	}
	c := &testcmd.Command{
		Args: args, Root: disk.RealPath(p.Dir), Files: checkout.Files(), Dir: ".",
		Env: env, Read: read, Write: write, Network: settings.Network, Hide: p.OwnPaths(project.OwnSecrets),
		Limits: Limits(p, p.Config.Limits.Exec, testcmd.DefaultLimits()),
		Stdout: opts.Stdout, Stderr: opts.Stderr, Warn: func(text string) { p.Warnf("%s", text) },
	}
	c.Limits.Collect = cmp.Or(int64(p.Config.Limits.Report), c.Limits.Collect)
	if dir, inside := p.NameOf("."); inside {
		c.Dir = dir
	}
	for _, pattern := range opts.Reports {
		name, err := reportPattern(p, pattern, slices.Concat(read, write))
		if err != nil {
			return nil, nil, nil, err
		}
		c.Reports = append(c.Reports, name)
	}
	c.Stale = oldReports(p, c.Reports, c.Files)
	return c, checkout, variables, nil
}

// Freeze makes a command take its files from a copy in memory, and returns that
// copy. It is filled when the command's sandbox is planned.
func Freeze(ctx context.Context, p *project.Project, checkout *source.Checkout, c *testcmd.Command) *source.Copy {
	frozen := new(source.Copy)
	c.Freeze = func(in testcmd.Inputs) (fs.FS, error) {
		made, err := checkout.Copy(ctx, source.Selection{
			Copied: in.Copied, Room: c.Limits.OrDefault().Scratch, Mounted: in.Mounted, Links: in.Links, Outputs: c.Stale,
			Patterns: source.AlsoMatching(in.TestPatterns, namedFiles(p, c, in.Words)),
		})
		if err != nil {
			return nil, err
		}
		*frozen = *made
		frozen.Source.Installed = in.Installed
		if len(in.Installed) > 0 {
			p.Warnf("the tests may import an installed copy of %s, and not the code in this tree: uninstall it, or install this tree as editable or as a link",
				source.Name(in.Installed))
		}
		return frozen.Files, nil
	}
	return frozen
}

// namedFiles returns the files that a command's words name. Such a file is likely
// to be the test, whatever it is called. One whose name a record cannot hold is left out.
func namedFiles(p *project.Project, c *testcmd.Command, args []string) (names []string) {
	words := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=:;&|()<"'`, r) })
	for _, word := range slices.Concat(args, words) {
		name := path.Join(c.Dir, filepath.ToSlash(word))
		if filepath.IsAbs(word) {
			name, _ = p.NameOf(word)
		}
		if _, secrets := p.Redactor.Text(name); secrets == 0 && utf8.ValidString(name) && slices.Contains(c.Files, name) {
			names = append(names, name)
		}
	}
	return names
}

// reportPattern returns a --report pattern from the project's folder. It refuses
// one that could match no report, before the tests have taken their time.
func reportPattern(p *project.Project, pattern string, mounted []string) (string, error) {
	name, inside := p.NameOf(pattern)
	if !inside || !doublestar.ValidatePattern(name) {
		return "", fmt.Errorf("--report %s is not a pattern for files in the project: have the command write its report there", pattern)
	}
	if info, err := os.Stat(pattern); err == nil && info.IsDir() || strings.HasSuffix(pattern, "/") {
		return "", fmt.Errorf("--report %s is a folder: name the files in it, such as '%s'", pattern, filepath.Join(pattern, "**/*.xml"))
	}
	for _, host := range mounted {
		if disk.IsUnder(host, filepath.Join(disk.RealPath(p.Dir), name)) {
			return "", fmt.Errorf("--report %s lies in a path that `exec.read` or `exec.write` names, where an old report could pass for a new one: have the command write it elsewhere", pattern)
		}
	}
	return name, nil
}

// oldReports returns the files that a pattern names outright, and the reports
// that one matches. A wide pattern must not excuse a change to a pom.xml.
func oldReports(p *project.Project, patterns, files []string) []string {
	var old []string
	for _, name := range files {
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
		if slices.Contains(patterns, name) || slices.ContainsFunc(patterns, matches) && project.IsReport(p.Path(name)) {
			old = append(old, name)
		}
	}
	return old
}

// An observation is a test command's outcome on its way into the ledger.
type observation struct {
	project   *project.Project
	out       *testcmd.Outcome
	args      []string
	variables []string
	duration  time.Duration
	// unreadable is why the reports were refused, if they were.
	unreadable error
}

// record records the reports, or, where they cannot be read, that fact.
func (o *observation) record(ctx context.Context, r record.Recording) ([]keys.Recorded, error) {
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
	runs, err := record.Record(ctx, o.project, r)
	if err != nil && !wasRead && ctx.Err() == nil {
		r.Inputs, o.unreadable = nil, err
		runs, err = record.Record(ctx, o.project, r)
	}
	return runs, fault.Unfinished.Mark(err)
}

func (o *observation) fill(d *evidence.Draft) error {
	p, out, run := o.project, o.out, &d.Run
	run.Command, run.StartedAt, run.DurationMs = o.args, out.Started.UTC().Format(time.RFC3339), new(float64(o.duration.Milliseconds()))
	// A wrapper that hides the tool's exit code does not undo what its report admits.
	if code := out.Result.ExitCode; code > 0 || code == 0 && run.ExitCode == nil {
		run.ExitCode = &code
	}
	run.Environment = record.WithAsrun(runner.Environment(out.Guarantees, cmp.Or(out.Runtime, run.Environment.Runtime)))
	box := run.Environment.Sandbox
	box.Env, box.Read, box.Write = o.variables, p.Config.Exec.Read, p.Config.Exec.Write
	for _, problem := range out.Problems {
		d.Problem(problem)
	}
	printed := runner.Output(out.Result)
	switch {
	case o.unreadable != nil:
		reason, _, _ := strings.Cut(o.unreadable.Error(), "\n")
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

// A Plugin is a file that makes pytest or Vitest write harness JSON.
type Plugin = tool.Plugin

// Plugins returns the plug-ins that [Exec] uses.
func Plugins() []Plugin { return tool.Plugins() }

// WritePlugin saves a plug-in. It replaces no file.
func WritePlugin(plugin Plugin, path string) error { return disk.Create(path, plugin.Source(), 0o644) }
