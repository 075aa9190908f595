package ingest_test

import "testing"

var junitCases = []formatCase{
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

var nunitCases = []formatCase{
	{"version 3", `<test-run result="Failed" start-time="2027-03-04 05:06:07Z"><test-suite name="C:\bin\Shop.dll" result="Failed" site="Child">
		<failure><message>One or more child tests had errors</message></failure>
		<test-case name="Adds" result="Passed" duration="0.25"><output>hi</output></test-case>
		<test-case name="Maybe" result="Inconclusive"><reason><message>no data</message></reason></test-case>
		<test-case name="Bad" result="Skipped" label="Invalid"/>
		<test-case name="Both" result="Failed"><failure><message>Multiple failures</message></failure><assertions>
		<assertion result="Failed"><message>  Expected: 1&#10;  But was:  2</message></assertion><assertion result="Failed"><message>second</message></assertion></assertions></test-case>
		</test-suite></test-run>`,
		"failed: passed Shop.dll › Adds; skipped Shop.dll › Maybe; failed/reported Shop.dll › Bad; failed/reported Shop.dll › Both",
		[]string{`"stdout":"hi","durationMs":250`, `"skipReason":"no data"`, `"expected":"1","actual":"2"`, `[{"error":"second"}]`, `2027-03-04T05:06:07Z`}},
	{"version 2", `<test-results date="2027-03-04" time="05:06:07"><test-suite name="S" result="Failure"><results>
		<test-case name="a" executed="True" success="True" time="0,5"/><test-case name="b" executed="False"/>
		<test-case name="c" result="Error"><failure><message>boom</message><stack-trace>at C</stack-trace></failure></test-case></results></test-suite></test-results>`,
		"failed: passed S › a; skipped S › b; failed/reported S › c", []string{`"error":"boom\nat C"`, `"durationMs":500`}},
	{"tear-down", `<test-run result="Failed"><test-suite name="S" result="Failed" site="TearDown"><failure><message>disk</message></failure>
		<test-case name="a" result="Passed"/></test-suite></test-run>`, "error: passed S › a", []string{`"S: the suite failed: disk"` + "\n"}},
}

var xunitCases = []formatCase{
	{"version 2", `<assemblies><assembly name="/bin/A.dll" time="1"><errors/><collection name="c">
		<test name="N.T.One" type="N.T" result="Pass" source-file="T.cs" source-line="4"><output>hi</output></test>
		<test name="two" type="N.T" result="Skip"><reason>slow</reason></test>
		<test name="three" type="N.T" result="Fail"><failure><message>Assert.Equal() Failure&#10;Expected: 7&#10;Actual:   8</message></failure></test>
		</collection></assembly></assemblies>`,
		"failed: passed A.dll › N.T › One; skipped A.dll › N.T › two; failed/reported A.dll › N.T › three",
		[]string{`"stdout":"hi","file":"T.cs","line":4`, `"skipReason":"slow"`, `"expected":"7","actual":"8"`}},
	{"version 1", `<assembly name="A.dll" total="1"><class name="T"><test name="a" result="Pass"/></class></assembly>`, "passed: passed A.dll › a", nil},
	{"clean-up error", `<assemblies><assembly name="A.dll"><errors><error type="fixture-cleanup"><failure><message>locked</message></failure></error></errors>
		<collection><test name="a" result="Pass"/></collection></assembly></assemblies>`, "error: passed A.dll › a", []string{"locked"}},
}

var trxCases = []formatCase{
	{"leaves", `<TestRun xmlns="urn:x"><Times start="2027-03-04T05:06:07+01:00" finish="2027-03-04T05:06:09+01:00"/><Results>
		<UnitTestResult testId="1" testName="N.T.Adds" outcome="Passed" duration="00:01:02.5"><Output><StdOut>hi</StdOut></Output></UnitTestResult>
		<UnitTestResult testId="1" testName="Rows" outcome="Failed"><InnerResults>
		<UnitTestResult testName="row 1" outcome="NotExecuted"/><UnitTestResult testName="row 2" outcome="Timeout"/>
		<UnitTestResult testName="row 3"><Output><ErrorInfo><Message>Assert.AreEqual failed. Expected:&lt;1>. Actual:&lt;2>. why</Message></ErrorInfo></Output></UnitTestResult>
		</InnerResults></UnitTestResult></Results>
		<TestDefinitions><UnitTest id="1"><TestMethod className="N.T, Tests, Version=1"/></UnitTest></TestDefinitions></TestRun>`,
		"failed: passed N.T › Adds; skipped N.T › Rows › row 1; failed/timeout N.T › Rows › row 2; failed/reported N.T › Rows › row 3",
		[]string{`"stdout":"hi","durationMs":62500`, `"expected":"1","actual":"2"`, `"durationMs": 2000`}},
	{"host crash", `<TestRun><Results><UnitTestResult testName="a" outcome="Passed"/></Results><ResultSummary outcome="Completed">
		<RunInfos><RunInfo outcome="Error"><Text>Test host process crashed</Text></RunInfo></RunInfos></ResultSummary></TestRun>`,
		"error: passed a", []string{"Test host process crashed"}},
	{"aborted", `<TestRun><Results><UnitTestResult testName="a" outcome="Passed"/></Results><ResultSummary outcome="Aborted"/></TestRun>`, "error: passed a", nil},
	{"host crash after a failure", `<TestRun><Results><UnitTestResult testName="a" outcome="Failed"/></Results><ResultSummary outcome="Failed">
		<RunInfos><RunInfo outcome="Error"><Text>The active test run was aborted.</Text></RunInfo></RunInfos></ResultSummary></TestRun>`, "error: failed/reported a", nil},
	{"aborted after a failure", `<TestRun><Results><UnitTestResult testName="a" outcome="Failed"/></Results>
		<ResultSummary outcome="Aborted"><Counters failed="1"/></ResultSummary></TestRun>`, "error: failed/reported a", nil},
	{"only the parent failed", `<TestRun><Results><UnitTestResult testName="p" outcome="Failed"><InnerResults>
		<UnitTestResult testName="a" outcome="Passed"/></InnerResults></UnitTestResult></Results></TestRun>`, "error: passed p › a", nil},
}

func TestJUnit(t *testing.T) { checkFormat(t, "junit", junitCases) }
func TestNUnit(t *testing.T) { checkFormat(t, "nunit", nunitCases) }
func TestXUnit(t *testing.T) { checkFormat(t, "xunit", xunitCases) }
func TestTRX(t *testing.T)   { checkFormat(t, "trx", trxCases) }
