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
	tally
	root *format.Element
	// unexplained is set when a header counts failures that no earlier attempt
	// accounts for; warned, once one has counted too many tests.
	unexplained, warned bool
	// repeatedMs is the time of the suites that were counted from another file.
	repeatedMs *float64
	// class and classPath remember the last case's, which the next mostly shares.
	class     string
	classPath []string
	// rootFile is the file of Mocha's last root suite.
	rootFile string
}

// Sniffer recognises JUnit XML.
var Sniffer = format.Sniffer{
	Root:   func(root *format.Element) bool { return root.Name == "testsuites" || root.Name == "testsuite" },
	Tags:   []string{"testsuites", "testsuite"},
	Starts: []string{"<testsuite"},
}

// A suite is an element that holds cases, while it is being read.
type suite struct {
	*format.Element
	path []string
	// own has the failures that are in no case, and start is the tally before the suite.
	own   evidence.Assertion
	start tally
	// The cases of pytest are held until the suite ends.
	pytest bool
	held   []heldCase
	// failures names the failed cases of a suite that may be in two files, and
	// repeat is set in the second.
	failures map[string]bool
	repeat   bool
}

// A tally counts what a header may count.
type tally struct {
	cases int
	// attempts are the failed tries that have elements of their own.
	attempts int
	// teardowns are pytest's failed ones, which it may count as tests.
	teardowns int
	// failures are those of the failed cases. excused are the cases that hold one and did not fail.
	failures, excused int
}

// Read reads JUnit XML.
func Read(x format.XMLReader, root *format.Element) error {
	j := &junit{XMLReader: x, root: root}
	before := x.Failed
	if err := j.suite(root, nil); err != nil {
		return err
	}
	j.DurationMs = cmp.Or(times.Seconds(root.Attr("time")), j.DurationMs)
	if j.DurationMs != nil && j.repeatedMs != nil {
		j.DurationMs = new(max(*j.DurationMs-*j.repeatedMs, 0))
	}
	j.Merged().Learn(j.Facts)
	if j.unexplained {
		return j.FailedWithoutCase(before, nil, "the report counts failures, but none of its cases failed", "")
	}
	return nil
}

func (j *junit) suite(e *format.Element, path []string) error {
	if e.Name == "testsuite" {
		path = format.ExtendPath(path, j.Relative(e.Attr("name")))
	}
	j.StartedAt = times.Earlier(j.StartedAt, e.Attr("timestamp"))
	s, before := &suite{Element: e, path: path, start: j.tally}, j.Failed
	s.pytest = e.Attr("name") == "pytest" || j.root.Attr("name") == "pytest tests"
	if j.findTwin(s, e == j.root); s.repeat {
		j.repeatedMs = times.Sum(j.repeatedMs, times.Seconds(e.Attr("time")))
	}
	j.noteRootSuite(e)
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
			return j.part(child, s)
		}
		// Whatever else a dialect wraps its cases in is read as a suite.
		inner = times.Sum(inner, times.Seconds(child.Attr("time")))
		return j.suite(child, path)
	})
	if err != nil {
		return err
	}
	j.DurationMs, j.classPath = inner, nil
	for _, c := range s.pytestTests() {
		if err := j.add(s, c.Assertion); err != nil {
			return err
		}
	}
	j.checkHeader(s)
	switch own := &s.own; {
	case own.Status == "":
		return nil
	case j.Failed > before:
		return j.FailedWithoutCase(before, path, "the suite failed", format.AllFailures(own))
	case len(path) > 0:
		own.Path, own.Name = path[:len(path)-1], path[len(path)-1]
	}
	return j.add(s, &s.own)
}

// checkHeader compares what a suite says of itself with what it held.
func (j *junit) checkHeader(s *suite) {
	cases, attempts := j.cases-s.start.cases, j.attempts-s.start.attempts
	status, _ := junitStatus(s.Element)
	failures := format.Number(s.Attr("failures")) + format.Number(s.Attr("errors"))
	j.unexplained = j.unexplained || status == evidence.StatusFailed || failures > attempts
	if failures > attempts+j.failures-s.start.failures {
		const text = "the report counts more failures than its failed cases hold"
		if j.excused > s.start.excused {
			j.Merged().Problem(text) // one that was taken as allowed may not have been
		} else {
			j.Doubt(text)
		}
	}
	// Catch2, whose host is always "tbd", counts assertions as tests.
	counted := format.Number(s.Attr("tests"))
	if counted > cases+attempts+j.teardowns-s.start.teardowns && s.Attr("hostname") != "tbd" && !j.warned {
		j.warned = true
		j.Warn("a header counts %d tests where there are %d, so some results may be missing", counted, cases)
	}
}

// add records a case, unless its suite was counted from another file. A failure that was not there is kept.
func (j *junit) add(s *suite, a *evidence.Assertion) error {
	failed := a.Status == evidence.StatusFailed
	switch {
	case s.repeat && !failed:
		return nil
	case s.repeat && s.failures[a.Name]:
		j.Failed++
		return nil
	case failed && s.failures != nil && !s.repeat:
		s.failures[strings.Clone(a.Name)] = true
	}
	j.Leg, j.LegName = s.Attr("hostname"), j.projectOf(s)
	return j.Add(a)
}

func (j *junit) part(e *format.Element, s *suite) error {
	switch {
	case e.Name == "testcase":
		return j.testCase(e, s, s.path)
	case e.Name == "error" || e.Name == "failure":
		format.Fail(&s.own, junitFailure(e))
		return nil
	case s.repeat:
		return nil
	case e.Name == "system-out":
		return j.Merged().Output(format.SuiteOutput(s.path, e.Text, ""))
	}
	return j.Merged().Output(format.SuiteOutput(s.path, "", e.Text))
}

func (j *junit) testCase(e *format.Element, suite *suite, path []string) error {
	status, _ := junitStatus(e)
	a := &evidence.Assertion{
		Name: e.Attr("name"), Path: j.pathOf(e, path), Status: status, DurationMs: times.Seconds(e.Attr("time")),
		File: cmp.Or(e.Attr("file"), suite.Attr("file"), suite.Attr("filepath"), j.impliedFile(suite)), Line: format.Number(e.Attr("line")),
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
	j.attempts += len(a.Attempts) + len(reruns)
	hadFailure := a.Status == evidence.StatusFailed
	correctStatus(a, e)
	applyReruns(a, reruns)
	if a.Status == evidence.StatusFailed {
		j.failures += 1 + len(a.MoreFailures)
	} else if hadFailure {
		j.excused++
	}
	if a.Status == evidence.StatusFailed && !strings.Contains(a.Error, "\n") {
		a.Error = format.WithDetail(a.Error, cmp.Or(rustPanic(a.Stderr), rustPanic(a.Stdout)))
	}
	switch {
	case suite.cutOff(e, j.cases-suite.start.cases):
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonUnfinished
		j.Merged().Problem("the test run was interrupted")
	case a.Status == evidence.StatusFailed && a.Name == "internal" && e.Attr("classname") == "pytest":
		j.Merged().Problem("the test run ended with an internal error of pytest")
	}
	j.cases++
	if !suite.pytest {
		return j.add(suite, a)
	}
	teardown := isTeardownError(e)
	if teardown {
		j.teardowns++
	}
	suite.held = append(suite.held, heldCase{a, [2]string{e.Attr("classname"), a.Name}, teardown})
	return j.CheckHeld(len(suite.held))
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
