// Package junit reads JUnit XML in the dialects of the tools that write it.
package junit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// junit reads JUnit XML, which has no one specification.
type junit struct {
	format.XMLReader
	sink.Facts
	// counted is set when a header counts failures; retried, when an attempt
	// that failed could be what it counts.
	counted, retried bool
	// class and classPath remember the last case's, which the next mostly shares.
	class     string
	classPath []string
}

// Sniffer recognises JUnit XML.
var Sniffer = format.Sniffer{
	Root:   func(root *format.Element) bool { return root.Name == "testsuites" || root.Name == "testsuite" },
	Tags:   []string{"testsuites", "testsuite"},
	Starts: []string{"<testsuite"},
}

// Read reads JUnit XML.
func Read(x format.XMLReader, root *format.Element) error {
	j := &junit{XMLReader: x}
	before := x.Failed
	if err := j.suite(root, nil); err != nil {
		return err
	}
	j.DurationMs = cmp.Or(times.Seconds(root.Attr("time")), j.DurationMs)
	j.Merged().Learn(j.Facts)
	if j.counted && !j.retried {
		return j.FailedWithoutCase(before, nil, "the report counts failures, but none of its cases failed", "")
	}
	return nil
}

func (j *junit) suite(e *format.Element, path []string) error {
	if e.Name == "testsuite" {
		path = format.ExtendPath(path, j.Relative(e.Attr("name")))
	}
	j.StartedAt = times.Earlier(j.StartedAt, e.Attr("timestamp"))
	j.counted = j.counted || format.Number(e.Attr("failures")) > 0 || format.Number(e.Attr("errors")) > 0
	own, before := &evidence.Assertion{}, j.Failed
	var inner *float64
	j.classPath = nil
	err := j.Each(e, func(child *format.Element) error {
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
		inner = times.Sum(inner, times.Seconds(child.Attr("time")))
		return j.suite(child, path)
	})
	j.DurationMs, j.classPath = inner, nil
	switch {
	case err != nil || own.Status == "":
		return err
	case j.Failed > before:
		return j.Merged().Output(format.SuiteOutput(path, "", format.AllFailures(own)))
	case len(path) > 0:
		own.Path, own.Name = path[:len(path)-1], path[len(path)-1]
	}
	return j.Add(own)
}

func (j *junit) part(e, suite *format.Element, path []string, own *evidence.Assertion) error {
	switch e.Name {
	case "testcase":
		return j.testCase(e, suite, path)
	case "system-out":
		return j.Merged().Output(format.SuiteOutput(path, e.Text, ""))
	case "system-err":
		return j.Merged().Output(format.SuiteOutput(path, "", e.Text))
	}
	format.Fail(own, junitFailure(e))
	return nil
}

func (j *junit) testCase(e, suite *format.Element, path []string) error {
	a := &evidence.Assertion{
		Name: e.Attr("name"), Path: j.pathOf(e, path), Status: junitStatus(e), DurationMs: times.Seconds(e.Attr("time")),
		File: cmp.Or(e.Attr("file"), suite.Attr("file"), suite.Attr("filepath")), Line: format.Number(e.Attr("line")),
	}
	var reruns []evidence.Attempt
	for _, child := range e.Children {
		switch child.Name {
		case "failure", "error":
			format.Fail(a, junitFailure(child))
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
			if err := j.testCase(child, suite, format.ExtendPath(a.Path, a.Name)); err != nil {
				return err
			}
		}
	}
	a.Attachments = junitAttachments(e)
	applyReruns(a, reruns)
	if a.Status == evidence.StatusFailed && !strings.Contains(a.Error, "\n") {
		a.Error = format.WithDetail(a.Error, cmp.Or(rustPanic(a.Stderr), rustPanic(a.Stdout)))
	}
	j.retried = j.retried || len(a.Attempts) > 0
	return j.Add(a)
}

func joined(before *string, text string) *string {
	if before != nil {
		text = *before + text
	}
	return &text
}

// pathOf adds the case's class to the suites, unless it only repeats something.
func (j *junit) pathOf(e *format.Element, path []string) []string {
	class := cmp.Or(e.Attr("class"), e.Attr("classname"))
	// Node calls every class "test".
	if class == "test" || strings.TrimSpace(class) == strings.TrimSpace(e.Attr("name")) || slices.Contains(path, class) {
		return path
	}
	if class != j.class || len(j.classPath) != len(path)+1 {
		j.class, j.classPath = class, format.ExtendPath(path, j.Relative(class))
	}
	return j.classPath
}

func junitStatus(e *format.Element) evidence.Status {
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

func junitFailure(e *format.Element) string {
	kind, text := e.Attr("type"), format.WithDetail(e.Attr("message"), cmp.Or(e.TextOf("stackTrace"), e.Text))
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

func junitSkipReason(e *format.Element) string {
	// Node writes "true" where no reason was given.
	if said := e.Attr("message"); said != "" && said != "true" {
		return said
	}
	return e.Text
}

func junitAttempt(e *format.Element) evidence.Attempt {
	return evidence.Attempt{
		Status: evidence.StatusFailed, Error: junitFailure(e), DurationMs: times.Seconds(e.Attr("time")),
		Stdout: format.TextOf(e, "system-out"), Stderr: format.TextOf(e, "system-err"),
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
func junitAttachments(e *format.Element) []string {
	var names []string
	for _, child := range e.Children {
		for _, rest, ok := strings.Cut(child.Text, "[[ATTACHMENT|"); ok; _, rest, ok = strings.Cut(rest, "[[ATTACHMENT|") {
			if name, _, closed := strings.Cut(rest[:min(len(rest), sink.NameBytes)], "]]"); closed {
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
