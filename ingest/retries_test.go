package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func TestRetries(t *testing.T) {
	const (
		pass  = `<testcase name="a"/>`
		fail  = `<testcase name="a"><failure message="no"/></testcase>`
		skip  = `<testcase name="a"><skipped/></testcase>`
		other = `<testcase name="b"/>`
	)
	file := func(name, cases string) ingest.Input {
		return ingesttest.Input(name, "<testsuite>"+cases+"</testsuite>")
	}
	trx := func(name, outcome, said string) ingest.Input {
		return ingesttest.Input(name, `<TestRun><Results><UnitTestResult testName="a" outcome="`+outcome+`"/></Results>
			<ResultSummary><RunInfos>`+said+`</RunInfos></ResultSummary></TestRun>`)
	}
	type files = []ingest.Input
	for _, c := range []struct {
		name   string
		flag   bool
		inputs files
		// want ends with each case's number of earlier attempts.
		want string
		warn bool
	}{
		{"unmarked", false, files{file("r", fail+pass)}, "failed: failed/reported a; passed a #2 [0 0]", true},
		{"a failure after a pass", false, files{file("r", pass+fail+other)}, "failed: passed a; failed/reported a #2; passed b [0 0 0]", false},
		{"the flag", true, files{file("r", fail+other+fail), file("s", pass)}, "passed: passed b; passed a [0 2]", false},
		{"the last decides", true, files{file("r", pass+fail)}, "failed: failed/reported a [1]", false},
		{"a skip answers no failure", true, files{file("r", fail+skip+other)}, "failed: failed/reported a; passed b [0 0]", false},
		{"another path", true, files{file("r", fail+`<testcase classname="C" name="a"/>`)}, "failed: failed/reported a; passed C › a [0 0]", false},
		{"a suite's own error", true, files{file("r", fail+pass+`<error message="leak"/>`)}, "error: passed a [1]", false},
		{"a header with one failure more", true, files{ingesttest.Input("r", `<testsuite failures="2">`+fail+pass+`</testsuite>`)}, "error: passed a [1]", false},
		{"a Jest file that broke", true, files{ingesttest.Input("r", `{"success":false,"testResults":[{"message":"● Test suite failed to run",
			"assertionResults":[{"title":"a","status":"failed"},{"title":"a","status":"passed"}]}]}`)}, "error: passed a [1]", false},
		{"a folder, in any order", false, files{file("out/A.xml", pass), file("out/Retries/x/10/A.xml", fail), file("out/Retries/x/9/A.xml", fail+other)},
			"passed: passed a; passed b [2 0]", false},
		{"a folder with namesakes", false, files{file("Retries/x/1/r", pass+fail), file("r", pass)}, "passed: passed a; passed a #2 [1 0]", false},
		{"a folder of another project", false, files{file("p/Retries/x/1/r", fail), file("q/r", pass)}, "failed: passed a; failed/reported a #2 [0 0]", false},
		{"a folder of another test run", false, files{file("Retries/x/1/r", fail), file("Retries/y/2/r", pass)}, "failed: failed/reported a; passed a #2 [0 0]", false},
		{"a folder that only has the name", false, files{file("Retries/r", fail), file("r", pass)}, "failed: failed/reported a; passed a #2 [0 0]", true},
		{"the exit code of a failed try", false, files{trx("r", "Passed", ""),
			trx("Retries/x/1/r", "Failed", `<RunInfo outcome="Error"><Text>Exit code indicates failure: '2'.</Text></RunInfo>`)}, "passed: passed a [1]", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := ingesttest.ReadAll(t, ingest.Options{Retries: c.flag}, c.inputs...)[0]
			var attempts []int
			for _, a := range r.Cases {
				attempts = append(attempts, len(a.Attempts))
			}
			if got := fmt.Sprint(r.Outline(), " ", attempts); got != c.want || strings.Contains(r.Header, "--retries") != c.warn {
				t.Errorf("got %s, with the warnings %q\nwant %s", got, r.Warnings, c.want)
			}
		})
	}
}

func TestAPassOnAnotherLegIsNoRetry(t *testing.T) {
	for name, c := range map[string]struct{ report, fail, pass string }{
		"Playwright": {`<testsuite name="menu" hostname="LEG"><testcase name="a">RESULT</testcase></testsuite>`, "<failure/>", ""},
		"TRX": {`<TestRun><Results><UnitTestResult testId="1" testName="a" outcome="RESULT"/></Results>
			<TestDefinitions><UnitTest id="1" storage="bin/LEG/t.dll"/></TestDefinitions></TestRun>`, "Failed", "Passed"},
		"xUnit.net": {`<assemblies><assembly name="bin/LEG/t.dll"><test name="a" result="RESULT"/></assembly></assemblies>`, "Fail", "Pass"},
		"NUnit": {`<test-run><test-suite type="Assembly" name="t.dll" fullname="bin/LEG/t.dll"><test-case name="a" result="RESULT"/></test-suite></test-run>`,
			"Failed", "Passed"},
	} {
		report := func(file, leg, result string) ingest.Input {
			return ingesttest.Input(file, strings.NewReplacer("LEG", leg, "RESULT", result).Replace(c.report))
		}
		for leg, want := range map[string]string{"one": "passed:", "two": "failed:"} {
			r := ingesttest.ReadAll(t, ingest.Options{Retries: true}, report("r", "one", c.fail), report("s", leg, c.pass))[0]
			if !strings.HasPrefix(r.Outline(), want) {
				t.Errorf("%s, a failure on leg one and a pass on leg %s: %s", name, leg, r.Outline())
			}
		}
	}
}

func TestEarlierAttemptsAreRedacted(t *testing.T) {
	report := `<testsuite><testcase name="a"><failure message="` + ingesttest.Secret + `"/></testcase><testcase name="a"/></testsuite>`
	opts := ingest.Options{Retries: true, Redactor: ingesttest.Redactor(t, "A_TOKEN="+ingesttest.Secret)}
	ingesttest.ReadAll(t, opts, ingesttest.Input("r", report))[0].MustNotHold(t, ingesttest.Secret)
}

func TestHeldCasesCannotRepeatALongPathWithoutEnd(t *testing.T) {
	report := `<testsuite name="` + strings.Repeat("s", 8000) + `">` + strings.Repeat(`<testcase name="a"/>`, 2000) + `</testsuite>`
	if got := ingesttest.Refusal(t, ingest.Options{Retries: true}, ingesttest.Input("r", report)); !strings.Contains(got, "names of its suites") {
		t.Error(got)
	}
}
