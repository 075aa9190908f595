package javascript_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const (
	playwrightPass = `{"status":"expected","results":[{"status":"passed"}]}`
	playwrightFail = `{"status":"unexpected","results":[{"status":"failed"}]}`
)

var jestCases = []ingesttest.Case{
	{"details", `{"numTotalTests":4,"startTime":1800000000000,"success":false,"testResults":[{"name":"[sandbox]/a.test.js","status":"failed","assertionResults":[
		{"title":"again","ancestorTitles":["cart"],"status":"passed","invocations":3,"retryReasons":["slow"],"duration":2,"location":{"line":5}},
		{"title":"soon","status":"todo","duration":null,"location":null},
		{"title":"fields","status":"failed","failureMessages":["one","two"],"failureDetails":[{"matcherResult":{"name":"toBe","expected":1,"actual":"1"}}]},
		{"title":"nan","status":"failed","failureMessages":["Expected: 1\nReceived: NaN"],"failureDetails":[{"matcherResult":{"name":"toBe","expected":1,"actual":null}}]}]}]}`,
		"failed: passed a.test.js › cart › again; skipped a.test.js › soon; failed/reported a.test.js › fields; failed/reported a.test.js › nan",
		[]string{`"attempts":[{"status":"failed","error":"slow"},{"status":"failed"}],"durationMs":2,"file":"a.test.js","line":5`,
			`"expected":1,"actual":"1","valuesFrom":"report","error":"one","moreFailures":[{"error":"two"}]`, `"actual":"NaN"`, "2027-01-15T08:00:00Z"}},
	{"a file that did not load", `{"success":false,"testResults":[{"name":"b.js","status":"failed","message":"SyntaxError","assertionResults":[]}]}`,
		"failed: failed/reported b.js", []string{`"error":"SyntaxError"`}},
	{"no success", `{"success":false,"testResults":[{"name":"a","assertionResults":[{"title":"t","status":"passed"}]}]}`, "error: passed a › t", nil},
	{"interrupted after a failure", `{"success":false,"wasInterrupted":true,"testResults":[{"name":"a","assertionResults":[{"title":"t","status":"failed"}]}]}`, "error: failed/reported a › t", nil},
	{"interrupted", `{"success":true,"wasInterrupted":true,"testResults":[{"name":"a","assertionResults":[{"title":"t","status":"passed"}]}]}`, "error: passed a › t", nil},
	{"chatter, and a second workspace", "> jest {x}\n{\"level\":30}\n{ a: 1 }" + `{"numTotalTests":1,"testResults":[{"name":"a","assertionResults":[{"title":"t","status":"passed"}]}]}` +
		"\nnext\n" + `{"numTotalTests":1,"testResults":[{"name":"b","assertionResults":[{"title":"t","status":"failed"}]}]}` + "\nDone in 1s.",
		"failed: passed a › t; failed/reported b › t", []string{`> jest {x}\n{\"level\":30}\n{ a: 1 }\nnext\n\nDone in 1s.`}},
}

func TestJest(t *testing.T) { ingesttest.CheckFormat(t, "jest", jestCases) }

func FuzzJest(f *testing.F) { ingesttest.Fuzz(f, jestCases) }

var mochaCases = []ingesttest.Case{
	{"details", `{"stats":{"duration":9},"tests":[{"title":"a","fullTitle":"s a","currentRetry":1,"err":{}},{"title":"b","fullTitle":"s b","err":{}},
		{"title":"c","fullTitle":"s c","err":{"message":"no","stack":"Error: no\n at c","expected":"1","actual":"2"}},{"title":"d","fullTitle":"s d","err":{}}],
		"pending":[{"title":"b","fullTitle":"s b","err":{}}],"passes":[{"title":"a","fullTitle":"s a","currentRetry":1,"err":{}}],
		"failures":[{"title":"c","fullTitle":"s c","err":{"message":"no","stack":"Error: no\n at c","expected":"1","actual":"2"}},{"title":"hook","fullTitle":"s hook","err":{"message":"x"}}]}`,
		"failed: passed s › a; skipped s › b; failed/reported s › c; failed/unfinished s › d; failed/reported s › hook",
		[]string{`"attempts":[{"status":"failed"}]`, `"expected":"1","actual":"2","valuesFrom":"report","error":"Error: no\n at c"`}},
	{"not an equality", `{"stats":{},"tests":[{"title":"a","err":{"message":"expected 1 to be above 2","expected":"2","actual":"1"}}]}`,
		"failed: failed/reported a", []string{`"reason":"reported","error"`}},
	{"failures only in the counts", `{"stats":{"failures":1},"tests":[{"title":"a"}],"passes":[{"title":"a"}]}`, "error: passed a", nil},
}

func TestMocha(t *testing.T) { ingesttest.CheckFormat(t, "mocha", mochaCases) }

func FuzzMocha(f *testing.F) { ingesttest.Fuzz(f, mochaCases) }

var playwrightCases = []ingesttest.Case{
	{"details", ingesttest.Playwright(`
		{"projectName":"p1","status":"flaky","results":[{"status":"failed","errors":[{"message":"once"}]},{"status":"passed","stdout":[{"text":"a"},{"buffer":"Yg=="}]}]},
		{"projectName":"p2","status":"expected","expectedStatus":"failed","results":[{"status":"failed"}]},
		{"projectName":"p3","status":"unexpected","results":[{"status":"timedOut","errors":[{"message":"\u001b[31mlate\u001b[39m"},{"message":"closed"}]}]},
		{"projectName":"p4","status":"skipped","expectedStatus":"skipped","annotations":[{"type":"skip","description":"no gpu"}]},
		{"projectName":"p5","status":"skipped","results":[{"status":"interrupted"}]}`, ""),
		"error: passed p1 › a.spec.ts › s › t; passed p2 › a.spec.ts › s › t; failed/timeout p3 › a.spec.ts › s › t; skipped p4 › a.spec.ts › s › t; failed/unfinished p5 › a.spec.ts › s › t",
		[]string{`"attempts":[{"status":"failed","error":"once"}],"stdout":"ab","file":"a.spec.ts","line":2`, `"error":"late","moreFailures":[{"error":"closed"}]`, "no gpu"}},
	{"an error outside the tests", ingesttest.Playwright(playwrightPass, `{"message":"teardown broke"}`), "error: passed a.spec.ts › s › t", []string{"teardown broke"}},
	{"an error beside a failure", ingesttest.Playwright(playwrightFail, `{"message":"teardown broke"}`), "failed: failed/reported a.spec.ts › s › t", nil},
	{"global timeout beside a failure", ingesttest.Playwright(playwrightFail, `{"message":"\u001b[31mTimed out waiting 9s for the test suite to run"}`), "error: failed/reported a.spec.ts › s › t", nil},
	{"too many failures", ingesttest.Playwright(playwrightFail, `{"message":"Testing stopped early after 1 maximum allowed failures."}`), "error: failed/reported a.spec.ts › s › t", nil},
	{"not run beside a failure", ingesttest.Playwright(playwrightFail+`,{"status":"skipped","expectedStatus":"passed","results":[]}`, ""),
		"error: failed/reported a.spec.ts › s › t; skipped a.spec.ts › s › t #2", nil},
	{"stopped early", ingesttest.Playwright(playwrightPass+`,{"status":"skipped","expectedStatus":"passed","results":[]}`, ""),
		"error: passed a.spec.ts › s › t; skipped a.spec.ts › s › t #2", nil},
}

func TestPlaywright(t *testing.T) { ingesttest.CheckFormat(t, "playwright", playwrightCases) }

func FuzzPlaywright(f *testing.F) { ingesttest.Fuzz(f, playwrightCases) }
