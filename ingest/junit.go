package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// junit reads JUnit XML, which has no one specification.
type junit struct {
	xmlReader
	facts
	// counted is set when a header counts failures; retried, when an attempt
	// that failed could be what it counts.
	counted, retried bool
	// class and classPath remember the last case's, which the next mostly shares.
	class     string
	classPath []string
}

func readJUnit(x xmlReader, root *element) error {
	j := &junit{xmlReader: x}
	before := x.failed
	if err := j.suite(root, nil); err != nil {
		return err
	}
	j.durationMs = cmp.Or(seconds(root.Attr("time")), j.durationMs)
	j.merged().learn(j.facts)
	if j.counted && !j.retried {
		return j.failedWithoutCase(before, nil, "the report counts failures, but none of its cases failed", "")
	}
	return nil
}

func (j *junit) suite(e *element, path []string) error {
	if e.Name == "testsuite" {
		path = within(path, j.relative(e.Attr("name")))
	}
	j.startedAt = earlier(j.startedAt, e.Attr("timestamp"))
	j.counted = j.counted || number(e.Attr("failures")) > 0 || number(e.Attr("errors")) > 0
	own, before := &evidence.Assertion{}, j.failed
	var inner *float64
	j.classPath = nil
	err := j.Each(e, func(child *element) error {
		switch child.Name {
		case "properties":
			return nil
		case "testcase", "error", "failure", "system-out", "system-err":
			if err := j.Load(child); err != nil {
				return err
			}
			return j.part(child, e, path, own)
		}
		// Whatever else a dialect wraps its cases in is read as a suite.
		inner = sum(inner, seconds(child.Attr("time")))
		return j.suite(child, path)
	})
	j.durationMs, j.classPath = inner, nil
	switch {
	case err != nil || own.Status == "":
		return err
	case j.failed > before:
		return j.merged().output(printedBy(path, "", allFailures(own)))
	case len(path) > 0:
		own.Path, own.Name = path[:len(path)-1], path[len(path)-1]
	}
	return j.add(own)
}

func allFailures(a *evidence.Assertion) string {
	texts := []string{a.Error}
	for _, f := range a.MoreFailures {
		texts = append(texts, f.Error)
	}
	return strings.Join(texts, "\n\n")
}

func (j *junit) part(e, suite *element, path []string, own *evidence.Assertion) error {
	switch e.Name {
	case "testcase":
		return j.testCase(e, suite, path)
	case "system-out":
		return j.merged().output(printedBy(path, e.Text, ""))
	case "system-err":
		return j.merged().output(printedBy(path, "", e.Text))
	}
	fail(own, junitFailure(e))
	return nil
}

func (j *junit) testCase(e, suite *element, path []string) error {
	a := &evidence.Assertion{
		Name: e.Attr("name"), Path: j.pathOf(e, path), Status: junitStatus(e), DurationMs: seconds(e.Attr("time")),
		File: cmp.Or(e.Attr("file"), suite.Attr("file"), suite.Attr("filepath")), Line: number(e.Attr("line")),
	}
	var reruns []evidence.Attempt
	for _, child := range e.Children {
		switch child.Name {
		case "failure", "error":
			fail(a, junitFailure(child))
		case "skipped":
			a.SkipReason = junitSkipReason(child)
			if a.Status == evidence.StatusPassed {
				a.Status = evidence.StatusSkipped
			}
		case "flakyFailure", "flakyError", "rerun":
			a.Attempts = append(a.Attempts, junitAttempt(child))
		case "rerunFailure", "rerunError":
			reruns = append(reruns, junitAttempt(child))
		case "system-out":
			a.Stdout = joined(a.Stdout, child.Text)
		case "system-err":
			a.Stderr = joined(a.Stderr, child.Text)
		case "testcase":
			if err := j.testCase(child, suite, within(a.Path, a.Name)); err != nil {
				return err
			}
		}
	}
	a.Attachments = junitAttachments(e)
	applyReruns(a, reruns)
	if a.Status == evidence.StatusFailed && !strings.Contains(a.Error, "\n") {
		a.Error = withDetail(a.Error, cmp.Or(rustPanic(a.Stderr), rustPanic(a.Stdout)))
	}
	j.retried = j.retried || len(a.Attempts) > 0
	return j.add(a)
}

func joined(before *string, text string) *string {
	if before != nil {
		text = *before + text
	}
	return &text
}

// pathOf adds the case's class to the suites, unless it only repeats something.
func (j *junit) pathOf(e *element, path []string) []string {
	class := cmp.Or(e.Attr("class"), e.Attr("classname"))
	// Node calls every class "test".
	if class == "test" || strings.TrimSpace(class) == strings.TrimSpace(e.Attr("name")) || slices.Contains(path, class) {
		return path
	}
	if class != j.class || len(j.classPath) != len(path)+1 {
		j.class, j.classPath = class, within(path, j.relative(class))
	}
	return j.classPath
}

func junitStatus(e *element) evidence.Status {
	for _, said := range [...]string{e.Attr("status"), e.Attr("result")} {
		switch strings.ToLower(said) {
		case "fail", "failed", "failure", "error", "errored", "broken", "timeout", "timedout", "aborted":
			return evidence.StatusFailed
		case "disabled", "notrun", "skip", "skipped", "ignored", "pending", "untested", "suppressed":
			return evidence.StatusSkipped
		}
	}
	if e.Attr("ignored") == "true" {
		return evidence.StatusSkipped
	}
	return evidence.StatusPassed
}

func junitFailure(e *element) string {
	kind, text := e.Attr("type"), withDetail(e.Attr("message"), cmp.Or(e.TextOf("stackTrace"), e.Text))
	if text == "" {
		return kind
	}
	named := strings.HasSuffix(kind, "Error") || strings.HasSuffix(kind, "Exception") || strings.HasSuffix(kind, "ComparisonFailure")
	if named && !strings.Contains(text, kind[strings.LastIndexByte(kind, '.')+1:]) {
		return kind + ": " + text
	}
	return text
}

// rustPanic returns the message of the one panic in a test's output, which is
// the only place where libtest and older versions of nextest have it.
func rustPanic(output *string) string {
	const sign = " panicked at "
	if output == nil || strings.Count(*output, sign) != 1 {
		return ""
	}
	text := (*output)[strings.LastIndexByte((*output)[:strings.Index(*output, sign)], '\n')+1:]
	text, _, _ = strings.Cut(text, "\nstack backtrace:")
	text, _, _ = strings.Cut(text, "\nnote: run with ")
	return text
}

func junitSkipReason(e *element) string {
	// Node writes "true" where no reason was given.
	if said := e.Attr("message"); said != "" && said != "true" {
		return said
	}
	return e.Text
}

func junitAttempt(e *element) evidence.Attempt {
	return evidence.Attempt{
		Status: evidence.StatusFailed, Error: junitFailure(e), DurationMs: seconds(e.Attr("time")),
		Stdout: textOf(e, "system-out"), Stderr: textOf(e, "system-err"),
	}
}

// applyReruns makes the last try the case. Surefire makes it the first.
func applyReruns(a *evidence.Assertion, reruns []evidence.Attempt) {
	if len(reruns) == 0 {
		return
	}
	if a.Status == evidence.StatusFailed {
		a.Attempts = append(a.Attempts, evidence.Attempt{Status: a.Status, Error: a.Error, Stdout: a.Stdout, Stderr: a.Stderr, DurationMs: a.DurationMs})
	}
	last := reruns[len(reruns)-1]
	a.Attempts = append(a.Attempts, reruns[:len(reruns)-1]...)
	a.Status, a.Error, a.Stdout, a.Stderr = evidence.StatusFailed, cmp.Or(last.Error, a.Error), last.Stdout, last.Stderr
	a.DurationMs = cmp.Or(last.DurationMs, a.DurationMs)
}

// junitAttachments follows Jenkins's convention, and that of properties.
func junitAttachments(e *element) []string {
	var names []string
	for _, child := range e.Children {
		for _, rest, ok := strings.Cut(child.Text, "[[ATTACHMENT|"); ok; _, rest, ok = strings.Cut(rest, "[[ATTACHMENT|") {
			if name, _, closed := strings.Cut(rest[:min(len(rest), nameBytes)], "]]"); closed {
				name, _, _ = strings.Cut(name, "|")
				names = append(names, name)
			}
		}
	}
	for _, property := range e.ChildrenOf("properties") {
		if name := cmp.Or(property.Attr("value"), strings.TrimSpace(property.Text)); strings.HasPrefix(property.Attr("name"), "attachment") && !strings.HasPrefix(name, "data:") {
			names = append(names, name)
		}
	}
	return names
}
