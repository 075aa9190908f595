package ingest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// A ctrfAttempt is what a test and each of its tries have in the Common Test
// Report Format.
type ctrfAttempt struct {
	Status   string      `json:"status"`
	Duration looseNumber `json:"duration"`
	Message  looseText   `json:"message"`
	Trace    looseText   `json:"trace"`
	Stdout   looseList   `json:"stdout"`
	Stderr   looseList   `json:"stderr"`
}

type ctrfTest struct {
	ctrfAttempt
	Name          looseText            `json:"name"`
	Suite         looseList            `json:"suite"`
	RawStatus     looseText            `json:"rawStatus"`
	FilePath      looseText            `json:"filePath"`
	Line          looseNumber          `json:"line"`
	Browser       looseText            `json:"browser"`
	Retries       looseNumber          `json:"retries"`
	Flaky         loose[bool]          `json:"flaky"`
	RetryAttempts loose[[]ctrfAttempt] `json:"retryAttempts"`
	Screenshot    looseText            `json:"screenshot"`
	Attachments   loose[[]struct {
		Path string `json:"path"`
	}] `json:"attachments"`
}

func readCTRF(j *jsonReader) error {
	var summary struct {
		Failed looseNumber `json:"failed"`
		Start  looseNumber `json:"start"`
		Stop   looseNumber `json:"stop"`
	}
	listed, before := false, j.failed
	tests := each(j, func(t *ctrfTest) error { return j.add(t.assertion(j.report)) })
	err := j.fields(map[string]any{"results": func() error {
		return j.fields(map[string]any{"summary": &summary, "tests": func() error { listed = true; return tests() }})
	}})
	if err != nil {
		return err
	}
	if !listed {
		return errors.New(`it has no "tests" under "results"`)
	}
	known := facts{startedAt: epoch(summary.Start.value)}
	if known.startedAt != "" {
		known.durationMs = millis(summary.Stop.value - summary.Start.value)
	}
	j.merged().learn(known)
	if summary.Failed.value == 0 {
		return nil
	}
	return j.failedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
}

func (t *ctrfAttempt) attempt(rawStatus string) evidence.Attempt {
	tried := evidence.Attempt{
		Status: evidence.StatusFailed, Error: withDetail(string(t.Message), string(t.Trace)),
		Stdout: t.Stdout.lines(), Stderr: t.Stderr.lines(), DurationMs: t.Duration.millis(),
	}
	broke := func(word string) bool { return strings.Contains(strings.ToLower(rawStatus), word) }
	switch strings.ToLower(t.Status) {
	case "passed":
		tried.Status = evidence.StatusPassed
	case "skipped", "pending":
		tried.Status = evidence.StatusSkipped
	case "other":
		if t.Trace == "" && !slices.ContainsFunc([]string{"error", "fail", "broken", "time", "interrupt", "abort", "cancel", "crash"}, broke) {
			tried.Status = evidence.StatusSkipped
		}
	}
	return tried
}

func (t *ctrfTest) assertion(rep *report) *evidence.Assertion {
	last := t.attempt(string(t.RawStatus))
	a := &evidence.Assertion{
		Name: string(t.Name), Status: last.Status, Stdout: last.Stdout, Stderr: last.Stderr, DurationMs: last.DurationMs,
		File: string(t.FilePath), Line: t.Line.line(),
	}
	// Before version 1 the suites were one string.
	if len(t.Suite) == 1 {
		t.Suite = strings.Split(t.Suite[0], " > ")
	}
	a.Path = within(within(nil, string(t.Browser)), t.Suite...)
	switch a.Status {
	case evidence.StatusFailed:
		a.Error = last.Error
	case evidence.StatusSkipped:
		a.SkipReason = string(t.Message)
	}
	for i := range t.RetryAttempts.is {
		a.Attempts = append(a.Attempts, t.RetryAttempts.is[i].attempt(""))
	}
	if t.Flaky.is {
		t.Retries.value = cmp.Or(t.Retries.value, 1)
	}
	failedAttempts(a, t.Retries.value)
	for _, file := range t.Attachments.is {
		a.Attachments = append(a.Attachments, file.Path)
	}
	rep.attachBase64(a, "screenshot", "image/png", string(t.Screenshot))
	return a
}
