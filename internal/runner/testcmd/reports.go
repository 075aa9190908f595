package testcmd

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/gocache"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// A File is a report that the command wrote.
type File struct {
	Name string
	// Data is nil for stdout and for a large report, which are on the disk.
	Data []byte
	// Incidental marks stdout where it need not hold a report, since tools gave theirs.
	Incidental bool

	open     func() io.Reader
	isStdout bool
}

// Open returns the report's content, which lasts until the outcome is closed.
func (f File) Open() (io.ReadCloser, error) {
	if f.Data != nil {
		return io.NopCloser(bytes.NewReader(f.Data)), nil
	}
	return io.NopCloser(f.open()), nil
}

// content reads a collected file, wherever it is.
func (o *Outcome) content(f sandbox.File) io.Reader {
	if f.Spooled == nil {
		return bytes.NewReader(f.Data)
	}
	return o.large.section(f.Spooled.From, f.Spooled.To)
}

// addReport takes in a file that matches a pattern for reports.
func (o *Outcome) addReport(f sandbox.File) {
	asked, work := len(o.command.Reports) == 0, o.Result.WorkPath
	if name := path.Base(f.Path); asked && !strings.HasSuffix(name, shim.Exit) && (strings.Contains(name, shim.Printed) || strings.HasSuffix(name, shim.Echo)) {
		o.printed = append(o.printed, f)
	}
	switch {
	case asked && strings.HasSuffix(f.Path, shim.Echo):
	case asked && strings.HasSuffix(f.Path, shim.Exit):
		o.noteExit(f.Path, f.Data)
	case asked && strings.HasSuffix(f.Path, gocache.NoteSuffix):
		o.builds.Learn(f.Data, work)
	case f.Spooled != nil:
		o.Reports = append(o.Reports, File{Name: f.Path, open: func() io.Reader { return rewrite(o.content(f), reportScrubber(work)) }})
	case len(f.Data) > 0:
		o.Reports = append(o.Reports, File{Name: f.Path, Data: reportScrubber(work)(f.Data, true)})
	case asked:
		o.problem(unfinishedReport, reportName(f.Path))
	case slices.Contains([]string{".xml", ".json", ".jsonl", ".tap", ".trx"}, path.Ext(f.Path)):
		// Beside whole reports, this would hide a part of the suite that died.
		o.problem("the report %s is empty", f.Path)
	}
}

// gather takes the reports out of the result, and notes what is missing.
func (o *Outcome) gather(patterns []string, found tool.Match) {
	r, c, stdout := o.Result, o.command, &o.stdout
	o.attachable = map[string]sandbox.File{}
	for _, f := range r.Files {
		switch {
		case f.Spooled != nil && o.large.err != nil:
			o.problem("the command's reports and attachments could not be kept: %v; make room in the temporary folder, or set TMPDIR", o.large.err)
		case slices.ContainsFunc(patterns, func(pattern string) bool { return plan.Matches(pattern, f.Path) }):
			o.addReport(f)
		default:
			o.attachable[f.Path] = f
		}
	}
	for _, link := range r.Links {
		if link.Pattern != attachable {
			o.problem("%s is a link, so no report was read through it: have the command copy the report, or give --report its real place", link.Path)
		}
	}
	if c.Only == plan.OnlyExitCode {
		o.Reports = []File{exitReport(r)}
	} else if len(c.Reports) == 0 {
		o.gatherAsked(found)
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
			if !slices.ContainsFunc(o.Reports, func(f File) bool { return plan.Matches(pattern, f.Name) }) {
				o.problem("the command wrote no report that matches %s", pattern)
			}
		}
	case len(o.Reports) == 0:
		o.problem("the command gave no report")
	}
}

// noteExit takes in how a runner ended. Its exit code stands in for the 0 of a wrapper that hid it.
func (o *Outcome) noteExit(file string, saved []byte) {
	if code, err := strconv.Atoi(string(saved)); err != nil {
		o.problem(unfinishedReport, reportName(strings.TrimSuffix(file, shim.Exit)))
	} else if o.Result.ExitCode == 0 {
		o.Result.ExitCode = code
	}
}

const unfinishedReport = "a runner ended before it had written %s"

func (o *Outcome) problem(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(o.Problems, text) {
		o.Problems = append(o.Problems, text)
	}
}

// openStdout reads what was kept of stdout, less the lines that tools saved.
func (o *Outcome) openStdout() io.Reader {
	var printed []io.Reader
	for _, f := range o.printed {
		printed = append(printed, rewrite(o.content(f), o.Result.Scrubber()))
	}
	return withoutLines(o.stdout.section(0, o.stdout.size), printed)
}

// gatherAsked names the tools' reports, in the order in which they began, and adds
// stdout unless a tool was all that ran.
func (o *Outcome) gatherAsked(found tool.Match) {
	slices.SortStableFunc(o.Reports, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	stdout := File{Name: "stdout", open: o.openStdout, isStdout: true, Incidental: len(o.Reports) > 0}
	seen := map[string]int{}
	for i, f := range o.Reports {
		name := reportName(f.Name)
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, path.Ext(name)), seen[name], path.Ext(name))
		}
		o.Reports[i].Name = name
	}
	if found.Tool != nil && (stdout.Incidental || !o.stdout.hasText) {
		o.Suite = found.Tool.Suite()
	}
	isMereOutput := func() bool { return !o.stdout.isWhole() && !o.stdout.lostReport() && !holdsReport(o.openStdout()) }
	if stdout.Incidental && (found.IsWholeCommand() || isMereOutput()) {
		o.stdout.full, o.stdout.err = false, nil // nothing is lost with it
	} else if o.stdout.isWhole() && o.stdout.hasText {
		o.Reports = append(o.Reports, stdout)
	}
}

// reportName returns the NAME of a tool's report; see package shim.
func reportName(file string) string {
	parts := strings.SplitN(path.Base(file), "-", 3)
	return strings.Replace(parts[len(parts)-1], shim.Printed, "", 1)
}
