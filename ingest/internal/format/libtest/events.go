package libtest

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

type event struct {
	Type      string           `json:"type"`
	Event     string           `json:"event"`
	Name      string           `json:"name"`
	TestCount int32            `json:"test_count"`
	Passed    int32            `json:"passed"`
	Failed    int32            `json:"failed"`
	Ignored   int32            `json:"ignored"`
	Measured  int32            `json:"measured"`
	ExecTime  format.LooseText `json:"exec_time"`
	Stdout    format.LooseText `json:"stdout"`
	Message   format.LooseText `json:"message"`
	Reason    format.LooseText `json:"reason"`
}

var eventType = lazy(`"type": ?"(?:suite|test|bench)"`)

// event reads a line if it is one of libtest's JSON. whole is false if the file ends inside it.
func (r *reader) event(line string, whole bool) (isEvent bool, err error) {
	// Under --nocapture a test may print in front of an event.
	start := max(0, strings.Index(line, `{ "type": "`))
	if r.open != nil && !r.open.isJSON || !strings.HasPrefix(line[start:], "{") {
		return false, nil
	}
	var e event
	err = json.Unmarshal([]byte(line[start:]), &e, jsontext.AllowInvalidUTF8(true))
	switch {
	case err != nil && !whole:
		return true, format.Truncated("inside an event")
	case !eventType().MatchString(line[start:]) || err == nil && e.Event == "" && e.Type != "bench":
		return false, nil
	case err != nil:
		return true, fmt.Errorf("line %d: an event is malformed, and could have been a failure: run the tests again", r.Text.Line()-1)
	case e.Type == "suite" && e.Event == "started":
		err = r.begin(int(e.TestCount))
		r.open.isJSON = true
		return true, err
	case e.Type == "suite":
		return true, r.end(&summary{e.Event == "ok", int(e.Passed) + int(e.Measured), int(e.Failed), int(e.Ignored), times.Seconds(string(e.ExecTime))})
	case r.open == nil:
		r.Merged().Problem("a test's event lies outside any suite, and was not read: give the output of libtest as it is")
		return true, nil
	}
	r.open.test(e.Name).take(&e)
	return true, r.CheckHeld(len(r.open.tests))
}

func (t *test) take(e *event) {
	switch {
	case e.Event == "started" || e.Event == "timeout": // the latter only says that it is slow
		return
	case t.status == evidence.StatusFailed:
		return
	case e.Event == "ok" || e.Type == "bench":
		t.status = evidence.StatusPassed
	case e.Event == "ignored":
		t.status = evidence.StatusSkipped
	default:
		t.status = evidence.StatusFailed
	}
	t.output, t.message = []byte(e.Stdout), string(e.Message+e.Reason)
	t.timedOut, t.durationMs = e.Reason == "time limit exceeded", times.Seconds(string(e.ExecTime))
	if t.status == evidence.StatusFailed && e.Event != "failed" {
		t.message = fmt.Sprintf("asrun does not know the event %.50q", e.Event)
	}
}
