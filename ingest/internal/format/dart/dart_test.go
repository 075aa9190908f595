package dart_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

// run writes a run that starts one test, and then has the given events.
func run(events ...string) string {
	return `{"time":0,` + strings.Join(append([]string{
		`"type":"start","protocolVersion":"0.1.1","runnerVersion":null`, `"type":"suite","suite":{"id":0,"platform":"vm","path":"test\\a.dart"}`,
		`"type":"group","group":{"id":1,"name":"g"}`, `"type":"testStart","test":{"id":2,"name":"g t","suiteID":0,"groupIDs":[1],"line":4}`,
	}, events...), "}\n"+`{"time":5,`) + "}\n"
}

const (
	passes = `"type":"testDone","testID":2,"result":"success"`
	hidden = passes + `,"hidden":true`
	throws = `"type":"error","testID":2,"error":"Expected: <2>\n  Actual: <1>\n","stackTrace":"a.dart 5:1 main"`
	good   = `"type":"done","success":true`
	bad    = `"type":"done","success":false`
	title  = " test/a.dart › g › t"
)

var cases = []ingesttest.Case{
	{"passed", run(`"type":"print","testID":2,"message":"hi"`, passes, good) + "[{}]\n", "passed: passed" + title, []string{`"stdout":"hi\n","durationMs":0,"file":"test/a.dart","line":4`}},
	{"failed", run(throws, `"type":"testDone","testID":2,"result":"failure"`, bad), "failed: failed/reported" + title, []string{`"expected":"2","actual":"1"`}},
	{"skipped", run(`"type":"print","testID":2,"messageType":"skip","message":"Skip: slow"`, passes+`,"skipped":true`, good), "unverified: skipped" + title, []string{`"skipReason":"slow"`}},
	{"hidden", run(hidden, good), "unverified: ", nil},
	{"an error after the end", run(hidden, throws, bad), "failed: failed/reported" + title, nil},
	{"retried", run(throws, `"type":"print","testID":2,"message":"Retry: g t"`, passes, good), "passed: passed" + title, []string{`"attempts":[`}},
	{"unknown result", run(`"type":"testDone","testID":2,"result":"melted"`, good), "failed: failed/reported" + title, nil},
	{"unfinished", run(`"type":"done","success":null`), "error: failed/unfinished" + title, nil},
	{"no end", run(passes), "error: passed" + title, nil},
	{"no end before the next run", run(passes) + run(hidden, good), "error: passed" + title, nil},
	{"only the run failed", run(passes, bad), "error: passed" + title, nil},
	{"an error of no test", run(passes, `"type":"error","testID":9`, good), "error: passed" + title, nil},
	{"an error after the run", run(passes, good, throws), "error: passed" + title, nil},
}

func TestDart(t *testing.T) { ingesttest.CheckFormat(t, "dart", cases) }

func TestABrokenEventIsRefused(t *testing.T) {
	for _, last := range []string{`{"te`, `{"testID":2,"err` + "\n"} {
		ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("r", run(passes, good)+last))
	}
}

func TestAListOfEventsIsNotPassedOver(t *testing.T) {
	ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("a", run(passes, good)), ingesttest.Input("b", `[{"protocolVersion":"0.1.1","runnerVersion":null}]`))
}

func FuzzDart(f *testing.F) { ingesttest.Fuzz(f, cases) }
