package ingest

import (
	"cmp"
	"errors"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// A jestFile is one test file in the JSON of Jest or Vitest. The second key of
// each pair is what Jest hands to a results processor.
type jestFile struct {
	Name           string      `json:"name"`
	TestFilePath   string      `json:"testFilePath"`
	Cases          []jestCase  `json:"assertionResults"`
	TestResults    []jestCase  `json:"testResults"`
	Message        looseText   `json:"message"`
	FailureMessage looseText   `json:"failureMessage"`
	Status         string      `json:"status"`
	EndTime        looseNumber `json:"endTime"`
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
	files := each(j, func(file *jestFile) error {
		end = max(end, file.EndTime.value)
		return file.addTo(j.report)
	})
	err := j.fields(map[string]any{
		"startTime": &start, "success": &success, "wasInterrupted": &interrupted,
		"numFailedTests": &failedTests, "numFailedTestSuites": &failedSuites,
		"testResults": func() error { listed = true; return files() },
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
		return j.failedWithoutCase(before, nil, "the test run was interrupted", "")
	case !success || failedTests.value+failedSuites.value > 0:
		return j.failedWithoutCase(before, nil, "the report says that the run failed, but none of its tests did", "")
	}
	return nil
}

func (f *jestFile) addTo(rep *report) error {
	name, before := rep.relative(cmp.Or(f.Name, f.TestFilePath)), rep.failed
	path := within(nil, name)
	for _, cases := range [][]jestCase{f.Cases, f.TestResults} {
		for i := range cases {
			a := cases[i].assertion()
			a.Path, a.File = within(path, cases[i].AncestorTitles...), name
			if err := rep.add(a); err != nil {
				return err
			}
		}
	}
	text := message(string(cmp.Or(f.Message, f.FailureMessage)))
	switch {
	case rep.failed == before && (f.Status == "failed" || f.FailureMessage != ""):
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
