package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/values"
	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/redact"
)

// This file has what the readers of other tools' reports share.

// add records a case as its tool reported it.
func (rep *report) add(a *evidence.Assertion) error {
	r := rep.merged()
	a.Name = cmp.Or(ansi.StripFormatting(a.Name), "(unnamed)")
	a.File = rep.relative(a.File)
	a.SkipReason = message(a.SkipReason)
	if a.Status == evidence.StatusFailed {
		a.Reason = cmp.Or(a.Reason, evidence.ReasonReported)
		if a.ValuesFrom == "" && !rep.all.countOnly {
			r.findValues(a)
		}
	}
	return rep.addTo(r, a)
}

// findValues reads the message with its secrets already out, since part of a
// secret would no longer be recognised.
func (r *run) findValues(a *evidence.Assertion) {
	text, _ := r.opts.Redactor.Text(a.Error)
	pair, ok := values.Find(text)
	if !ok {
		return
	}
	a.Expected, a.Actual = evidence.StringValue(pair.Expected), evidence.StringValue(pair.Actual)
	a.ValuesFrom, a.ByConvention, a.Abbreviated = evidence.FromMessage, pair.ByConvention, pair.Abbreviated
	for field, value := range map[string]string{"expected": pair.Expected, "actual": pair.Actual} {
		if n := strings.Count(value, redact.Mark); n > 0 && text != a.Error {
			alterer{r, &a.Altered}.mark(field, evidence.Alteration{Redacted: n})
		}
	}
}

// setValues takes values from a report's own fields, unless they cannot be the
// two sides of an equality that failed. Call it once the error is set.
func setValues(a *evidence.Assertion, expected, actual evidence.Value, operator string) {
	if expected.Present() && actual.Present() && !evidence.Equal(expected, actual) && values.IsEquality(operator, a.Error) {
		a.Expected, a.Actual, a.ValuesFrom = expected, actual, evidence.FromReport
	}
}

// fail adds a failure to a case.
func fail(a *evidence.Assertion, text string) {
	a.Status = evidence.StatusFailed
	switch text = message(text); {
	case a.Error == "":
		a.Error = text
	case text != "":
		a.MoreFailures = append(a.MoreFailures, evidence.Failure{Error: text})
	}
}

// failedAttempts makes up the list of attempts to the number that a report gives.
func failedAttempts(a *evidence.Assertion, count float64) {
	const most = 100
	for len(a.Attempts) < int(min(count, most)) {
		a.Attempts = append(a.Attempts, evidence.Attempt{Status: evidence.StatusFailed})
	}
}

// message tidies a tool's message for reading.
func message(text string) string {
	text = strings.ReplaceAll(ansi.StripFormatting(text), "\r\n", "\n")
	text = strings.TrimRight(text, " \t\r\n")
	blank := len(text) - len(strings.TrimLeft(text, " \t\n"))
	if text = text[strings.LastIndexByte(text[:blank], '\n')+1:]; !strings.Contains(text, "\n") {
		return strings.TrimSpace(text)
	}
	return text
}

// withDetail joins a summary and a detail, such as a stack, that may repeat it.
func withDetail(summary, detail string) string {
	summary, detail = message(summary), message(detail)
	// Node drops the line ends from its summary, and escapes its quotes twice.
	squeeze := func(s string) string { return strings.Join(strings.Fields(strings.ReplaceAll(s, "&quot;", `"`)), "") }
	switch {
	case strings.Contains(detail, summary) || strings.Contains(squeeze(detail), squeeze(summary)):
		return detail
	case detail == "":
		return summary
	}
	return summary + "\n" + detail
}

// relative names a file from the project's folder, so that a test is the same
// one in every checkout.
func (rep *report) relative(file string) string {
	file = strings.TrimPrefix(file, "file://")
	for _, dir := range [...]string{rep.all.opts.Dir, "[sandbox]"} {
		if rest, ok := strings.CutPrefix(file, dir); ok && dir != "" && len(rest) > 1 && (rest[0] == '/' || rest[0] == '\\') {
			return strings.ReplaceAll(rest[1:], `\`, "/")
		}
	}
	return file
}

// within returns a path that goes on to the names that are not empty.
func within(path []string, names ...string) []string {
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			path = append(slices.Clip(path), ansi.StripFormatting(name))
		}
	}
	return path
}

// printedBy returns a suite's output, in which blank is the same as none.
func printedBy(path []string, stdout, stderr string) *evidence.Output {
	o := &evidence.Output{Path: path}
	if strings.TrimSpace(stdout) != "" {
		o.Stdout = &stdout
	}
	if strings.TrimSpace(stderr) != "" {
		o.Stderr = &stderr
	}
	return o
}

// failedWithoutCase handles a failure of a suite or of the whole run. Unless a
// case has failed since there were before failures, nothing else would show it,
// and it becomes a problem. The detail is kept either way.
func (rep *report) failedWithoutCase(before int, path []string, what, detail string) error {
	r := rep.merged()
	detail = message(detail)
	if rep.failed == before {
		if len(path) > 0 {
			what = strings.Join(path, " › ") + ": " + what
		}
		if hidden, _ := r.opts.Redactor.Text(detail); hidden != "" {
			first, _, _ := strings.Cut(hidden, "\n")
			what += ": " + strings.TrimSpace(first)
		}
		r.problem("%s", what)
	}
	return r.output(printedBy(path, "", detail))
}

// stoppedEarly notes that tests may never have run. No failed case accounts for
// that: it may have been failing all along, and a comparison would let it by.
func (rep *report) stoppedEarly(path []string, what, detail string) error {
	return rep.failedWithoutCase(rep.failed, path, what, detail)
}

// checkHeld refuses a report whose cases have to wait for its end, before they
// fill the memory.
func (rep *report) checkHeld(count int) error {
	return rep.merged().checkCount(count)
}

// number reads a count or a line, and gives 0 for anything else.
func number(text string) int {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(max(n, 0))
}

// place reads FILE:LINE or FILE:LINE:COLUMN.
func place(text string) (file string, line int) {
	for range 2 {
		if i := strings.LastIndexByte(text, ':'); i > 0 && number(text[i+1:]) > 0 {
			text, line = text[:i], number(text[i+1:])
		}
	}
	if line == 0 {
		return "", 0
	}
	return text, line
}
