package robot_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const (
	pass   = `<status status="PASS"/>`
	passes = `<test name="a">` + pass + `</test>`
	skips  = `<test name="b"><status status="SKIP">later</status></test>`
	down   = `<kw type="TEARDOWN"><status status="FAIL">stuck</status></kw>`
)

func output(suite, more string) string {
	return `<robot generator="Robot 7.0"><suite name="S" source="s.robot">` + suite + `</suite>` + more + `</robot>`
}

var cases = []ingesttest.Case{
	{"version 7", output(`<test name="a" line="4"><try><branch><kw><msg level="FAIL">caught</msg><status status="FAIL"/></kw></branch></try><status status="PASS" elapsed="0.5"/></test>`+skips+
		`<test name="c"/><status status="FAIL" start="2027-03-04T05:06:07.000001"/>`, ""),
		"failed: passed S › a; skipped S › b; failed/reported S › c", []string{`"file":"s.robot","line":4`, `"durationMs":500`, `FAIL caught`, `"startedAt": "2027-03-04T05:06:07.000001"`}},
	{"version 3", output(`<suite name="In"><test name="a"><status status="PASS" starttime="20270304 05:06:07.000" endtime="20270304 05:06:07.250"/></test></suite>`+
		`<kw type="teardown"><status status="FAIL">stuck</status></kw>`+pass, ""), "failed: failed/reported S › In › a", []string{`"durationMs":250`, `teardown failed:\nstuck`}},
	{"a teardown fails only its own tests", output(`<suite name="In">`+passes+skips+down+`</suite>`+passes+pass, ""), "failed: failed/reported S › In › a; skipped S › In › b; passed S › a", nil},
	{"a teardown with no test to fail", output(`<suite name="In">`+skips+down+`</suite>`+passes+pass, ""), "error: skipped S › In › b; passed S › a", nil},
	{"a teardown that skips", output(passes+`<kw type="TEARDOWN"><status status="SKIP"/></kw>`+pass, ""), "unverified: skipped S › a", nil},
	{"a fatal error", output(`<test name="a"><status status="FAIL">Test execution stopped due to a fatal error.</status></test>`+pass, ""), "error: failed/reported S › a", nil},
	{"a suite with no status", output(passes, ""), "error: passed S › a", nil},
	{"failures only in the statistics", output(passes+pass, `<statistics><total><stat fail="1"/></total></statistics>`), "error: passed S › a", nil},
	{"logged errors", output(passes+pass, `<errors><msg level="ERROR">no library</msg></errors>`), "passed: passed S › a", []string{"logged errors", "ERROR no library"}},
}

func TestRobot(t *testing.T) { ingesttest.CheckFormat(t, "robot", cases) }

func FuzzRobot(f *testing.F) { ingesttest.Fuzz(f, cases) }
