package ingest

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// playwright reads the JSON of Playwright Test, one test file at a time.
type playwright struct {
	*jsonReader
	// notRun is set by a test that was neither run nor meant to be skipped.
	notRun bool
}

type playwrightSuite struct {
	Title  string            `json:"title"`
	Specs  []playwrightSpec  `json:"specs"`
	Suites []playwrightSuite `json:"suites"`
}

type playwrightSpec struct {
	Title string           `json:"title"`
	File  looseText        `json:"file"`
	Line  looseNumber      `json:"line"`
	Tests []playwrightTest `json:"tests"`
}

// A playwrightTest is a spec in one project.
type playwrightTest struct {
	ProjectName    string             `json:"projectName"`
	Status         string             `json:"status"`
	ExpectedStatus string             `json:"expectedStatus"`
	Results        []playwrightResult `json:"results"`
	Annotations    loose[[]struct {
		Type        string    `json:"type"`
		Description looseText `json:"description"`
	}] `json:"annotations"`
}

type playwrightResult struct {
	Status      string            `json:"status"`
	Duration    looseNumber       `json:"duration"`
	Error       playwrightError   `json:"error"`
	Errors      []playwrightError `json:"errors"`
	Stdout      playwrightOutput  `json:"stdout"`
	Stderr      playwrightOutput  `json:"stderr"`
	Attachments []struct {
		Name        string `json:"name"`
		ContentType string `json:"contentType"`
		Path        string `json:"path"`
		Body        string `json:"body"`
	} `json:"attachments"`
}

type playwrightError struct {
	Message looseText `json:"message"`
	Stack   looseText `json:"stack"`
	Value   looseText `json:"value"`
}

func (e playwrightError) text() string {
	return withDetail(string(cmp.Or(e.Message, e.Value)), string(e.Stack))
}

type playwrightOutput []struct {
	Text   string `json:"text"`
	Buffer string `json:"buffer"`
}

func (o playwrightOutput) text() *string {
	if o == nil {
		return nil
	}
	var all strings.Builder
	for _, chunk := range o {
		decoded, _ := base64.StdEncoding.DecodeString(chunk.Buffer) // what is readable is kept
		all.WriteString(chunk.Text + string(decoded))
	}
	return new(all.String())
}

func readPlaywright(j *jsonReader) error {
	p := &playwright{jsonReader: j}
	var stats struct {
		StartTime  looseText   `json:"startTime"`
		Duration   looseNumber `json:"duration"`
		Unexpected looseNumber `json:"unexpected"`
	}
	var errs []string
	before := j.failed
	err := j.fields(map[string]any{
		"stats":  &stats,
		"suites": each(j, func(s *playwrightSuite) error { return p.suite(s, nil) }),
		"errors": each(j, func(e *playwrightError) error { errs = append(errs, e.text()); return nil }),
	})
	if err != nil {
		return err
	}
	j.merged().learn(facts{startedAt: string(stats.StartTime), durationMs: stats.Duration.millis()})
	switch {
	case len(errs) > 0 || stats.Unexpected.value > 0:
		return j.failedWithoutCase(before, nil, "the test run failed", strings.Join(errs, "\n\n"))
	case p.notRun:
		return j.failedWithoutCase(before, nil, "the test run ended before all its tests had run", "")
	}
	return nil
}

func (p *playwright) suite(s *playwrightSuite, path []string) error {
	path = within(path, s.Title)
	for _, spec := range s.Specs {
		for i := range spec.Tests {
			a := p.assertion(&spec.Tests[i])
			a.Name, a.File, a.Line = spec.Title, string(spec.File), spec.Line.line()
			a.Path = within(within(nil, spec.Tests[i].ProjectName), path...)
			if err := p.add(a); err != nil {
				return err
			}
		}
	}
	for i := range s.Suites {
		if err := p.suite(&s.Suites[i], path); err != nil {
			return err
		}
	}
	return nil
}

func (p *playwright) assertion(t *playwrightTest) *evidence.Assertion {
	var last playwrightResult
	a := &evidence.Assertion{}
	for i, result := range t.Results {
		for _, file := range result.Attachments {
			a.Attachments = append(a.Attachments, file.Path)
			p.attachBase64(a, file.Name, file.ContentType, file.Body)
		}
		if last = result; i < len(t.Results)-1 {
			a.Attempts = append(a.Attempts, result.attempt(t.ExpectedStatus))
		}
	}
	a.Stdout, a.Stderr, a.DurationMs = last.Stdout.text(), last.Stderr.text(), last.Duration.millis()
	ranAsMeant := last.Status == cmp.Or(t.ExpectedStatus, "passed")
	switch {
	case last.Status == "interrupted":
		last.fail(a)
		a.Reason = evidence.ReasonUnfinished
	case t.Status == "skipped" || t.Status != "unexpected" && last.Status == "skipped" && ranAsMeant:
		a.Status, a.SkipReason = evidence.StatusSkipped, t.skipReason()
		p.notRun = p.notRun || t.ExpectedStatus != "skipped" && len(t.Results) == 0
	case t.Status == "flaky" || t.Status != "unexpected" && ranAsMeant:
		a.Status = evidence.StatusPassed
	default:
		last.fail(a)
	}
	return a
}

func (t *playwrightTest) skipReason() string {
	for _, note := range t.Annotations.is {
		if note.Type == "skip" || note.Type == "fixme" {
			return string(note.Description)
		}
	}
	if t.ExpectedStatus != "skipped" {
		return "did not run"
	}
	return ""
}

func (r *playwrightResult) fail(a *evidence.Assertion) {
	for _, e := range r.Errors {
		fail(a, e.text())
	}
	if len(r.Errors) == 0 {
		fail(a, r.Error.text())
	}
	switch r.Status {
	case "timedOut":
		a.Reason = evidence.ReasonTimeout
	case "passed":
		a.Error = cmp.Or(a.Error, "Expected to fail, but passed.")
	}
}

func (r *playwrightResult) attempt(expected string) evidence.Attempt {
	tried := evidence.Attempt{Stdout: r.Stdout.text(), Stderr: r.Stderr.text(), DurationMs: r.Duration.millis()}
	switch r.Status {
	case "skipped":
		tried.Status = evidence.StatusSkipped
	case cmp.Or(expected, "passed"):
		tried.Status = evidence.StatusPassed
	default:
		var a evidence.Assertion
		r.fail(&a)
		tried.Status, tried.Error = a.Status, allFailures(&a)
	}
	return tried
}
