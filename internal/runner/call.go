package runner

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// An event is a line of a worker's report. The code under test shares the
// worker's process and could write one, but no line can claim more than a
// return or a throw could.
type event struct {
	Event string         `json:"event"`
	Value evidence.Value `json:"value"`
	// Text is an error's type and message, or says what has no JSON form.
	Text  string `json:"text"`
	Stack string `json:"stack"`
}

// readEvents returns how far the call got, and the crash that ended the process,
// if any. Either may be the zero event.
func readEvents(r sandbox.Result) (call, crash event, err error) {
	report, _ := r.File(resultFile)
	for line := range bytes.Lines(r.Scrub(report)) {
		var e event
		if err := json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true)); err != nil {
			return call, crash, err
		}
		switch {
		case e.Event == "crashed":
			crash = e
		case call.Event == "" && e.Event == "stalled": // still loading, and for ever
		case call.Event == "" || call.Event == "loaded" || call.Event == "stalled":
			call = e
		default:
			return call, crash, fmt.Errorf("%q follows %q", e.Event, call.Event)
		}
	}
	return call, crash, nil
}

// noteCall notes what a function did. A worker exits with 0 after a return and
// with 1 after a throw; any other end spoils the result.
func noteCall(a *evidence.Assertion, r sandbox.Result) {
	call, crash, err := readEvents(r)
	when, exit := "after returning", 0
	switch {
	case r.Omitted > 0:
		a.Reason, a.Error = evidence.ReasonMismatch, fmt.Sprintf("the function returned more than %d MiB of JSON", mostResult>>20)
		return
	case err != nil:
		a.Reason, a.Error = evidence.ReasonUnfinished, "the function's result is unreadable: "+err.Error()
		return
	case call.Event == "not-loaded":
		a.NotLoaded, a.Thrown, a.Error = true, &call.Text, call.Stack
		return
	case call.Event == "no-json":
		a.Reason, a.Error = evidence.ReasonMismatch, fmt.Sprintf("the function returned %s, which has no JSON form", call.Text)
		return
	case call.Event == "stalled":
		a.Reason, a.Error = evidence.ReasonUnfinished, "the function's promise never settled"
		return
	case call.Event == "returned":
		a.Actual = call.Value
	case call.Event == "threw":
		when, exit = "after throwing", 1
	case call.Event == "loaded":
		when, exit = "before returning", -1
	default:
		// A time-out or a kill has its own reason, which `because` can name.
		when, exit, a.NotLoaded = "while it was being loaded", -1, r.ExitCode >= 0 && r.Exceeded == ""
	}
	switch {
	case crash.Event != "":
		a.Reason, a.Error = evidence.ReasonThrew, fmt.Sprintf("the code crashed %s: %s%s%s", when, crash.Text, stackFollows, crash.Stack)
	case r.ExitCode != exit:
		a.Reason, a.Error = evidence.ReasonUnfinished, fmt.Sprintf("the code %s %s", ending(r), when)
	case call.Event == "threw":
		a.Thrown, a.Error = &call.Text, call.Stack
	}
}
