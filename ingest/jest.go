package ingest

import (
	"cmp"
	"errors"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// A jestFile is one test file in the JSON of Jest or Vitest. Its name comes
// after its cases, which wait for it.
type jestFile struct {
	name, status     string
	cases            []*jestCase
	message, failure looseText
	endTime          looseNumber
}

// read also takes the keys with which Jest calls a results processor.
func (f *jestFile) read(j *jsonReader) error {
	cases := each(j, func(c *jestCase) error {
		f.cases = append(f.cases, c)
		return j.checkHeld(len(f.cases))
	})
	return j.fields(map[string]any{
		"name": &f.name, "assertionResults": cases, "message": &f.message, "status": &f.status, "endTime": &f.endTime,
		"testFilePath": &f.name, "testResults": cases, "failureMessage": &f.failure,
	})
}

type jestCase struct {
	Title           looseText   `json:"title"`
	AncestorTitles  looseList   `json:"ancestorTitles"`
	Status          string      `json:"status"`
	Duration        looseNumber `json:"duration"`
	FailureMessages looseList   `json:"failureMessages"`
	RetryReasons    looseList   `json:"retryReasons"`
	Invocations     looseNumber `json:"invocations"`
	Location        loose[struct {
		Line looseNumber `json:"line"`
	}] `json:"location"`
	FailureDetails loose[[]jestDetail] `json:"failureDetails"`
}

type jestDetail struct {
	MatcherResult struct {
		Name     string     `json:"name"`
		Expected looseValue `json:"expected"`
		Actual   looseValue `json:"actual"`
	} `json:"matcherResult"`
}

func readJest(j *jsonReader) error {
	var start, failedTests, failedSuites looseNumber
	var end float64
	var interrupted, listed bool
	success, before := true, j.failed
	file := func() error {
		var f jestFile
		if err := f.read(j); err != nil {
			return err
		}
		end = max(end, f.endTime.value)
		return f.addTo(j.report)
	}
	err := j.fields(map[string]any{
		"startTime": &start, "success": &success, "wasInterrupted": &interrupted,
		"numFailedTests": &failedTests, "numFailedTestSuites": &failedSuites,
		"testResults": func() error { listed = true; return j.array(file) },
	})
	if err != nil {
		return err
	}
	if !listed {
		return errors.New(`it has no "testResults"`)
	}
	known := facts{startedAt: epoch(start.value)}
	if known.startedAt != "" {
		known.durationMs = millis(end - start.value)
	}
	j.merged().learn(known)
	switch {
	case interrupted:
		return j.stoppedEarly(nil, "the test run was interrupted", "")
	case !success || failedTests.value+failedSuites.value > 0:
		return j.failedWithoutCase(before, nil, "the report says that the run failed, but none of its tests did", "")
	}
	return nil
}

func (f *jestFile) addTo(rep *report) error {
	name, before := rep.relative(f.name), rep.failed
	path := within(nil, name)
	for i, c := range f.cases {
		a := c.assertion()
		a.Path, a.File, f.cases[i] = within(path, c.AncestorTitles...), name, nil
		if err := rep.add(a); err != nil {
			return err
		}
	}
	text := message(string(cmp.Or(f.message, f.failure)))
	switch {
	case rep.failed == before && (f.status == "failed" || f.failure != ""):
		return rep.add(&evidence.Assertion{Name: name, File: name, Status: evidence.StatusFailed, Error: text})
	case strings.Contains(text, "●") && !strings.Contains(text, "Test suite failed to run"):
		return nil // Jest's message only repeats the failures
	}
	return rep.merged().output(printedBy(path, "", text))
}

func (c *jestCase) assertion() *evidence.Assertion {
	a := &evidence.Assertion{Name: string(c.Title), DurationMs: c.Duration.millis(), Line: c.Location.is.Line.line()}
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
			fail(a, text)
		}
		c.setValues(a)
	}
	for _, text := range retried {
		a.Attempts = append(a.Attempts, evidence.Attempt{Status: evidence.StatusFailed, Error: message(text)})
	}
	failedAttempts(a, c.Invocations.value-1)
	return a
}

func (c *jestCase) setValues(a *evidence.Assertion) {
	if len(c.FailureDetails.is) == 0 {
		return
	}
	// In JSON, NaN has become null, and a Map, a Set or an Error {}. The message
	// has them right, and the matchers that stand in for values too.
	m := c.FailureDetails.is[0].MatcherResult
	both := string(m.Expected.value + m.Actual.value)
	if m.Name != "" && !strings.Contains(both, "null") && !strings.Contains(both, "{}") && !strings.Contains(both, `"inverse":`) {
		setValues(a, m.Expected.value, m.Actual.value, m.Name)
	}
}
