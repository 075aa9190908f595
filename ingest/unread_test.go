package ingest_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const (
	addsPasses = `<testsuite><testcase name="addsUp"/></testsuite>`
	addsFails  = `<testsuite><testcase name="addsUp"><failure/></testcase></testsuite>`
)

// unreadReports has a report of each kind, in which the test addsUp failed.
var unreadReports = map[string]string{
	"CppUnit":    `<?xml version="1.0"?><TestRun>` + "\n" + `<FailedTests><FailedTest id="1"><Name>T::addsUp</Name></FailedTest></FailedTests></TestRun>`,
	"Allure 1":   `<ns2:test-suite xmlns:ns2="urn:model.allure.qatools.yandex.ru"><name>S</name><test-cases><test-case status="broken"><name>addsUp</name></test-case></test-cases></ns2:test-suite>`,
	"Boost.Test": `<TestLog><TestCase name="addsUp"><Error>no</Error></TestCase></TestLog>`,
}

func TestAReportThatIsNotReadIsRefusedByName(t *testing.T) {
	for kind, report := range unreadReports {
		unread := ingesttest.Input("r", report)
		for how, inputs := range map[string][]ingest.Input{
			"alone":                  {unread},
			"beside a passing twin":  {ingesttest.Input("a.xml", addsPasses), unread},
			"beside another failure": {unread, ingesttest.Input("a.xml", strings.ReplaceAll(addsFails, "addsUp", "divides"))},
		} {
			if got := ingesttest.Refusal(t, ingest.Options{}, inputs...); !strings.HasPrefix(got, "r: it is ") || !strings.Contains(got, kind) || !strings.Contains(got, "JUnit") {
				t.Errorf("%s %s: %s", kind, how, got)
			}
		}
		r := ingesttest.ReadAll(t, ingest.Options{}, unread, ingesttest.Input("a.xml", addsFails))[0]
		if r.Counts.Total != 1 || len(r.Warnings) != 1 || !strings.HasPrefix(r.Warnings[0], "passed over r: ") {
			t.Errorf("%s beside its twin:\n%s", kind, r.Header)
		}
	}
}

func TestNoPairOfFormatsInOneFileHidesAFailure(t *testing.T) {
	goStream := func(end string) string { return ingesttest.GoEvents("run p TestA", end+" p TestA", end+" p") }
	failing := map[string]string{
		"go": goStream("fail"), "tap": "1..1\nnot ok 1 b\n", "junit": `<?xml version="1.0"?>` + addsFails,
		"trx":         "\uFEFF<?xml version=\"1.0\"?>\n" + `<TestRun><Results><UnitTestResult testName="b" outcome="Failed"/></Results></TestRun>`,
		"ctrf":        "{\n  \"results\": {\n    \"tests\": [{\"name\": \"b\", \"status\": \"failed\"}]\n  }\n}\n",
		"CTest":       `<Site Name="x"><Testing><Test Status="failed"><Name>addsUp</Name></Test></Testing></Site>` + "\n",
		"Dart":        `{"protocolVersion":"0.1.1","runnerVersion":null}` + "\n" + `{"test":{"name":"addsUp"}}` + "\n" + `{"success":false}` + "\n",
		"libtest":     `{ "type": "suite", "event": "started", "test_count": 1 }` + "\n" + `{ "name": "addsUp", "event": "failed" }` + "\n",
		"cargo test":  "running 1 test\ntest addsUp ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n" + "\n",
		"Mochawesome": `{"stats":{"tests":1,"testsRegistered":1},"results":[{"tests":[{"title":"addsUp","state":"failed"}]}]}` + "\n",
		"RSpec":       `{"examples":[{"description":"addsUp","status":"failed"}],"summary_line":"1 example, 1 failure"}` + "\n",
	}
	for kind, report := range unreadReports {
		failing[kind] = report + "\n"
	}
	for first, passing := range map[string]string{
		"cargo": "running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n",
		"go":    goStream("pass"), "tap": "1..1\nok 1 a\n", "junit": onePass + "\n", "ctrf": `{"results":{"tests":[{"name":"a","status":"passed"}]}}` + "\n",
	} {
		for second, report := range failing {
			for _, file := range []string{passing + report, report + "\n" + passing} {
				drafts, err := ingest.Read(t.Context(), []ingest.Input{ingesttest.Input("r", file), ingesttest.Input("a.xml", addsPasses)}, ingest.Options{Origin: evidence.OriginImported})
				if err == nil && ingesttest.Seal(t, drafts[0]).Verdict == evidence.VerdictPassed {
					t.Errorf("%s with %s passes:\n%s", first, second, file)
				}
			}
		}
	}
	printed := "{\"level\":\"info\"}\n<p>\n[INFO] ok\n"
	for _, file := range []string{goStream("pass") + printed, "1..1\nok 1 a\n" + printed} {
		if r := ingesttest.Read(t, file); r.Verdict != evidence.VerdictPassed {
			t.Errorf("%s\ngives %q", file, r.Problems)
		}
	}
	if r := ingesttest.ReadAll(t, ingest.Options{Format: "junit"}, ingesttest.Input("r", "not ok 1\n"+onePass))[0]; len(r.Warnings) != 1 {
		t.Errorf("TAP that --format rules out is not recorded:\n%s", r.Header)
	}
}

func TestGuessedTextIsMarked(t *testing.T) {
	const shiftJIS = "<testsuite><testcase name=\"\x83\x65\x83\x58\x83\x67\"/></testsuite>"
	for report, guessed := range map[string]bool{
		shiftJIS: true, `<?xml version="1.0" encoding="UTF-8"?>` + shiftJIS: true, "1..1\nok 1 caf\xe9\n": true,
		`<?xml version="1.0" encoding="Shift_JIS"?>` + shiftJIS: false, "1..1\nok 1 " + strings.Repeat("テ", 50_000) + "\n": false,
	} {
		r := ingesttest.Read(t, report)
		if (r.Reports[0].GuessedEncoding == "windows-1252") != guessed || (len(r.Warnings) == 1) != guessed || r.Verdict != evidence.VerdictPassed {
			t.Errorf("%.60q:\n%s", report, r.Header)
		}
	}
}
