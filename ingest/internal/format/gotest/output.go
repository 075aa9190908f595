package gotest

import (
	"cmp"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

func (c *goCase) assertion(packagePassed bool) *evidence.Assertion {
	a := &evidence.Assertion{Name: c.name, Status: evidence.StatusPassed}
	if c.elapsed.Known {
		a.DurationMs = times.Millis(c.elapsed.Value * 1000)
	}
	all, logged, printed := splitGoOutput(string(c.output), c.name)
	switch {
	case c.end == "skip":
		a.Status, a.Stdout = evidence.StatusSkipped, &all
		for line := range strings.Lines(logged) {
			if _, _, text, ok := goLogLine(line); ok {
				a.SkipReason = text
			}
		}
		return a
	case c.end == "" && !packagePassed:
		a.Reason = evidence.ReasonUnfinished
	case c.end != "fail":
		a.Stdout = &all
		return a
	}
	if strings.Contains(logged, "panic: test timed out after ") {
		a.Reason = evidence.ReasonTimeout
	}
	// An example says how it failed in plain output.
	if logged == "" && strings.HasPrefix(c.name, "Example") {
		logged, printed = printed, ""
	}
	format.Fail(a, logged)
	a.Stdout = &printed
	for line := range strings.Lines(logged) {
		if file, at, _, ok := goLogLine(line); ok {
			a.File, a.Line = file, at
			break
		}
	}
	return a
}

// place finds a file that Go names from its package's folder, unless -fullpath was given.
func (g *goTest) place(a *evidence.Assertion, pkg string) {
	places := g.Options().Places
	if a.File == "" || g.Options().CountOnly || strings.ContainsAny(a.File, `/\`) || !places.Known() {
		return
	}
	found := places.InPackage(pkg, a.File)
	a.File, a.FileNotFound = cmp.Or(found, a.File), found == ""
}

// splitGoOutput drops the lines that frame a test. It returns the rest, and
// that again in two parts: what the testing package or a panic wrote, and what
// the test printed.
func splitGoOutput(output, name string) (all, logged, printed string) {
	var whole, log, plain strings.Builder
	var logIndent int
	var panicked bool
	for line := range strings.Lines(output) {
		line = withoutGoFrame(line, name)
		whole.WriteString(line)
		panicked = panicked || strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if _, _, _, ok := goLogLine(line); ok && (logIndent == 0 || indent <= logIndent) {
			logIndent = indent
		} else if line != "" && indent <= logIndent {
			logIndent = 0
		}
		if logIndent > 0 || panicked {
			log.WriteString(line[min(len(line), logIndent):])
		} else {
			plain.WriteString(line)
		}
	}
	return whole.String(), log.String(), plain.String()
}

func withoutGoFrame(line, name string) string {
	if strings.HasPrefix(line, "=== ") && strings.Contains(line, name) {
		return ""
	}
	for _, word := range [...]string{"--- PASS: ", "--- FAIL: ", "--- SKIP: ", "--- BENCH: "} {
		if printed, rest, ok := strings.Cut(line, word); ok && strings.HasPrefix(rest, name) {
			return strings.TrimLeft(printed, " ")
		}
	}
	return line
}

// goLogLine reads the first line of a t.Log or t.Error.
func goLogLine(line string) (file string, at int, text string, ok bool) {
	where, text, found := strings.Cut(strings.TrimSpace(line)+" ", ": ")
	file, at = format.Place(where)
	if !found || !strings.HasSuffix(file, ".go") || strings.ContainsAny(file, " \t") {
		return "", 0, "", false
	}
	return file, at, text, true
}
