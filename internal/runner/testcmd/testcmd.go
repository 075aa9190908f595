// Package testcmd runs a project's own test command in a sandbox and brings back
// its reports, raw.
//
// Package toolchain mounts the languages that the project uses, and package tool
// asks each known runner for a report. Both add to the plan of package plan.
package testcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/gocache"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

type (
	// A Command is a test command and all that it may use.
	Command = plan.Command
	// Inputs say how the project's files reach a command.
	Inputs = plan.Inputs
)

// DefaultLimits returns the limits of a test command.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{Time: 30 * time.Minute, Memory: 4 << 30, Processes: 4096, Scratch: 4 << 30, Output: 1 << 20, Collect: 512 << 20}
}

// An Outcome is a command that ran, however it ended.
type Outcome struct {
	// Suite is the default name for the runs of the tool that the command names, if it was asked for a report.
	Suite   string
	Reports []File
	// OwnReport says that stdout was taken alone, as Command.PreferOwnReport allows.
	OwnReport bool
	// Problems say why the reports cannot be the whole result.
	Problems []string
	// Result holds the exit code and what was kept of the output.
	Result     sandbox.Result
	Runtime    string
	Guarantees sandbox.Guarantees
	// InImage names the project's packages that a test could import from a copy in the image.
	InImage []string

	command *Command
	// mounts and hostModules say whether the sandbox can be given the host's files, and its node_modules.
	mounts, hostModules bool
	stdout              keptStdout
	// large holds the collected files that are not in memory.
	large spool
	// printed are the files whose lines are on stdout too.
	printed []sandbox.File
	// attachable holds the other files that were collected, by name.
	attachable  map[string]sandbox.File
	builds      *gocache.Cache
	closeBuilds func()
}

// Close frees the reports. It may first compile for the next run, so record this one before.
func (o *Outcome) Close() {
	if o.closeBuilds != nil {
		o.closeBuilds()
	}
	o.stdout.close()
	o.large.close()
}

// ReportOnStdout reports whether stdout is the one report.
func (o *Outcome) ReportOnStdout() bool { return len(o.Reports) == 1 && o.Reports[0].isStdout }

// Planned is a command whose files have been chosen, and frozen if it asks for that.
type Planned struct {
	backend sandbox.Backend
	plan    *plan.Plan
	found   tool.Match
	// asks says that the known tools were asked for reports.
	asks   bool
	search toolchain.ImageSearch
}

// Plan does the work on this machine that comes before a box is opened.
func Plan(ctx context.Context, backend sandbox.Backend, c *Command) (*Planned, error) {
	asks := len(c.Reports) == 0 && c.Only == ""
	p, found, err := newPlan(ctx, backend.Traits(), c, asks)
	if err != nil {
		return nil, err
	}
	return &Planned{backend, p, found, asks, toolchain.SearchImage(p, tool.CommonTests())}, nil
}

// Run runs the command, once. An error means that the sandbox refused or failed, or
// that the disk is full, never that the tests did. The outcome must be closed.
func (planned *Planned) Run(ctx context.Context) (_ *Outcome, err error) {
	backend, p, c, found, asks := planned.backend, planned.plan, planned.plan.Command, planned.found, planned.asks
	out := &Outcome{command: c, mounts: p.Traits.Mounts, hostModules: p.UsesHostModules(), builds: gocache.Open(ctx, backend, p)}
	out.closeBuilds = sync.OnceFunc(func() { out.builds.Close(ctx) })
	box, err := backend.Open(ctx, p.Spec)
	if err != nil {
		out.Close()
		return nil, err
	}
	defer func() {
		if err = cmp.Or(err, box.Close()); err != nil {
			out.Close()
		}
	}()
	if out.InImage, err = planned.search.Run(ctx, box); err != nil {
		return nil, err
	}
	out.stdout.room = c.Limits.Collect
	p.Process.Restart = func() {
		out.stdout.close()
		out.large.close()
		out.stdout, out.large = keptStdout{room: c.Limits.Collect}, spool{}
	}
	p.Process.Stdout, p.Process.Stderr, p.Process.Spool = c.Stdout, c.Stderr, &out.large
	reports := c.Reports
	if asks {
		p.Process.Stdout, reports = io.MultiWriter(&out.stdout, c.Stdout), []string{tool.Reports + "/*-*"}
	}
	if c.Only == plan.OnlyStdout {
		p.Process.Stdout = io.MultiWriter(&out.stdout, c.Stdout)
	}
	if c.Only != plan.OnlyExitCode {
		p.Process.Collect = append(slices.Clip(reports), attachable)
	}
	for out.Result, err = range box.Run(ctx, []sandbox.Case{p.Process}) {
		if err != nil {
			return nil, err
		}
	}
	out.Guarantees = box.Enforced()
	if out.Result.StartError != "" {
		return nil, &sandbox.RefusedError{Err: out.notStarted()}
	}
	if asks {
		out.preferOwnReport(found)
	}
	out.gather(reports, found)
	// A full disk says nothing about the tests, so it must not become their verdict.
	if err := errors.Join(out.stdout.err, out.large.err); disk.IsFull(err) {
		return nil, fmt.Errorf("the command's output could not be kept: %w; make room in the temporary folder, or set TMPDIR", err)
	}
	if found.Tool != nil {
		out.Runtime = p.Runtimes[found.Tool.Toolchain.Name]
	}
	return out, nil
}

// Spec returns the box that [Planned.Run] would open for a command: the copy of the
// project, with its toolchains. It is for callers that run the command
// themselves, and no tool is asked for a report.
func Spec(ctx context.Context, traits sandbox.Traits, c *Command) (sandbox.Spec, error) {
	p, _, err := newPlan(ctx, traits, c, false)
	if err != nil {
		return sandbox.Spec{}, err
	}
	return p.Spec, nil
}

// Init must be called at the start of main, and of the TestMain of any package whose
// tests run a command. In a process that was started as a shim, it never returns.
func Init() {
	if args := os.Args[1:]; len(args) >= 3 && args[0] == sandbox.ShimCommand {
		if args[2] == gocache.Compiler {
			os.Exit(gocache.Compile(args[3:]))
		}
		os.Exit(tool.Intercept(&shim.Call{Dir: args[1], Name: args[2], Args: args[3:]}))
	}
}

func newPlan(ctx context.Context, traits sandbox.Traits, c *Command, asks bool) (*plan.Plan, tool.Match, error) {
	p, err := plan.New(c, traits)
	if err != nil {
		return nil, tool.Match{}, err
	}
	found := tool.Find(c)
	var ofTool *toolchain.Toolchain
	if found.Tool != nil {
		ofTool = found.Tool.Toolchain
	}
	if err := toolchain.AddAll(ctx, p, ofTool); err != nil {
		return nil, found, err
	}
	for access, paths := range [][]string{sandbox.Read: c.Read, sandbox.Write: c.Write} {
		for _, host := range paths {
			p.Mount(host, sandbox.Access(access))
		}
	}
	for _, pair := range c.Env {
		name, value, _ := strings.Cut(pair, "=")
		p.Setenv(name, value)
	}
	if asks {
		tool.Arm(p, found)
	}
	copied, links := p.Copied()
	if c.Freeze != nil {
		if copied, err = c.Freeze(Inputs{
			Copied: copied, Mounted: p.Mounted, Links: links, TestPatterns: found.TestPatterns(), Words: found.Words(c),
			Installed: toolchain.Installed(ctx, p, tool.CommonTests()), FromWorkingTree: toolchain.FromWorkingTree(ctx, p),
		}); err != nil {
			return nil, found, &sandbox.RefusedError{Err: err}
		}
	}
	p.Spec.Files = p.WithFolders(copied)
	return p, found, nil
}
