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
	// Data is nil for stdout, which is on the disk.
	Data   []byte
	stdout *spool
	// printed holds the reports of tools that are on stdout too, and are left out of it.
	printed [][]byte
	// Incidental marks stdout where it need not hold a report, since tools gave theirs.
	Incidental bool
}

// Open returns the report's content. That of stdout lasts until the outcome is closed.
func (f File) Open() (io.ReadCloser, error) {
	if f.stdout != nil {
		return io.NopCloser(withoutLines(io.NewSectionReader(f.stdout.file, 0, f.stdout.size), f.printed)), nil
	}
	return io.NopCloser(bytes.NewReader(f.Data)), nil
}

// gather takes the reports out of the result, and notes what is missing.
func (o *Outcome) gather(patterns []string, found tool.Match) {
	r, c, stdout := o.Result, o.command, &o.stdout
	o.attachable = map[string][]byte{}
	var echoes [][]byte
	for _, f := range r.Files {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return plan.Matches(pattern, f.Path) }) {
			o.attachable[f.Path] = f.Data
		} else if len(c.Reports) == 0 && strings.HasSuffix(f.Path, shim.Exit) {
			o.noteExit(f.Path, f.Data)
		} else if len(c.Reports) == 0 && strings.HasSuffix(f.Path, gocache.NoteSuffix) {
			o.builds.Learn(f.Data, r.WorkPath)
		} else if len(c.Reports) == 0 && strings.HasSuffix(f.Path, shim.Echo) {
			echoes = append(echoes, r.Scrub(f.Data))
		} else if len(f.Data) > 0 {
			o.Reports = append(o.Reports, File{Name: f.Path, Data: scrubReport(r, f.Data)})
		} else if len(c.Reports) == 0 {
			o.problem(unfinishedReport, reportName(f.Path))
		} else if slices.Contains([]string{".xml", ".json", ".jsonl", ".tap", ".trx"}, path.Ext(f.Path)) {
			// Beside whole reports, this would hide a part of the suite that died.
			o.problem("the report %s is empty", f.Path)
		}
	}
	for _, link := range r.Links {
		if link.Pattern != attachable {
			o.problem("%s is a link, so no report was read through it: have the command copy the report, or give --report its real place", link.Path)
		}
	}
	if len(c.Reports) == 0 {
		o.gatherAsked(found, echoes)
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

// scrubReport rewrites the sandbox's paths in a report, so that a test has the
// same name wherever the project lies. It takes only what is surely a path, since
// a short one such as /app could also be part of a value.
func scrubReport(r sandbox.Result, report []byte) []byte {
	if strings.Count(r.WorkPath, "/") < 2 {
		return report
	}
	return bytes.ReplaceAll(report, []byte(r.WorkPath+"/"), []byte("[sandbox]/"))
}

// gatherAsked names the tools' reports, in the order in which they began, and adds
// stdout unless a tool was all that ran.
func (o *Outcome) gatherAsked(found tool.Match, echoes [][]byte) {
	slices.SortStableFunc(o.Reports, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	stdout := File{Name: "stdout", stdout: &o.stdout, printed: echoes, Incidental: len(o.Reports) > 0}
	seen := map[string]int{}
	for i, f := range o.Reports {
		if raw, _ := o.Result.File(f.Name); strings.Contains(f.Name, shim.Printed) {
			stdout.printed = append(stdout.printed, o.Result.Scrub(raw))
		}
		name := reportName(f.Name)
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, path.Ext(name)), seen[name], path.Ext(name))
		}
		o.Reports[i].Name = name
	}
	if found.Tool != nil && (stdout.Incidental || !o.stdout.hasText) {
		o.Suite = found.Tool.Suite()
	}
	if stdout.Incidental && found.IsWholeCommand() {
		o.stdout.full, o.stdout.err = false, nil // nothing is lost with it
	} else if !o.stdout.full && o.stdout.err == nil && o.stdout.hasText {
		o.Reports = append(o.Reports, stdout)
	}
}

// reportName returns the NAME of a tool's report; see package shim.
func reportName(file string) string {
	parts := strings.SplitN(path.Base(file), "-", 3)
	return strings.Replace(parts[len(parts)-1], shim.Printed, "", 1)
}
