package junit_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const (
	antCases     = ` failures="1" time="2" timestamp="2027-03-04T05:06:07"><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>`
	antSuite     = `<testsuite name="p.T"` + antCases
	antAggregate = `<testsuites><testsuite id="0" package="p" name="T"` + antCases + `</testsuites>`
)

var junitCases = []ingesttest.Case{
	{"details", `<testsuites time="1,5"><testsuite name="cart" timestamp="2027-03-04T05:06:07"><testsuite name="tax">
		<testcase classname="TaxTest" name="rounds" time="2,503.1" file="tax.py" line="8"><system-out>a &amp; b</system-out><system-err/></testcase>
		<testcase classname="TaxTest" name="later" time="0,034"><skipped message="no rates yet"/></testcase>
		<testcase classname="tax" name="sums" time="-1"><failure type="AssertionError" message="expected: &lt;3&gt; but was: &lt;4&gt;"/><error>teardown</error></testcase>
		</testsuite><system-out>starting</system-out></testsuite></testsuites>`,
		"failed: passed cart › tax › TaxTest › rounds; skipped cart › tax › TaxTest › later; failed/reported cart › tax › sums",
		[]string{`"stdout":"a & b","stderr":"","durationMs":2503100,"file":"tax.py","line":8`, `"skipReason":"no rates yet","durationMs":34`,
			`"expected":"3","actual":"4","valuesFrom":"message"`, `"moreFailures":[{"error":"teardown"}]}`,
			`{"path":["cart"],"stdout":"starting"}`, `"startedAt": "2027-03-04T05:06:07"`, `"durationMs": 1500`}},
	{"statuses", `<testsuite tests="9"><testcase name="a" status="notrun"/><testcase name="b" status="failed"/>
		<testcase name="c"><failure/><skipped/></testcase><testcase/><testcase/></testsuite>`,
		"failed: skipped a; failed/reported b; failed/reported c; passed (unnamed); passed (unnamed) #2", nil},
	{"flaky", `<testsuite failures="1"><testcase name="a"><flakyFailure message="first"><system-out>one</system-out></flakyFailure></testcase></testsuite>`,
		"passed: passed a", []string{`"attempts":[{"status":"failed","error":"first","stdout":"one"}]`}},
	{"reruns", `<testsuite><testcase name="a"><failure message="one"/><rerunFailure message="two"/><rerunError message="three"/></testcase></testsuite>`,
		"failed: failed/reported a", []string{`"error":"three","attempts":[{"status":"failed","error":"one"},{"status":"failed","error":"two"}]`}},
	{"suite error", `<testsuite name="db"><testcase name="a"/><error message="no socket"/></testsuite>`,
		"failed: passed db › a; failed/reported db", []string{`"error":"no socket"`}},
	{"suite error beside a failure", `<testsuite name="db"><error message="no socket"/><testcase name="a"><error/></testcase></testsuite>`,
		"failed: failed/reported db › a", []string{`"stderr":"no socket"`}},
	{"failures only in the header", `<testsuite errors="1"><testcase name="a"/></testsuite>`, "error: passed a", nil},
	{"a panic in the output", "<testsuite><testcase name='a'><failure type='assert'/><system-out>hi\nthread 'a' panicked at a.rs:1:1:\n" +
		"assertion `left == right` failed\n  left: 1\n right: 2\nstack backtrace:\n 0: a</system-out></testcase></testsuite>",
		"failed: failed/reported a", []string{`"expected":"2","actual":"1"`, `"error":"thread 'a' panicked`, `right: 2","stdout"`}},
	{"unknown statuses", `<testsuite><testcase name="a" status="melted"/><testcase name="b" status="run" result="cancelled"><skipped/></testcase>
		<testcase name="c" status="excluded"><skipped/></testcase><testcase name="d" status="PASSED"/><testcase name="e" status="notrun" result="error"/></testsuite>`,
		"failed: failed/reported a; failed/reported b; skipped c; passed d; failed/reported e", []string{`status \"melted\"`}},
	{"a suite that crashed", `<testsuite status="crashed"><testcase name="a"/></testsuite>`, "error: passed a", nil},
	{"more failures than attempts", `<testsuite failures="2"><testcase name="a"><flakyFailure/></testcase></testsuite>`, "error: passed a", nil},
	{"an attempt in another suite", `<testsuites><testsuite><testcase name="a"><flakyFailure/></testcase></testsuite><testsuite errors="1"><testcase name="b"/></testsuite></testsuites>`,
		"error: passed a; passed b", nil},
	{"more tests than cases", `<testsuite tests="3"><testcase name="a"/></testsuite>`, "passed: passed a", []string{"counts 3 tests where there are 1"}},
	{"marked flaky", `<testsuite><testcase name="a" flaky="true"><failure>once</failure></testcase><testcase name="b" flaky="true"/></testsuite>`,
		"passed: passed a; passed b", []string{`"attempts":[{"status":"failed","error":"once"}]`, `"attempts":[{"status":"failed"}]`}},
	{"marked flaky, but counted as a failure", `<testsuite failures="1"><testcase name="a" flaky="true"><failure/></testcase></testsuite>`, "error: passed a", nil},
	{"marked flaky, but failed", `<testsuite><testcase name="a" flaky="true" status="failed"><failure/></testcase></testsuite>`, "failed: failed/reported a", nil},
	{"CTest", `<testsuite><testcase name="a" classname="a" status="notrun"><skipped message="Fixture dependency failed"/></testcase>
		<testcase name="b" classname="b" status="notrun"><skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/></testcase>
		<testcase name="c" classname="C" status="notrun"><skipped message="later"/></testcase></testsuite>`,
		"failed: failed/reported a; skipped b; skipped C › c", []string{`"error":"Fixture dependency failed"`}},
	{"Catch2", `<testsuite><testcase name="a"><skipped message="TEST_CASE tagged with !mayfail"/><failure>1 == 2</failure></testcase><testcase name="b"/></testsuite>`,
		"passed: skipped a; passed b", []string{`!mayfail\n1 == 2`}},
	{"Catch2 counts a failure in a case that may fail", `<testsuite failures="2"><testcase name="a"><skipped message="TEST_CASE tagged with !mayfail"/><failure/></testcase>
		<testcase name="b"><failure/></testcase></testsuite>`, "error: skipped a; failed/reported b", nil},
	{"pytest interrupted", `<testsuite name="pytest"><testcase name="a"><failure/></testcase><testcase time="0.1"/></testsuite>`,
		"error: failed/reported pytest › a; failed/unfinished pytest › (unnamed)", nil},
	{"pytest interrupted under another name", `<testsuite tests="1"><testcase name="a"/><testcase time="0.1"/></testsuite>`, "error: passed a; failed/unfinished (unnamed)", nil},
	{"pytest broke", `<testsuite><testcase classname="pytest" name="internal"><error/></testcase></testsuite>`, "error: failed/reported pytest › internal", nil},
	{"pytest teardown", `<testsuite name="pytest"><testcase name="a"><failure message="wrong"/></testcase><testcase name="b"/>
		<testcase name="a"><error message="failed on teardown with x"/></testcase></testsuite>`,
		"failed: failed/reported pytest › a; passed pytest › b", []string{`"error":"wrong","moreFailures":[{"error":"failed on teardown with x"}]`}},
	{"pytest reruns", `<testsuites name="pytest tests"><testsuite tests="2"><testcase name="a"/><testcase name="b"/><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite></testsuites>`,
		"failed: passed a; failed/reported b", []string{`"status":"passed","attempts":[{"status":"failed"}]`}},
	{"pytest keeps a failure before a pass", `<testsuite name="pytest" tests="1"><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>`,
		"failed: failed/reported pytest › a; passed pytest › a #2", nil},
	{"pytest counts both", `<testsuite name="pytest" tests="2"><testcase name="a"/><testcase name="a"/></testsuite>`, "passed: passed pytest › a; passed pytest › a #2", nil},
	{"Ant's aggregate", antSuite + antAggregate, "failed: passed p.T › a; failed/reported p.T › b", []string{`"durationMs": 2000`}},
	{"Ant's aggregate first", antAggregate + antSuite, "failed: passed T › a; failed/reported T › b", nil},
	{"an aggregate with another failure", antSuite + strings.Replace(antAggregate, `"b"`, `"c"`, 1), "failed: passed p.T › a; failed/reported p.T › b; failed/reported T › c", nil},
	{"an aggregate of another time", antSuite + strings.Replace(antAggregate, "07", "08", 1), "failed: passed p.T › a; failed/reported p.T › b; passed T › a; failed/reported T › b", nil},
	{"no cases", `<testsuites/>`, "unverified: ", nil},
	{"forbidden characters", "<testsuite><testcase name='R&D &#xD83D;&#xDE00;'><failure message='&#27;[31mred&#x1B;[0m'>1 < 2\r\n\uFFFE\x00.</failure></testcase></testsuite>",
		"failed: failed/reported R&D 😀", []string{`"error":"red\n1 < 2\n` + "\uFFFE" + `\u0000."`}},
	{"entities stay text", `<?xml version="1.0"?><!DOCTYPE testsuite [<!ENTITY outer SYSTEM "secret.txt"><!ENTITY inner "a>b">]>
		<testsuite><testcase name="&outer; &inner;"/></testsuite>`, "passed: passed &outer; &inner;", nil},
	{"two documents among chatter", "> test <all>\n<testsuite><testcase name='a'/></testsuite>\nnext\n<?xml version='1.0'?><testsuite><testcase name='b'><error/></testcase></testsuite>done <ok>",
		"failed: passed a; failed/reported b", []string{`next\ndone <ok>`}},
}

func TestJUnit(t *testing.T) { ingesttest.CheckFormat(t, "junit", junitCases) }

func TestHeadersThatCountOtherThingsGiveNoWarning(t *testing.T) {
	for _, report := range []string{
		`<testsuite tests="5" hostname="tbd"><testcase name="a"/></testsuite>`,
		`<testsuite tests="2"><testcase name="a"><flakyFailure/></testcase></testsuite>`,
		`<testsuite tests="2" name="pytest"><testcase name="a"><error message="failed on teardown with x"/></testcase></testsuite>`,
		`<testsuites tests="2"><testsuite tests="1"><testcase name="a"/></testsuite><testsuite tests="1"><testcase name="b"/></testsuite></testsuites>`,
	} {
		if got := ingesttest.Read(t, report).Warnings; got != nil {
			t.Errorf("%s: %q", report, got)
		}
	}
}

func FuzzJUnit(f *testing.F) { ingesttest.Fuzz(f, junitCases) }
