package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/values"
	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/headline"
	"github.com/asrun-dev/asrun/internal/redact"
)

// Add records a case as its tool reported it.
func (rep *Report) Add(a *evidence.Assertion) error {
	r := rep.Merged()
	a.Name = cmp.Or(ansi.StripFormatting(a.Name), "(unnamed)")
	a.File = rep.Relative(a.File)
	a.SkipReason = Message(a.SkipReason)
	if a.Status == evidence.StatusFailed {
		a.Reason = cmp.Or(a.Reason, evidence.ReasonReported)
		if a.ValuesFrom == "" && !rep.Options().CountOnly {
			findValues(r, a)
		}
	}
	return rep.AddCase(a)
}

// findValues reads the message with its secrets already out, since part of a
// secret would no longer be recognised.
func findValues(r *sink.Run, a *evidence.Assertion) {
	text := r.Redact(a.Error)
	pair, ok := values.Find(text)
	if !ok {
		return
	}
	a.Expected, a.Actual = evidence.StringValue(pair.Expected), evidence.StringValue(pair.Actual)
	a.ValuesFrom, a.ByConvention, a.Abbreviated = evidence.FromMessage, pair.ByConvention, pair.Abbreviated
	for field, value := range map[string]string{"expected": pair.Expected, "actual": pair.Actual} {
		if n := strings.Count(value, redact.Mark); n > 0 && text != a.Error {
			r.MarkRedacted(a, field, n)
		}
	}
}

// SetValues takes values from a report's own fields, unless they cannot be the
// two sides of an equality that failed. Call it once the error is set.
func SetValues(a *evidence.Assertion, expected, actual evidence.Value, operator string) {
	if expected.Present() && actual.Present() && !evidence.Equal(expected, actual) && values.IsEquality(operator, a.Error) {
		a.Expected, a.Actual, a.ValuesFrom = expected, actual, evidence.FromReport
	}
}

// Fail adds a failure to a case.
func Fail(a *evidence.Assertion, text string) {
	a.Status = evidence.StatusFailed
	text = Message(text)
	switch {
	case a.Error == "":
		a.Error = text
	case text != "":
		a.MoreFailures = append(a.MoreFailures, evidence.Failure{Error: text})
	}
}

// PadAttempts adds failed attempts until there are as many as a report counts.
func PadAttempts(a *evidence.Assertion, count float64) {
	const most = 100
	for len(a.Attempts) < int(min(count, most)) {
		a.Attempts = append(a.Attempts, evidence.Attempt{Status: evidence.StatusFailed})
	}
}

// Message tidies a tool's message for reading.
func Message(text string) string {
	text = strings.ReplaceAll(ansi.StripFormatting(text), "\r\n", "\n")
	text = strings.TrimRight(text, " \t\r\n")
	blank := len(text) - len(strings.TrimLeft(text, " \t\n"))
	text = text[strings.LastIndexByte(text[:blank], '\n')+1:]
	if !strings.Contains(text, "\n") {
		return strings.TrimSpace(text)
	}
	return text
}

// WithDetail joins a summary and a detail, such as a stack, that may repeat it.
func WithDetail(summary, detail string) string {
	summary, detail = Message(summary), Message(detail)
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

// ExtendPath returns path with those of the names added that are not blank. It
// leaves path as it is.
func ExtendPath(path []string, names ...string) []string {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name != "" {
			path = append(slices.Clip(path), ansi.StripFormatting(name))
		}
	}
	return path
}

// SuiteOutput returns a suite's output, in which blank is the same as none.
func SuiteOutput(path []string, stdout, stderr string) *evidence.Output {
	o := &evidence.Output{Path: path}
	if strings.TrimSpace(stdout) != "" {
		o.Stdout = &stdout
	}
	if strings.TrimSpace(stderr) != "" {
		o.Stderr = &stderr
	}
	return o
}

// FailedWithoutCase handles a failure of a suite or of the whole run. before is
// what Failed was when that began. If no case has failed since, the failure
// becomes a problem, or nothing would show it. The detail is kept either way.
func (rep *Report) FailedWithoutCase(before int, path []string, what, detail string) error {
	r := rep.Merged()
	detail = Message(detail)
	if len(path) > 0 {
		what = strings.Join(path, " › ") + ": " + what
	}
	if hidden := r.Redact(detail); hidden != "" {
		what += ": " + headline.Of(hidden)
	}
	if rep.Failed == before {
		r.Problem("%s", what)
	} else if detail != "" {
		rep.Doubt(what)
	}
	return r.Output(SuiteOutput(path, "", detail))
}

// StoppedEarly records a problem because tests may never have run. It does so
// even beside a failed case, which may be an old failure that a comparison allows.
func (rep *Report) StoppedEarly(path []string, what, detail string) error {
	return rep.FailedWithoutCase(rep.Failed, path, what, detail)
}

// CheckHeld refuses a report whose cases have to wait for its end, before they
// fill the memory.
func (rep *Report) CheckHeld(count int) error {
	return rep.Merged().CheckCount(count)
}

// Number reads a count or a line, and gives 0 for anything else.
func Number(text string) int {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(max(n, 0))
}

// Place reads FILE:LINE or FILE:LINE:COLUMN.
func Place(text string) (file string, line int) {
	for range 2 {
		if i := strings.LastIndexByte(text, ':'); i > 0 && Number(text[i+1:]) > 0 {
			text, line = text[:i], Number(text[i+1:])
		}
	}
	if line == 0 {
		return "", 0
	}
	return text, line
}

// AllFailures joins the texts of all of a case's failures.
func AllFailures(a *evidence.Assertion) string { return sink.AsAttempt(a).Error }
