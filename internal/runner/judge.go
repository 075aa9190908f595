package runner

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// stackFollows parts a message of ours from the stack that explains it.
const stackFollows = "\n\n"

// judge turns what a process did into an assertion. The modes only note facts;
// the status is evidence.Judge's alone.
func (f *Fixture) judge(c *check, r sandbox.Result, limits sandbox.Limits) *evidence.Assertion {
	a := new(c.frozen)
	printed := Output(r)
	a.Stdout, a.Stderr, a.Altered = printed.Stdout, printed.Stderr, printed.Altered
	a.DurationMs = new(milliseconds(r.Duration))
	if r.ExitCode >= 0 {
		a.ExitCode = new(r.ExitCode)
	}
	switch {
	case r.StartError != "":
		a.NotLoaded, a.Error = true, "the command could not be started: "+r.StartError
	case f.Contract.Mode == ModeFunction:
		noteCall(a, r)
	case r.ExitCode < 0:
	case f.Contract.Mode == ModeStdout:
		noteScript(a, r, f.Runtime)
	default:
		noteCommand(a, r, f.Contract.Command, c.streams)
	}
	noteForcedEnd(a, r, limits)
	a.Status, a.Reason, _ = evidence.Judge(a) // every check expects something, and no value is altered yet
	if a.Status == evidence.StatusPassed {
		a.Error = ""
	} else if a.Throws != nil && a.Error == "" {
		a.Error = "nothing was thrown"
	}
	return a
}

// noteForcedEnd overrules all else: code that had to be stopped has failed,
// whatever it gave first.
func noteForcedEnd(a *evidence.Assertion, r sandbox.Result, limits sandbox.Limits) {
	switch {
	case r.TimedOut():
		a.Reason, a.Error = evidence.ReasonTimeout, fmt.Sprintf("the code timed out after %s", limits.Time)
	case r.Exceeded != "":
		a.Reason, a.Error = evidence.ReasonKilled, fmt.Sprintf("the code was killed for passing the sandbox's %s", strings.ReplaceAll(string(r.Exceeded), "-", " "))
	case r.ExitCode < 0 && r.StartError == "":
		a.Reason, a.Error = evidence.ReasonKilled, "the code "+ending(r)
	}
}

func ending(r sandbox.Result) string {
	if r.ExitCode < 0 {
		return "was killed by " + cmp.Or(r.Signal, "a signal")
	}
	return fmt.Sprintf("exited with %d", r.ExitCode)
}

// whole reports whether a stream can be compared. If not, the assertion has failed.
func whole(a *evidence.Assertion, field string) bool {
	how, altered := a.Altered[field]
	switch {
	case how.CutFrom > 0:
		a.Reason, a.Error = evidence.ReasonMismatch, fmt.Sprintf("%s has %d bytes, too many to keep and compare: raise the output limit in asrun.yaml", field, how.CutFrom)
	case altered:
		a.Reason, a.Error = evidence.ReasonMismatch, field+" is not UTF-8, so no expected text can equal it"
	}
	return !altered
}

func noteScript(a *evidence.Assertion, r sandbox.Result, runtime string) {
	if r.ExitCode == 0 {
		if whole(a, "stdout") {
			a.Actual = evidence.StringValue(strings.TrimSpace(*a.Stdout))
		}
		return
	}
	a.Reason, a.Error = evidence.ReasonThrew, "the script "+ending(r)
	if thrown, loading := uncaught(runtime, *a.Stderr); thrown != "" {
		a.Thrown, a.Error, a.NotLoaded = &thrown, thrown, loading
	}
}

func noteCommand(a *evidence.Assertion, r sandbox.Result, command []string, want streams) {
	var got streams
	if want.Stdout != nil && !whole(a, "stdout") || want.Stderr != nil && !whole(a, "stderr") {
		return
	}
	got.Stdout, got.Stderr = asExpected(want.Stdout, *a.Stdout), asExpected(want.Stderr, *a.Stderr)
	if want.Exit != nil || r.ExitCode != 0 {
		got.Exit = &r.ExitCode
	}
	a.Actual = got.value(nil)
	switch {
	case r.ExitCode == 0 || want.Exit != nil && *want.Exit == r.ExitCode:
	case r.ExitCode == 126 || r.ExitCode == 127: // a shell's codes for a program that it cannot run or find
		a.NotLoaded, a.Error = true, fmt.Sprintf("the command exited with %d: a program is missing or cannot be run", r.ExitCode)
	case len(command) > 1 && command[1] == filePlaceholder:
		a.Error = loadError(path.Base(command[0]), *a.Stderr)
		a.NotLoaded = a.Error != ""
	}
}

// asExpected returns a stream for comparison, or nil if nothing is expected of
// it. Where the expected text has no final line break, the stream may have one.
func asExpected(want *string, got string) *string {
	if want == nil {
		return nil
	}
	if line, ok := strings.CutSuffix(got, "\n"); ok && *want != "" && !strings.HasSuffix(*want, "\n") {
		got = strings.TrimSuffix(line, "\r")
	}
	return &got
}
