// Package robot reads Robot Framework's output.xml, up to version 7.
package robot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Sniffer recognises Robot Framework's output. A robot's description in URDF has the same root, with a name.
var Sniffer = format.Sniffer{
	Root: func(root *format.Element) bool {
		return root.Name == "robot" && root.Attr("generator")+root.Attr("generated") != ""
	},
	Child: func(root, child string) bool { return root == "robot" && child == "suite" },
	Tags:  []string{"robot"},
}

type reader struct {
	format.XMLReader
	// tests wait for the teardowns of their suites.
	tests []*evidence.Assertion
	// settled is set in Rebot's output, whose statuses already allow for those teardowns.
	settled bool
	// stop is the one of stops that a test has.
	stop string
}

// Read reads Robot Framework's output.
func Read(x format.XMLReader, root *format.Element) error {
	r, before := &reader{XMLReader: x, settled: strings.HasPrefix(root.Attr("generator"), "Rebot")}, x.Failed
	return r.Each(root, func(child *format.Element) error {
		switch child.Name {
		case "suite":
			return r.topSuite(child)
		case "statistics":
			return r.statistics(child, before)
		case "errors":
			return r.errors(child)
		}
		return nil
	})
}

func (r *reader) topSuite(e *format.Element) error {
	before := r.Failed
	status, err := r.suite(e, nil)
	for i := 0; err == nil && i < len(r.tests); i++ {
		err = r.Add(r.tests[i])
	}
	if r.tests = nil; err != nil {
		return err
	}
	r.Merged().Learn(sink.Facts{StartedAt: startOf(status), DurationMs: duration(status)})
	if r.stop != "" {
		return r.StoppedEarly(nil, "the test run ended before all its tests had run", r.stop)
	}
	if s := status.Attr("status"); s == "PASS" || s == "SKIP" {
		return nil
	}
	return r.FailedWithoutCase(before, format.ExtendPath(nil, e.Attr("name")), "it did not pass, but none of its tests failed", status.TextOf())
}

// suite returns the suite's status element, if it has one.
func (r *reader) suite(e *format.Element, path []string) (status *format.Element, err error) {
	path = format.ExtendPath(path, e.Attr("name"))
	first := len(r.tests)
	var teardown *format.Element
	var log strings.Builder
	err = r.Each(e, func(child *format.Element) (err error) {
		switch {
		case child.Name == "suite":
			_, err = r.suite(child, path)
		case child.Name == "test":
			err = r.test(child, path, e.Attr("source"))
		case child.Name == "status":
			status, err = child, r.Load(child)
		case child.Name == "kw" && strings.EqualFold(child.Attr("type"), "teardown"):
			teardown, err = r.body(child, &log)
		case child.Name == "kw":
			_, err = r.body(child, &log)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if !r.settled {
		applyTeardown(teardown, r.tests[first:], &log)
	}
	if teardown.Attr("status") == "FAIL" && !slices.ContainsFunc(r.tests[first:], func(a *evidence.Assertion) bool { return a.Status == evidence.StatusFailed }) {
		if err := r.StoppedEarly(path, "its teardown failed", teardown.Text); err != nil {
			return nil, err
		}
	}
	return status, r.Merged().Output(format.SuiteOutput(path, log.String(), ""))
}

// applyTeardown does what Robot leaves to the readers of its output: it wrote
// the tests' statuses before their suite's teardown ran.
func applyTeardown(status *format.Element, tests []*evidence.Assertion, log *strings.Builder) {
	// Each test repeats the message.
	const longest = 1 << 10
	message := status.TextOf()
	if len(message) > longest {
		log.WriteString(message + "\n")
		message = "See the suite's output."
	}
	switch status.Attr("status") {
	case "FAIL":
		message = "Parent suite teardown failed:\n" + message
		for _, a := range tests {
			if a.Status != evidence.StatusSkipped {
				format.Fail(a, message)
			}
		}
	case "SKIP":
		for _, a := range tests {
			if a.Status == evidence.StatusPassed {
				a.Status, a.SkipReason = evidence.StatusSkipped, message
			}
		}
	}
}

func (r *reader) test(e *format.Element, path []string, file string) error {
	var log strings.Builder
	status, err := r.body(e, &log)
	if err != nil {
		return err
	}
	a := &evidence.Assertion{
		Name: e.Attr("name"), Path: path, File: file, Line: format.Number(e.Attr("line")), DurationMs: duration(status),
		Stdout: format.SuiteOutput(nil, log.String(), "").Stdout,
	}
	switch status.Attr("status") {
	case "PASS":
		a.Status = evidence.StatusPassed
	case "SKIP":
		a.Status, a.SkipReason = evidence.StatusSkipped, status.Text
	default:
		format.Fail(a, status.TextOf())
		if slices.Contains(stops, a.Error) {
			r.stop = a.Error
		}
	}
	r.tests = append(r.tests, a)
	return r.CheckHeld(len(r.tests))
}

// stops are the messages of the tests that a signal or a fatal error cut off.
// Those of --exitonfailure are not among them, since that stop was asked for.
var stops = []string{"Execution terminated by signal", "Test execution stopped due to a fatal error."}

// body logs the messages at any depth below e, and returns e's own status element.
func (r *reader) body(e *format.Element, log *strings.Builder) (status *format.Element, err error) {
	err = r.Each(e, func(child *format.Element) (err error) {
		switch child.Name {
		case "status":
			status, err = child, r.Load(child)
		case "msg":
			err = r.Load(child)
			log.WriteString(child.Attr("level") + " " + child.Text + "\n")
		default:
			_, err = r.body(child, log)
		}
		return err
	})
	return status, err
}

func (r *reader) statistics(e *format.Element, before int) error {
	if err := r.Load(e); err != nil {
		return err
	}
	for _, stat := range e.ChildrenOf("total") {
		if format.Number(stat.Attr("fail")) > 0 {
			return r.FailedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
		}
	}
	return nil
}

// errors keeps what Robot lists apart. Any test may log an error, so they fail nothing, as in Robot.
func (r *reader) errors(e *format.Element) error {
	var log strings.Builder
	if _, err := r.body(e, &log); err != nil {
		return err
	}
	if strings.Contains("\n"+log.String(), "\nERROR ") {
		r.Warn("Robot Framework logged errors, which are in the run's output")
	}
	return r.Merged().Output(format.SuiteOutput(nil, "", log.String()))
}

func startOf(status *format.Element) string {
	return cmp.Or(status.Attr("start"), withDashes(status.Attr("starttime")))
}

func duration(status *format.Element) *float64 {
	if elapsed := status.Attr("elapsed"); elapsed != "" {
		return times.Seconds(elapsed)
	}
	return times.Between(startOf(status), withDashes(status.Attr("endtime")))
}

// withDashes rewrites the times of versions before 7, such as 20210219 13:15:45.417.
func withDashes(at string) string {
	if len(at) < len("20060102") {
		return ""
	}
	return at[:4] + "-" + at[4:6] + "-" + at[6:]
}
