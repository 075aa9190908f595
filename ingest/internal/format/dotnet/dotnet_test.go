package dotnet_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

var nunitCases = []ingesttest.Case{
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

func TestNUnit(t *testing.T) { ingesttest.CheckFormat(t, "nunit", nunitCases) }

func FuzzNUnit(f *testing.F) { ingesttest.Fuzz(f, nunitCases) }

var xunitCases = []ingesttest.Case{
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

func TestXUnit(t *testing.T) { ingesttest.CheckFormat(t, "xunit", xunitCases) }

func FuzzXUnit(f *testing.F) { ingesttest.Fuzz(f, xunitCases) }

var trxCases = []ingesttest.Case{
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

func TestTRX(t *testing.T) { ingesttest.CheckFormat(t, "trx", trxCases) }

func FuzzTRX(f *testing.F) { ingesttest.Fuzz(f, trxCases) }
