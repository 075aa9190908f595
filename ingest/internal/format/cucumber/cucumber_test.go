package cucumber_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func feature(elements string) string {
	return `[{"elements":[` + elements + `],"name":"F","uri":"file:f.feature"}]`
}

func steps(statuses ...string) string {
	for i, status := range statuses {
		statuses[i] = `{"keyword":"Given ","name":"x","result":{"status":"` + status + `","duration":2000000}}`
	}
	return `[` + strings.Join(statuses, ",") + `]`
}

var jsonCases = []ingesttest.Case{
	{"the worst step", feature(`{"name":"a","line":3,"steps":` + steps("passed", "passed") + `},{"name":"b","steps":` + steps("skipped", "passed") + `},{"name":"c","steps":` + steps("undefined", "skipped") +
		`},{"name":"d","steps":[{"name":"x"}]},{"name":"e"}`), "failed: passed F › a; skipped F › b; failed/reported F › c; failed/reported F › d; skipped F › e",
		[]string{`"file":"f.feature","line":3`, `"durationMs":4`, `[passed] Given x\n`, `"Given x: undefined"`}},
	{"backgrounds and hooks", feature(`{"type":"background","steps":` + steps("failed") + `},{"name":"a","steps":` + steps("skipped") + `},{"name":"b","steps":` + steps("passed") + `},{"name":"c","after":` + steps("failed") +
		`},{"name":"d","steps":[{"result":{"status":"passed"},"after":` + steps("failed") + `}]},{"type":"background","name":"last","steps":` + steps("failed") + `}`),
		"failed: failed/reported F › a; passed F › b; failed/reported F › c; failed/reported F › d; failed/reported F › last", nil},
	{"Behave", `[{"keyword":"Feature","name":"F","location":"f.feature:1","elements":[{"type":"background","steps":[{"name":"x"}]},
		{"name":"a","location":"f.feature:5","status":"passed","steps":[{"result":{"status":"passed","duration":0.5}}]},{"name":"b","status":"skipped","steps":[{}]},{"name":"c","status":"hook_error"}]}]`,
		"failed: passed F › a; skipped F › b; failed/reported F › c", []string{`"durationMs":500`, `"line":5`}},
	{"a feature that failed alone", `[{"uri":"f","status":"failed","elements":[{"name":"a","steps":` + steps("passed") + `}]}]`, "error: passed f › a", nil},
}

const (
	begin = `{"meta":{"protocolVersion":"27"}}
{"gherkinDocument":{"feature":{"name":"F","children":[{"rule":{"name":"R","children":[{"scenario":{"id":"s","name":"<n>","examples":[{"tableBody":[{"id":"row","location":{"line":9}}]}]}}]}}]}}}
{"pickle":{"id":"p","name":"a","uri":"f.feature","astNodeIds":["s","row"],"steps":[{"id":"ps","text":"x"}]}}
{"testRunStarted":{}}
{"testCase":{"id":"c","pickleId":"p","testSteps":[{"id":"ts","pickleStepId":"ps"}]}}
`
	started = `{"testCaseStarted":{"id":"0","testCaseId":"c"}}` + "\n"
	success = `{"testRunFinished":{"success":true}}` + "\n"
)

func try(attempt int, status string) string {
	return fmt.Sprintf(`{"testCaseStarted":{"id":"%d","testCaseId":"c","attempt":%[1]d}}
printed{"testStepFinished":{"testCaseStartedId":"%[1]d","testStepId":"ts","testStepResult":{"status":%q,"message":"m"}}}
{"testCaseFinished":{"testCaseStartedId":"%[1]d"}}
`, attempt, status)
}

var messageCases = []ingesttest.Case{
	{"a retry", begin + try(0, "FAILED") + try(1, "PASSED") + success, "passed: passed F › R › a", []string{`"attempts":[{"status":"failed","error":"m"`, `"line":9`}},
	{"a repeat is no retry", begin + try(0, "FAILED") + try(0, "PASSED") + success, "failed: failed/reported F › R › a; passed F › R › a #2", nil},
	{"two runs", begin + try(0, "PASSED") + success + begin + try(0, "PENDING") + success, "failed: passed F › R › a; failed/reported F › R › a #2", nil},
	{"no end", begin + try(0, "PASSED"), "error: passed F › R › a", nil},
	{"no end before another run", begin + try(0, "PASSED") + begin + try(0, "PASSED") + success, "error: passed F › R › a; passed F › R › a #2", nil},
	{"an unfinished case", begin + started + success, "failed: failed/reported F › R › a", nil},
	{"a step with no result", begin + started + `{"testCaseFinished":{"testCaseStartedId":"0"}}` + "\n" + success, "failed: failed/reported F › R › a", nil},
	{"a case that never started", begin + success, "error: ", nil},
	{"no success", begin + try(0, "PASSED") + `{"testRunFinished":{"success":false}}`, "error: passed F › R › a", nil},
	{"a hook of the run", begin + try(0, "PASSED") + `{"testRunHookFinished":{"result":{"status":"FAILED"}}}` + "\n" + success, "error: passed F › R › a", nil},
	{"a parse error", begin + `{"parseError":{"message":"m"}}` + "\n" + try(0, "PASSED") + success, "error: passed F › R › a", nil},
	{"another report", begin + try(0, "PASSED") + success + "1..1\nnot ok 1\n", "error: passed F › R › a", nil},
}

func TestJSON(t *testing.T) { ingesttest.CheckFormat(t, "cucumber", jsonCases) }

func TestMessages(t *testing.T) { ingesttest.CheckFormat(t, "cucumber-messages", messageCases) }

func TestABrokenMessageIsRefused(t *testing.T) {
	for _, rest := range []string{`{"testStepFinished":{"te`, `{"testStepF`, `{"testStepFinished":{"te` + "\n" + success} {
		ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("r", begin+try(0, "PASSED")+rest))
	}
}

func FuzzJSON(f *testing.F) { ingesttest.Fuzz(f, jsonCases) }

func FuzzMessages(f *testing.F) { ingesttest.Fuzz(f, messageCases) }
