package libtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

// binary writes a test binary's text.
func binary(planned int, body string, passed, failed, ignored int) string {
	result := map[bool]string{true: "ok", false: "FAILED"}[failed == 0]
	return fmt.Sprintf("\nrunning %d tests\n%s\n\ntest result: %s. %d passed; %d failed; %d ignored; 0 measured; 0 filtered out; finished in 0.25s\n\n", planned, body, result, passed, failed, ignored)
}

func target(name, hash string) string {
	return fmt.Sprintf("     Running tests/%s.rs (target/debug/deps/%[1]s-%s)\n", name, strings.Repeat(hash, 16))
}

func suite(planned int, end string, events ...string) string {
	text := fmt.Sprintf(`{ "type": "suite", "event": "started", "test_count": %d }`+"\n", planned)
	for _, e := range events {
		text += `{ "type": "test", ` + e + " }\n"
	}
	if end != "" {
		text += `{ "type": "suite", ` + end + " }\n"
	}
	return text
}

const (
	unequal = "\nthread 'm::b' (7) panicked at src/lib.rs:9:5:\nassertion `left == right` failed\n  left: 1\n right: 2\nnote: run with `RUST_BACKTRACE=1` to display a backtrace\n"
	listed  = "\nfailures:\n    m::b"
	rerun   = "error: test failed, to rerun pass `--lib`\n"
	tally   = "error: 1 target failed:\n    `--lib`\n"
	unbuilt = "   Compiling p v0.1.0\nerror: expected `;`\nerror: could not compile `p` (lib test) due to 1 previous error\n"
)

var (
	passes = binary(1, "test a ... ok", 1, 0, 0)
	fails  = binary(1, "test m::b ... FAILED\n\nfailures:\n\n---- m::b stdout ----\nhi\n"+unequal+listed, 0, 1, 0)
	values = []string{`"expected":"2","actual":"1"`, `"file":"src/lib.rs","line":9`}
)

var cases = []ingesttest.Case{
	{"every status", binary(4, "test z - should panic ... ok\ntest i ... ignored, slow\ntest a ... ok <0.1s>\ntest b  ... bench: 1 ns/iter", 3, 0, 1),
		"passed: passed a; passed b; skipped i; passed z", []string{`"skipReason":"slow"`, `"durationMs": 250`}},
	{"cargo gave up", fails + rerun, "error: failed/reported m › b", []string{"--no-fail-fast"}},
	{"an old cargo", fails + strings.ReplaceAll(rerun, "`", "'"), "failed: failed/reported m › b", nil},
	{"a plan alone", "running 1 test\n", "error: ", nil},
	{"a failure", fails + rerun + tally, "failed: failed/reported m › b", append(values, `right: 2","stdout":"hi\n"`)},
	{"targets", target("x", "0") + passes + target("y", "1") + passes, "passed: passed x › tests/x.rs › a; passed y › tests/y.rs › a", nil},
	{"Windows, colours and GitHub", "2027-01-02T03:04:05.6Z \x1b[1m     Running\x1b[0m unittests src\\lib.rs (target\\debug\\deps\\p-0123456789abcdef.exe)\r\n" + binary(1, "test a ... \x1b[32mok\x1b(B\x1b[m\r", 1, 0, 0),
		"passed: passed p › src/lib.rs › a", nil},
	{"doc tests", "   Doc-tests p\n" + binary(3, "test src/a.rs - f (line 10) ... ok\ntest src/a.rs - f (line 9) - compile fail ... ok\ntest src/a.rs - (line 1) ... ok", 3, 0, 0),
		"passed: passed Doc-tests › src/a.rs › (crate); passed Doc-tests › src/a.rs › f; passed Doc-tests › src/a.rs › f (example 2)", []string{`"line":10`}},
	{"terse", binary(3, ".i 2/3\nm::b --- FAILED\n\nfailures:\n"+listed, 1, 1, 1), "failed: failed/reported m › b; passed (unnamed); skipped (unnamed) #2", []string{"--quiet"}},
	{"no capture", binary(2, "test a ... textok\ntest m::b ... "+unequal+"FAILED\n\nfailures:\n"+listed, 1, 1, 0), "failed: passed a; failed/reported m › b", values},
	{"a printed result", binary(1, "test fake ... ok\ntest a ... ok", 1, 0, 0), "passed: passed (unnamed)", nil},
	{"trybuild", binary(1, "test ui/x.rs ... ok\ntest a ... ok", 1, 0, 0), "passed: passed a", nil},
	{"a run in a test's output", binary(1, "test m::b ... FAILED\n\nfailures:\n\n---- m::b stdout ----\n"+strings.ReplaceAll(fails, "m::b", "c")+rerun+listed, 0, 1, 0), "failed: failed/reported m › b", nil},
	{"a dependency's panic", strings.ReplaceAll(fails, "src/", "/rustc/"), "failed: failed/reported m › b", []string{`"stdout":"hi\n"}`}},
	{"an abort", "running 3 tests\ntest a ... ok\ntest b ... " + target("y", "1") + passes, "error: passed a; failed/unfinished b; passed y › tests/y.rs › a", nil},
	{"an abort on stdout alone", "running 2 tests\n" + passes, "error: passed a", nil},
	{"cut off", passes + "running 1 test\n", "error: passed a", nil},
	{"cut off after a target", passes + target("x", "0"), "error: passed a", nil},
	{"no beginning", passes[strings.Index(passes, "test a"):] + passes, "error: passed a", nil},
	{"a plan that is not met", binary(2, "test a ... ok", 1, 0, 0), "error: passed a", nil},
	{"a failure with no name", binary(2, "test a ... ok", 1, 1, 0), "error: passed a", nil},
	{"more tests than text", binary(999, "", 999, 0, 0), "error: ", nil},
	{"a target with its own harness", fails + rerun + target("x", "0") + "boom\n" + rerun + tally, "error: failed/reported m › b", nil},
	{"a crash at exit", passes + rerun, "error: passed a", nil},
	{"stderr alone", rerun, "error: ", nil},
	{"a compile error", unbuilt, "error: failed/reported p", []string{`"notLoaded":true,"error":"error: expected`}},
	{"JSON", suite(3, `"event": "failed", "passed": 1, "failed": 1, "ignored": 1`, `"event": "timeout", "name": "a"`, `"event": "ok", "name": "a", "exec_time": 0.5`,
		`"event": "ignored", "name": "i", "message": "slow"`, `"event": "failed", "name": "m::b", "stdout": `+ingesttest.Quote(unequal)),
		"failed: passed a; skipped i; failed/reported m › b", append(values, `"durationMs":500`)},
	{"JSON with no end", suite(2, "", `"event": "ok", "name": "a"`, `"event": "started", "name": "b"`), "error: passed a; failed/unfinished b", nil},
	{"JSON that lacks a test", suite(2, `"event": "ok", "passed": 2`, `"event": "ok", "name": "a"`), "error: passed a", nil},
	{"an unknown event", suite(1, `"event": "failed", "failed": 1`, `"event": "melted", "name": "a"`), "failed: failed/reported a", nil},
	{"a list of events", `[{"type":"suite","event":"started","test_count":1}]`, "error: ", nil},
	{"an event outside a suite", suite(0, `"event": "ok"`) + `{ "type": "test", "event": "failed", "name": "a" }`, "error: ", nil},
}

func TestLibtest(t *testing.T) { ingesttest.CheckFormat(t, "libtest", cases) }

func TestABrokenEventIsRefused(t *testing.T) {
	for _, last := range []string{`{ "type": "te`, `{ "type": "test", "event": "fai` + "\n"} {
		ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("r", suite(0, `"event": "ok"`)+last))
	}
}

func TestAnotherBinaryIsNoRetry(t *testing.T) {
	again := binary(1, "test m::b ... ok", 1, 0, 0)
	for report, want := range map[string]evidence.Verdict{
		fails + again: evidence.VerdictFailed,
		target("x", "0") + fails + target("x", "1") + again: evidence.VerdictFailed,
		target("x", "0") + fails + target("x", "0") + again: evidence.VerdictPassed,
	} {
		if r := ingesttest.ReadAll(t, ingest.Options{Retries: true}, ingesttest.Input("r", report))[0]; r.Verdict != want {
			t.Errorf("%s\ngives %s", report, r.Outline())
		}
	}
}

func TestALogIsAReport(t *testing.T) {
	for _, log := range []string{"warning: unused\n" + fails, unbuilt, "   Compiling p\n" + suite(0, "")} {
		if !ingest.IsReport(ingesttest.Input("cargo.log", log)) || ingest.IsReport(ingesttest.Input("a.rs", log)) {
			t.Error(log)
		}
	}
	if ingest.IsReport(ingesttest.Input("nextest.log", "stdout:\n    running 1 test\n")) {
		t.Error("a quotation is a report")
	}
}

func TestCargosLinesLeaveJUnitAlone(t *testing.T) {
	if r := ingesttest.Read(t, `<testsuite><testcase name="a"><failure/></testcase></testsuite>`+"\n"+rerun); r.Outline() != "failed: failed/reported a" {
		t.Error(r.Outline())
	}
}

func TestAPlanWithNoResultIsChatter(t *testing.T) {
	const plan = "running 2 tests\n"
	for _, report := range []string{"1..1\nok 1 - a\n", ingesttest.GoEvents("run p a", "pass p a", "pass p -"), `<testsuite><testcase name="a"/></testsuite>` + "\n"} {
		for text, want := range map[string]evidence.Verdict{
			plan + report: evidence.VerdictPassed, report + plan: evidence.VerdictPassed,
			report + plan + "test a ... ": evidence.VerdictError, report + plan + "a --- FAILED\n": evidence.VerdictError, report + fails: evidence.VerdictError,
		} {
			if r := ingesttest.Read(t, text); r.Verdict != want {
				t.Errorf("%s\ngives %s", text, r.Outline())
			}
		}
	}
	if ingest.IsReport(ingesttest.Input("output.txt", plan+"done\n")) {
		t.Error("a log is a report")
	}
}

func FuzzLibtest(f *testing.F) { ingesttest.Fuzz(f, cases) }
