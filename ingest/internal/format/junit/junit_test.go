package junit_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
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
	{"no cases", `<testsuites/>`, "unverified: ", nil},
	{"forbidden characters", "<testsuite><testcase name='R&D &#xD83D;&#xDE00;'><failure message='&#27;[31mred&#x1B;[0m'>1 < 2\r\n\uFFFE\x00.</failure></testcase></testsuite>",
		"failed: failed/reported R&D 😀", []string{`"error":"red\n1 < 2\n` + "\uFFFE" + `\u0000."`}},
	{"entities stay text", `<?xml version="1.0"?><!DOCTYPE testsuite [<!ENTITY outer SYSTEM "secret.txt"><!ENTITY inner "a>b">]>
		<testsuite><testcase name="&outer; &inner;"/></testsuite>`, "passed: passed &outer; &inner;", nil},
	{"two documents among chatter", "> test <all>\n<testsuite><testcase name='a'/></testsuite>\nnext\n<?xml version='1.0'?><testsuite><testcase name='b'><error/></testcase></testsuite>done <ok>",
		"failed: passed a; failed/reported b", []string{`next\ndone <ok>`}},
}

func TestJUnit(t *testing.T) { ingesttest.CheckFormat(t, "junit", junitCases) }

func FuzzJUnit(f *testing.F) { ingesttest.Fuzz(f, junitCases) }
