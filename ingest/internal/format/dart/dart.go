// Package dart reads the events of the JSON reporter of dart test and flutter test.
package dart

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Sniffer recognises the first event.
var Sniffer = format.Sniffer{
	Keys: func(has func(...string) bool) bool { return has("protocolVersion") && has("runnerVersion") },
	// Events that were gathered into a list are not read, but must not be passed over.
	InList: true,
}

type event struct {
	Type        string             `json:"type"`
	Time        format.LooseNumber `json:"time"`
	Suite       node               `json:"suite"`
	Group       node               `json:"group"`
	Test        node               `json:"test"`
	TestID      int                `json:"testID"`
	Result      string             `json:"result"`
	Skipped     bool               `json:"skipped"`
	Hidden      bool               `json:"hidden"`
	Success     *bool              `json:"success"`
	MessageType format.LooseText   `json:"messageType"`
	Message     format.LooseText   `json:"message"`
	Error       format.LooseText   `json:"error"`
	StackTrace  format.LooseText   `json:"stackTrace"`
}

// A node is a suite, a group or a test. A name begins with that of its group.
type node struct {
	ID       int                `json:"id"`
	Name     string             `json:"name"`
	Path     string             `json:"path"`
	Platform string             `json:"platform"`
	SuiteID  int                `json:"suiteID"`
	GroupIDs []int              `json:"groupIDs"`
	Line     format.LooseNumber `json:"line"`
	RootLine format.LooseNumber `json:"root_line"`
}

type test struct {
	node node
	evidence.Assertion
	started      float64
	done, hidden bool
	printed      []byte
}

// A run holds its tests until it is done, since one can fail after its own end.
type run struct {
	*format.Report
	suites, groups map[int]node
	tests          []*test
	byID           map[int]*test
}

// Read reads the events of any number of runs.
func Read(rep *format.Report) error {
	var r *run
	var other []byte
	started := false
	defer func() { rep.Leg = "" }()
	for raw := rep.Text.ReadLine(); len(raw) > 0; raw = rep.Text.ReadLine() {
		line := string(raw)
		var e event
		err := json.Unmarshal(raw, &e, jsontext.AllowInvalidUTF8(true))
		switch {
		case err != nil && strings.HasPrefix(line, "{") && !strings.HasSuffix(line, "\n"):
			return format.Truncated("inside an event")
		case err != nil && (strings.Contains(line, `"testID":`) || strings.Contains(line, `"suiteID":`) || strings.Contains(line, `"runnerVersion":`)):
			return fmt.Errorf("line %d: an event is malformed, and could have been a failure: give the reporter's output as it is, with one event on each line", rep.Text.Line()-1)
		case err != nil || e.Type == "" || !e.Time.Known:
			other, err = append(other, line...), nil
			if rep.StartsReport(strings.TrimSpace(line)) {
				rep.Merged().Problem("a report in another format is among Dart's events, and was not read: give each report a file of its own")
			}
		case e.Type == "start":
			err, started = r.end(&event{}), true
			r = &run{Report: rep, suites: map[int]node{}, groups: map[int]node{}, byID: map[int]*test{}}
		case r == nil:
			rep.Merged().Problem("an event lies outside any run of Dart's tests, and was not read")
		case e.Type == "done":
			err, r = r.end(&e), nil
		default:
			err = r.event(&e)
		}
		if err != nil {
			return err
		}
	}
	if !started {
		return errors.New("it has no start event on a line of its own: give the output of dart test --reporter json as it is")
	}
	if err := r.end(&event{}); err != nil {
		return err
	}
	return rep.Merged().Output(format.SuiteOutput(nil, string(other), ""))
}

func (r *run) event(e *event) error {
	switch t := r.byID[e.TestID]; {
	case e.Type == "suite":
		r.suites[e.Suite.ID] = e.Suite
	case e.Type == "group":
		r.groups[e.Group.ID] = e.Group
	case e.Type == "testStart":
		t = &test{node: e.Test, started: e.Time.Value}
		r.tests, r.byID[t.node.ID] = append(r.tests, t), t
		return r.CheckDepth(len(t.node.GroupIDs))
	case t != nil:
		t.take(e)
	case e.Type == "error" || e.Type == "testDone":
		return r.StoppedEarly(nil, "the report has a result of a test that it never started", string(e.Error))
	}
	return r.CheckHeld(max(len(r.tests), len(r.groups), len(r.suites)))
}

func (t *test) take(e *event) {
	switch message := string(e.Message); {
	case e.Type == "error":
		format.Fail(&t.Assertion, strings.TrimRight(string(e.Error), "\n")+"\n"+string(e.StackTrace))
	case e.Type == "print" && e.MessageType == "skip":
		t.SkipReason = strings.TrimPrefix(message, "Skip: ")
	case e.Type == "print" && message == "Retry: "+t.node.Name && !t.done && t.Status == evidence.StatusFailed:
		t.Attempts = append(t.Attempts, sink.AsAttempt(&t.Assertion))
		t.Status, t.Error, t.MoreFailures = "", "", nil
	case e.Type == "print":
		t.printed = append(append(t.printed, message...), '\n')
	case e.Type == "testDone":
		t.done, t.hidden, t.DurationMs = true, e.Hidden, times.Millis(e.Time.Value-t.started)
		switch {
		case e.Result == "failure" || e.Result == "error":
			t.Status = evidence.StatusFailed
		case e.Result != "success":
			format.Fail(&t.Assertion, fmt.Sprintf("asrun does not know the result %.50q", e.Result))
		case e.Skipped:
			t.Status = cmp.Or(t.Status, evidence.StatusSkipped)
		default:
			t.Status = cmp.Or(t.Status, evidence.StatusPassed)
		}
	}
}

// end records the run, if there is one. An empty event is the end that never came.
func (r *run) end(done *event) error {
	if r == nil {
		return nil
	}
	before := r.Failed
	for _, t := range r.tests {
		if t.hidden && t.Status != evidence.StatusFailed {
			continue
		}
		r.Leg = r.suites[t.node.SuiteID].Platform
		if err := r.Add(r.assertion(t)); err != nil {
			return err
		}
	}
	r.Merged().Learn(sink.Facts{DurationMs: done.Time.Millis()})
	switch {
	case done.Success == nil:
		return r.StoppedEarly(nil, "the run was closed before all its tests were done", "")
	case !*done.Success:
		return r.FailedWithoutCase(before, nil, "the report says that the run failed, but none of its tests did", "")
	}
	return nil
}

func (r *run) assertion(t *test) *evidence.Assertion {
	a, suite := &t.Assertion, r.suites[t.node.SuiteID]
	// The root line is given where a helper in another file declares the test, as Flutter's testWidgets does.
	a.File, a.Line = strings.ReplaceAll(r.Relative(suite.Path), `\`, "/"), cmp.Or(t.node.RootLine.Line(), t.node.Line.Line())
	if suite.Platform != "vm" {
		a.Path = format.ExtendPath(nil, suite.Platform)
	}
	a.Path = format.ExtendPath(a.Path, a.File)
	outer := ""
	for _, id := range t.node.GroupIDs {
		if name := r.groups[id].Name; len(name) > len(outer) && strings.HasPrefix(t.node.Name, name+" ") {
			a.Path, outer = format.ExtendPath(a.Path, name[len(outer):]), name
		}
	}
	a.Name = strings.TrimSpace(t.node.Name[len(outer):])
	if len(t.node.GroupIDs) == 0 && a.Name == "loading "+suite.Path {
		a.Name, a.NotLoaded = "loading", a.Status == evidence.StatusFailed
	}
	if t.printed != nil {
		a.Stdout = new(string(t.printed))
	}
	switch {
	case !t.done:
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonUnfinished
	case strings.HasPrefix(a.Error, "TimeoutException after ") && strings.Contains(a.Error, "Test timed out"):
		a.Reason = evidence.ReasonTimeout
	}
	if a.Status != evidence.StatusSkipped {
		a.SkipReason = ""
	}
	return a
}
