// Package testcmd runs a project's own test command in a sandbox and brings back
// its reports, raw.
//
// It knows two kinds of thing. A toolchain (Go, Python, Node) has programs,
// dependencies and caches on the host, which are mounted. A tool (go test,
// pytest, node --test, Vitest, Jest) can be asked for a report. A command that
// is no known tool still gets the project's toolchains.
package testcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// A Command is a test command and all that it may use.
type Command struct {
	Args []string
	// Root is the project's folder on the host. Files lists, sorted, the files
	// under it that are copied, and Dir is the folder under it to start in.
	Root  string
	Files []string
	Dir   string
	// Reports are patterns, from Root, for the reports that the command writes.
	// With none, a known tool is asked for one, and otherwise stdout is the report.
	Reports []string
	// Stale lists, sorted, those of Files that are reports of an earlier run. They
	// are not copied, so that touching one or adding to it cannot make it new.
	Stale []string
	// Freeze, if set, is given the files that are about to be copied, and returns
	// those that the sandbox gets.
	Freeze func(Inputs) (fs.FS, error)

	// Env holds NAME=value pairs. Read and Write hold absolute host paths.
	Env, Read, Write []string
	Network          bool
	Hide             []string
	// Limits.Collect also bounds a report on stdout.
	Limits sandbox.Limits

	// Stdout and Stderr get the output as it comes. Warn is told what was left out.
	Stdout, Stderr io.Writer
	Warn           func(string)
}

// Inputs say how the project's files reach a command. Names start at its Root.
type Inputs struct {
	// Copied shows what is copied, as it is on the disk.
	Copied fs.FS
	// Mounted are the files and folders that are mounted instead, and Links those
	// that are left out because they lead out of the copy.
	Mounted, Links []string
	// TestPatterns match the test files of the command's tool.
	TestPatterns []string
	// Words are the command's, and those of the package script that it runs.
	Words []string
	// Installed names the project's packages that a test could import from an installed copy.
	Installed []string
}

// DefaultLimits returns the limits of a test command.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{Time: 30 * time.Minute, Memory: 4 << 30, Processes: 4096, Scratch: 4 << 30, Output: 1 << 20, Collect: 512 << 20}
}

// A File is a report that the command wrote.
type File struct {
	Name string
	// Data is nil for stdout, which is on the disk.
	Data   []byte
	stdout *spool
}

// Open returns the report's content. That of stdout lasts until the outcome is closed.
func (f File) Open() (io.ReadCloser, error) {
	if f.stdout != nil {
		return io.NopCloser(io.NewSectionReader(f.stdout.file, 0, f.stdout.size)), nil
	}
	return io.NopCloser(bytes.NewReader(f.Data)), nil
}

// An Outcome is a command that ran, however it ended.
type Outcome struct {
	// Tool is the known tool that was asked for a report, if any.
	Tool    string
	Reports []File
	// ReportOnStdout says that stdout is the one report.
	ReportOnStdout bool
	// Problems say why the reports cannot be the whole result.
	Problems []string
	// Result holds the exit code and what was kept of the output.
	Result     sandbox.Result
	Started    time.Time
	Runtime    string
	Guarantees sandbox.Guarantees

	command *Command
	stdout  spool
	// attachable holds the other files that were collected, by name.
	attachable map[string][]byte
}

// Close frees the copy of stdout.
func (o *Outcome) Close() { o.stdout.close() }

// A plan is a command on its way to becoming a sandbox's spec and case.
type plan struct {
	*Command
	traits  sandbox.Traits
	spec    sandbox.Spec
	process sandbox.Case
	runtime string
	// mounted lists folders under Root that are mounted and so not copied.
	mounted []string
	// sitePackages lists the host's folders that Python imports installed packages from.
	sitePackages []string
	// show rewrites a report on stdout for people.
	show func(io.Writer) io.WriteCloser
}

// Run runs the command. An error means that the sandbox refused or failed,
// never that the tests did. The outcome must be closed.
func Run(ctx context.Context, backend sandbox.Backend, c *Command) (_ *Outcome, err error) {
	p, tool, err := newPlan(ctx, backend.Traits(), c)
	if err != nil {
		return nil, err
	}
	box, err := backend.Open(ctx, p.spec)
	if err != nil {
		return nil, err
	}
	out := &Outcome{Tool: tool, ReportOnStdout: len(p.process.Collect) == 0, Started: time.Now(), Runtime: p.runtime, command: c}
	defer func() {
		if err = cmp.Or(err, box.Close()); err != nil {
			out.Close()
		}
	}()
	out.stdout.room = c.Limits.Collect
	p.process.Stdout, p.process.Stderr = c.Stdout, c.Stderr
	if p.show != nil {
		shown := p.show(c.Stdout)
		defer shown.Close()
		p.process.Stdout = shown
	}
	if out.ReportOnStdout {
		p.process.Stdout = io.MultiWriter(&out.stdout, p.process.Stdout)
	}
	reports := p.process.Collect
	p.process.Collect = append(slices.Clip(reports), attachable)
	for out.Result, err = range box.Run(ctx, []sandbox.Case{p.process}) {
		if err != nil {
			return nil, err
		}
	}
	if out.Result.StartError != "" {
		return nil, &sandbox.RefusedError{Err: fmt.Errorf("%s could not be started in the sandbox: %s\nOnly files that git lists are copied: name others under `exec: {read: […]}` in asrun.yaml", c.Args[0], out.Result.StartError)}
	}
	out.Guarantees = box.Enforced()
	out.gather(reports)
	return out, nil
}

func newPlan(ctx context.Context, traits sandbox.Traits, c *Command) (*plan, string, error) {
	if err := c.checkProgram(); err != nil {
		return nil, "", &sandbox.RefusedError{Err: err}
	}
	p := &plan{
		Command: c, traits: traits,
		spec:    sandbox.Spec{Dir: c.Root, WorkAt: c.Root, Hide: c.Hide, Network: c.Network, Limits: c.Limits},
		process: sandbox.Case{Args: slices.Clone(c.Args), Dir: c.Dir, Collect: c.Reports},
	}
	found := p.detect()
	if err := p.addToolchains(ctx, found); err != nil {
		return nil, "", err
	}
	for access, paths := range [][]string{sandbox.Read: c.Read, sandbox.Write: c.Write} {
		for _, host := range paths {
			p.mount(host, sandbox.Access(access))
		}
	}
	for _, pair := range c.Env {
		name, value, _ := strings.Cut(pair, "=")
		p.setEnv(name, value)
	}
	var name string
	if found.tool != nil && len(c.Reports) == 0 {
		name = found.tool.name
		found.tool.ask(p, found)
	}
	copied, links := p.copied()
	p.spec.Files = copied
	if c.Freeze == nil {
		return p, name, nil
	}
	var err error
	if p.spec.Files, err = c.Freeze(Inputs{copied, p.mounted, links, testPatterns(found.tool), p.words(found), p.installed(ctx)}); err != nil {
		return nil, "", &sandbox.RefusedError{Err: err}
	}
	return p, name, nil
}

// checkProgram refuses a first word that only a shell would understand.
func (c *Command) checkProgram() error {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return errors.New("there is no command to run")
	}
	program := c.Args[0]
	name, _, assigns := strings.Cut(program, "=")
	switch {
	case assigns && !strings.ContainsAny(name, ` /\`):
		return fmt.Errorf("no shell reads the command, so %s=… sets no variable: put `env` before it, or use `exec: {env: […]}` in asrun.yaml", name)
	case strings.Contains(program, " ") && !filepath.IsAbs(program) && !disk.Exists(c.host(c.Dir, program)):
		return fmt.Errorf("%q is taken for one program's name: remove the quotes around it, or put `sh -c` before it", program)
	}
	return nil
}

// gather takes the reports out of the result, and notes what is missing.
func (o *Outcome) gather(patterns []string) {
	r, c, stdout := o.Result, o.command, &o.stdout
	o.attachable = map[string][]byte{}
	for _, f := range r.Files {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, f.Path) }) {
			o.attachable[f.Path] = f.Data
		} else if len(f.Data) > 0 {
			o.Reports = append(o.Reports, File{Name: strings.TrimPrefix(f.Path, sandbox.Out+"/"), Data: scrubReport(r, f.Data)})
		} else if len(c.Reports) > 0 && slices.Contains([]string{".xml", ".json", ".jsonl", ".tap", ".trx"}, path.Ext(f.Path)) {
			// Beside whole reports, this would hide a part of the suite that died.
			o.problem("the report %s is empty", f.Path)
		}
	}
	for _, link := range r.Links {
		if link.Pattern != attachable {
			o.problem("%s is a link, so no report was read through it: have the command copy the report, or give --report its real place", link.Path)
		}
	}
	if o.ReportOnStdout && !stdout.full && stdout.err == nil && stdout.hasText {
		o.Reports = []File{{Name: "stdout", stdout: stdout}}
	}
	switch {
	case r.TimedOut():
		o.problem("the command timed out after %s", c.Limits.Time)
	case r.Exceeded != "":
		o.problem("the command was killed for passing the sandbox's %s", strings.ReplaceAll(string(r.Exceeded), "-", " "))
	case r.ExitCode < 0:
		o.problem("the command was killed by %s", cmp.Or(r.Signal, "a signal"))
	}
	switch {
	case stdout.err != nil:
		o.problem("the command's stdout could not be kept: %v; make room in the temporary folder, or set TMPDIR", stdout.err)
	case r.Omitted > 0 || stdout.full:
		o.problem("the command's reports and attachments are too many or too large to keep: the limit is %d MiB", c.Limits.Collect>>20)
	case len(c.Reports) > 0:
		for _, pattern := range c.Reports {
			if !slices.ContainsFunc(o.Reports, func(f File) bool { return matches(pattern, f.Name) }) {
				o.problem("the command wrote no report that matches %s", pattern)
			}
		}
	case len(o.Reports) == 0:
		o.problem("the command gave no report")
	}
}

func (o *Outcome) problem(format string, args ...any) {
	o.Problems = append(o.Problems, fmt.Sprintf(format, args...))
}

// scrubReport rewrites the sandbox's paths in a report, so that a test has the
// same name wherever the project lies. It takes only what is surely a path, since
// a short one such as /app could also be part of a value.
func scrubReport(r sandbox.Result, report []byte) []byte {
	if strings.Count(r.WorkPath, "/") < 2 {
		return report
	}
	return bytes.ReplaceAll(report, []byte(r.WorkPath+"/"), []byte("[sandbox]/"))
}

// has reports whether a file with that name, from Root, is copied.
func (c *Command) has(name string) bool {
	_, found := slices.BinarySearch(c.Files, name)
	return found
}

// nearest returns the folder, from Dir up to Root, that has a file of that name.
func (c *Command) nearest(name string) (string, bool) {
	for dir := cmp.Or(c.Dir, "."); fs.ValidPath(dir); dir = path.Dir(dir) {
		if c.has(path.Join(dir, name)) || dir == "." {
			return dir, c.has(path.Join(dir, name))
		}
	}
	return "", false
}
