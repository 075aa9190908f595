// Package javascript reads the JSON reports of Jest, Vitest, Mocha and Playwright.
package javascript

import (
	"cmp"
	"errors"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// A jestFile is one test file in the JSON of Jest or Vitest. Its name comes
// after its cases, which wait for it.
type jestFile struct {
	name, status     string
	cases            []*jestCase
	message, failure format.LooseText
	endTime          format.LooseNumber
	// printed is the output outside its tests, which only asrun's hook gives.
	printed struct {
		Stdout string `json:"stdout"`
		Stderr string `json:"stderr"`
	}
}

// read also takes the keys with which Jest calls a results processor.
func (f *jestFile) read(j *format.JSONReader) error {
	cases := format.Each(j, func(c *jestCase) error {
		f.cases = append(f.cases, c)
		return j.CheckHeld(len(f.cases))
	})
	return j.Fields(map[string]any{
		"name": &f.name, "assertionResults": cases, "message": &f.message, "status": &f.status, "endTime": &f.endTime,
		"testFilePath": &f.name, "testResults": cases, "failureMessage": &f.failure, "asrun": &f.printed,
	})
}

type jestCase struct {
	Title           format.LooseText   `json:"title"`
	AncestorTitles  format.LooseList   `json:"ancestorTitles"`
	Status          string             `json:"status"`
	Duration        format.LooseNumber `json:"duration"`
	FailureMessages format.LooseList   `json:"failureMessages"`
	RetryReasons    format.LooseList   `json:"retryReasons"`
	Invocations     format.LooseNumber `json:"invocations"`
	Location        format.Loose[struct {
		Line format.LooseNumber `json:"line"`
	}] `json:"location"`
	FailureDetails format.Loose[[]jestDetail] `json:"failureDetails"`
	Seen           jestSeen                   `json:"asrun"`
}

// jestSeen is what asrun's hook adds to a test, under the keys of harness JSON.
type jestSeen struct {
	Stdout     *string          `json:"stdout"`
	Stderr     *string          `json:"stderr"`
	Expected   evidence.Value   `json:"expected"`
	Actual     evidence.Value   `json:"actual"`
	CheckCount *int             `json:"checkCount"`
	Checks     []evidence.Check `json:"checks"`
}

func (s *jestSeen) addTo(a *evidence.Assertion) {
	a.Stdout, a.Stderr = s.Stdout, s.Stderr
	if s.CheckCount != nil && *s.CheckCount >= len(s.Checks) {
		a.CheckCount, a.Checks = s.CheckCount, s.Checks
	}
	if a.Status == evidence.StatusFailed && s.Expected.Present() && s.Actual.Present() && !evidence.Equal(s.Expected, s.Actual) {
		a.Expected, a.Actual, a.ValuesFrom, a.Reason = s.Expected, s.Actual, evidence.FromHarness, evidence.ReasonMismatch
	}
}

type jestDetail struct {
	MatcherResult struct {
		Name     string            `json:"name"`
		Expected format.LooseValue `json:"expected"`
		Actual   format.LooseValue `json:"actual"`
	} `json:"matcherResult"`
}

// JestSniffer recognises the JSON of Jest and Vitest.
var JestSniffer = format.Sniffer{
	Keys: func(has func(...string) bool) bool {
		return has("numTotalTests", "numTotalTestSuites", "numFailedTestSuites") || has("testResults") && has("success")
	},
	Starts: []string{`{"numFailedTestSuites":`, `{"numTotalTestSuites":`},
}

// ReadJest reads the JSON of Jest and Vitest.
func ReadJest(j *format.JSONReader) error {
	var start, failedTests, failedSuites format.LooseNumber
	var end float64
	var interrupted, listed bool
	var hook struct {
		Why string `json:"why"`
	}
	success, before := true, j.Failed
	file := func() error {
		var f jestFile
		if err := f.read(j); err != nil {
			return err
		}
		end = max(end, f.endTime.Value)
		return f.addTo(j.Report)
	}
	err := j.Fields(map[string]any{
		"startTime": &start, "success": &success, "wasInterrupted": &interrupted,
		"numFailedTests": &failedTests, "numFailedTestSuites": &failedSuites, "asrun": &hook,
		"testResults": func() error { listed = true; return j.Array(file) },
	})
	if err != nil {
		return err
	}
	if !listed {
		return errors.New(`it has no "testResults"`)
	}
	known := sink.Facts{StartedAt: times.FromEpoch(start.Value)}
	if known.StartedAt != "" {
		known.DurationMs = times.Millis(end - start.Value)
	}
	j.Merged().Learn(known)
	switch {
	case interrupted:
		return j.StoppedEarly(nil, "the test run was interrupted", "")
	case !success || failedTests.Value+failedSuites.Value > 0:
		return j.FailedWithoutCase(before, nil, "the report says that the run failed, but none of its tests did", hook.Why)
	}
	return nil
}

func (f *jestFile) addTo(rep *format.Report) error {
	name, before := rep.Relative(f.name), rep.Failed
	path := format.ExtendPath(nil, name)
	for i, c := range f.cases {
		a := c.assertion()
		a.Path, a.File, f.cases[i] = format.ExtendPath(path, c.AncestorTitles...), name, nil
		if err := rep.Add(a); err != nil {
			return err
		}
	}
	if err := rep.Merged().Output(format.SuiteOutput(path, f.printed.Stdout, f.printed.Stderr)); err != nil {
		return err
	}
	text := format.Message(string(cmp.Or(f.message, f.failure)))
	switch {
	case rep.Failed == before && (f.status == "failed" || f.failure != ""):
		return rep.Add(&evidence.Assertion{Name: name, File: name, Status: evidence.StatusFailed, Error: text})
	case strings.Contains(text, "●") && !strings.Contains(text, "Test suite failed to run"):
		return nil // Jest's message only repeats the failures
	case strings.Contains(text, "Test suite failed to run"):
		rep.Doubt(name + ": the test suite failed to run")
	}
	return rep.Merged().Output(format.SuiteOutput(path, "", text))
}

func (c *jestCase) assertion() *evidence.Assertion {
	a := &evidence.Assertion{Name: string(c.Title), DurationMs: c.Duration.Millis(), Line: c.Location.Value.Line.Line()}
	retried := c.RetryReasons
	switch c.Status {
	case "passed":
		// Vitest keeps the failures of earlier tries.
		a.Status, retried = evidence.StatusPassed, append(retried, c.FailureMessages...)
	case "todo":
		a.Status, a.SkipReason = evidence.StatusSkipped, "todo"
	case "pending", "skipped", "disabled":
		a.Status = evidence.StatusSkipped
	default:
		a.Status = evidence.StatusFailed
		for _, text := range c.FailureMessages {
			format.Fail(a, text)
		}
		c.setValues(a)
	}
	for _, text := range retried {
		a.Attempts = append(a.Attempts, evidence.Attempt{Status: evidence.StatusFailed, Error: format.Message(text)})
	}
	format.PadAttempts(a, c.Invocations.Value-1)
	c.Seen.addTo(a)
	return a
}

func (c *jestCase) setValues(a *evidence.Assertion) {
	if len(c.FailureDetails.Value) == 0 {
		return
	}
	// In JSON, NaN has become null, and a Map, a Set or an Error {}. The message
	// has them right, and the matchers that stand in for values too.
	m := c.FailureDetails.Value[0].MatcherResult
	both := string(m.Expected.Value + m.Actual.Value)
	if m.Name != "" && !strings.Contains(both, "null") && !strings.Contains(both, "{}") && !strings.Contains(both, `"inverse":`) {
		format.SetValues(a, m.Expected.Value, m.Actual.Value, m.Name)
	}
}
