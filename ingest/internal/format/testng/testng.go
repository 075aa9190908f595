// Package testng reads TestNG's testng-results.xml.
package testng

import (
	"cmp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Sniffer recognises TestNG's XML.
var Sniffer = format.Sniffer{Root: func(root *format.Element) bool { return root.Name == "testng-results" }, Tags: []string{"testng-results"}}

type reader struct {
	format.XMLReader
	sink.Facts
}

// A call is one call of a method.
type call struct {
	*evidence.Assertion
	method  string
	retried bool
}

// Read reads TestNG's XML.
func Read(x format.XMLReader, root *format.Element) error {
	r, before := &reader{XMLReader: x}, x.Failed
	if err := r.group(root, nil); err != nil {
		return err
	}
	r.Merged().Learn(r.Facts)
	if format.Number(root.Attr("failed")) == 0 {
		return nil
	}
	return r.FailedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
}

func (r *reader) group(e *format.Element, path []string) error {
	if e.Name == "suite" {
		r.StartedAt = times.Earlier(r.StartedAt, startOf(e))
		r.DurationMs = times.Sum(r.DurationMs, duration(e))
	}
	var calls []call
	err := r.Each(e, func(child *format.Element) error {
		switch child.Name {
		case "suite", "test", "class":
			// Where TestNG splits its report, a suite only points to its file.
			if url := child.Attr("url"); url != "" {
				r.Merged().Problem("a suite is in the file %s, and was not read: have TestNG write one file, or use its junitreports folder", url)
			}
			return r.group(child, format.ExtendPath(path, child.Attr("name")))
		case "test-method":
			if err := r.Load(child); err != nil {
				return err
			}
			if a := assertion(child, path); child.Attr("is-config") != "true" || a.Status == evidence.StatusFailed {
				calls = append(calls, call{a, child.Attr("name"), child.Attr("retried") == "true"})
			}
			return r.CheckHeld(len(calls))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range joinRetries(calls) {
		if err := r.Add(c.Assertion); err != nil {
			return err
		}
	}
	return nil
}

// joinRetries makes each retried call an attempt of the call that counts, which
// TestNG may list before it. One that no call answers stays, as a failure.
func joinRetries(calls []call) []call {
	byName, byMethod := map[string]*evidence.Assertion{}, map[string]*evidence.Assertion{}
	for _, c := range calls {
		if !c.retried {
			byName[c.Name], byMethod[c.method] = c.Assertion, c.Assertion
		}
	}
	return slices.DeleteFunc(calls, func(c call) bool {
		last := byName[c.Name]
		// Objects are made anew for a retry, and print their addresses.
		if last == nil && strings.Contains(c.Name, "@") {
			last = byMethod[c.method]
		}
		if !c.retried || last == nil {
			return false
		}
		last.Attempts = append(last.Attempts, sink.AsAttempt(c.Assertion))
		return true
	})
}

func assertion(e *format.Element, path []string) *evidence.Assertion {
	a := &evidence.Assertion{Name: e.Attr("name"), Path: path, DurationMs: duration(e)}
	var params, lines []string
	for _, param := range e.ChildrenOf("params") {
		params = append(params, cmp.Or(strings.TrimSpace(param.TextOf("value")), "null"))
	}
	if params != nil && e.Attr("is-config") != "true" {
		a.Name += "[" + strings.Join(params, ", ") + "]"
	}
	for _, line := range e.ChildrenOf("reporter-output") {
		lines = append(lines, strings.TrimSpace(line.Text))
	}
	a.Stdout = format.LooseList(lines).Lines()
	thrown := e.Child("exception")
	message := strings.TrimSpace(thrown.TextOf("message"))
	switch status := e.Attr("status"); {
	case status == "PASS":
		a.Status = evidence.StatusPassed
	case status == "SKIP" && e.Attr("retried") != "true":
		a.Status, a.SkipReason = evidence.StatusSkipped, message
	default:
		trace := strings.TrimSpace(cmp.Or(thrown.TextOf("full-stacktrace"), thrown.TextOf("short-stacktrace")))
		format.Fail(a, format.WithDetail(cmp.Or(message, thrown.Attr("class")), trace))
	}
	return a
}

// startOf reads a time that ends in the name of a zone. Only UTC's says which is meant.
func startOf(e *format.Element) string {
	at, zone, _ := strings.Cut(e.Attr("started-at"), " ")
	if zone == "UTC" || zone == "GMT" {
		at += "Z"
	}
	return at
}

func duration(e *format.Element) *float64 {
	if e.Attr("duration-ms") == "" {
		return nil
	}
	return times.Millis(float64(format.Number(e.Attr("duration-ms"))))
}
