package ingest_test

import (
	"fmt"
	"strings"
	"testing"
)

// events writes go test's JSON from lines of "ACTION PACKAGE TEST OUTPUT", with "-" for no test.
func events(lines ...string) string {
	var all strings.Builder
	for _, line := range lines {
		f := append(strings.SplitN(line, " ", 4), "", "")
		fmt.Fprintf(&all, `{"Time":"2027-03-04T05:06:07Z","Action":%q,"Package":%q,"Test":%q,"Output":%s}`+"\n", f[0], f[1], strings.TrimPrefix(f[2], "-"), quote(f[3]))
	}
	return all.String()
}

var goCases = []formatCase{
	{"interleaved", events("run p TestA", "run q TestA", "run p TestA/sub", "output p TestA/sub === RUN   TestA/sub\n", "output p TestA/sub hello\n",
		"output p TestA/sub     a_test.go:9: Sum() = 3, want 4\n", "output q TestA     b_test.go:2: no network\n", "skip q TestA",
		"output p TestA/sub --- FAIL: TestA/sub (0.00s)\n", "fail p TestA/sub", "fail p TestA", "pass q", "fail p"),
		"failed: skipped q › TestA; failed/reported p › TestA; failed/reported p › TestA/sub",
		[]string{`"expected":"4","actual":"3","valuesFrom":"message","error":"a_test.go:9: Sum() = 3, want 4","stdout":"hello\n","file":"a_test.go","line":9`, `"skipReason":"no network"`}},
	{"repeated", events("run p TestA", "fail p TestA", "run p TestA", "pass p TestA", "fail p"), "failed: failed/reported p › TestA; passed p › TestA #2", nil},
	{"no end event", events("run p BenchmarkA", "pass p", "run q TestB", "fail q"), "failed: passed p › BenchmarkA; failed/unfinished q › TestB", nil},
	{"timeout", events("run p TestA", "output p TestA panic: test timed out after 1s\n", "fail p"), "failed: failed/timeout p › TestA", nil},
	{"only the package failed", events("run p TestA", "pass p TestA", "output p - leak\n", "fail p"), "failed: passed p › TestA; failed/reported p", []string{`"error":"leak"`}},
	{"output after the end", events("run p TestA", "pass p TestA", "pass p", "output p TestA late"), "passed: passed p › TestA", []string{"late"}},
	{"the package never ended", events("run p TestA", "pass p TestA"), "error: passed p › TestA", nil},
	{"the package never ended after a failure", events("run p TestA", "fail p TestA"), "error: failed/reported p › TestA", nil},
	{"build failure", `{"ImportPath":"p.test","Action":"build-output","Output":"a.go:1: bad\n"}` + "\n" + `{"ImportPath":"p.test","Action":"build-fail"}` + "\n" +
		`{"Action":"fail","Package":"p","FailedBuild":"p.test"}`, "failed: failed/reported p", []string{`"notLoaded":true,"error":"a.go:1: bad"`}},
	{"build failure alone", `{"ImportPath":"dep","Action":"build-fail"}` + "\n" + events("run p TestA", "pass p TestA", "pass p"), "error: passed p › TestA", nil},
	{"build failure in plain text", "# q\nFAIL\tq [build failed]\n" + events("run p TestA", "pass p TestA", "pass p"), "failed: failed/reported q; passed p › TestA", nil},
	{"text before an event", events("run p TestA") + "noise" + events("fail p TestA", "fail p"), "failed: failed/reported p › TestA", []string{"noise"}},
	{"long line", events("run p TestA", "output p TestA "+strings.Repeat("x", 200_000), "pass p TestA", "pass p"), "passed: passed p › TestA", nil},
}

var tapCases = []formatCase{
	{"directives", "1..6\nok 1 - a \\# SKIP # time=2.5ms\nok 2 b # skip no disk\nnot ok 3 # TODO\nok 4 - issue #4\nok\nnot ok 6 - f\n#      got: '1'\n# expected: '2'\nprinted\n",
		"failed: passed a # SKIP; skipped b; skipped test 3; passed issue #4; passed test 5; failed/reported f",
		[]string{`"durationMs":2.5`, `"skipReason":"no disk"`, `"expected":"'2'","actual":"'1'"`, `"stdout":"printed\n"`}},
	{"parent last", "TAP version 14\n# Subtest: s\n    ok 1 - a\n        not ok 1 - b\n        1..1\n    not ok 2 - t\n    1..2\nnot ok 1 - s\n1..1\n",
		"failed: passed s › a; failed/reported s › t › b", nil},
	{"parent first", "TAP version 13\n1..2\nok 1 - s {\n    1..1\n    ok 1 - a\n}\nok 2 - reads {\n", "passed: passed s › a; passed reads {", nil},
	{"yaml", "not ok 1 - a\n  ---\n  error: |-\n    first\n    not ok 2\n    ...\n  location: '/t/a.js:3:1'\n  duration_ms: 1.5\n  expected: 'it''s'\n  actual: 7\n  ...\n1..1\n",
		"failed: failed/reported a", []string{`"expected":"it's","actual":7,"valuesFrom":"report","error":"first\nnot ok 2\n...","durationMs":1.5,"file":"/t/a.js","line":3`}},
	{"yaml of another check", "not ok 1 a\n  ---\n    operator: match\n    expected: /b/\n    actual:   'a'\n  ...\n1..1\n", "failed: failed/reported a", []string{`"reason":"reported","error"`}},
	{"strings that are not indented", "1..1\nnot ok 1 - a\n    ---\n    actual: \"x\nok 2\"\n    expected: \"y\"\n    ...\n", "failed: failed/reported a", []string{`"expected":"y","actual":"x\nok 2"`}},
	{"yaml that is never closed", "1..2\nok 1 a\n  ---\n  x: 1\nnot ok 2 b\n", "failed: passed a; failed/reported b", nil},
	{"empty suite", "ok 1 - s\n  ---\n  type: 'suite'\n  ...\n1..1\n", "unverified: ", nil},
	{"all skipped", "1..0 # SKIP no database\n", "unverified: ", []string{"no database"}},
	{"joined streams", "1..1\nok 1 a\n1..1\nok 1 b\n", "passed: passed a; passed b", nil},
	{"prove", "t/a.t ..\n1..1\nok 1 - a\nok\nt/b.t ..\nok 1 - b\n1..1\nok\nResult: PASS\n", "passed: passed t/a.t › a; passed t/b.t › b", nil},
	{"prove with a bad exit", "t/a.t ..\n1..1\nok 1 - a\nDubious, test returned 2\nResult: FAIL\n", "error: passed t/a.t › a", nil},
	{"bail-out", "1..3\nok 1 a\nBail out! no disk\nok 2 b\n", "error: passed a", []string{"no disk"}},
	{"bail-out after a failure", "1..3\nnot ok 1 a\nBail out!\n", "error: failed/reported a", nil},
	{"bail-out after the last test", "1..1\nnot ok 1 a\nBail out!\n", "failed: failed/reported a", nil},
	{"plan not met", "1..2\nok 1 a\n", "error: passed a", []string{"planned 2 tests and reported 1"}},
	{"plan of a subtest not met", "1..1\n    1..2\n    ok 1 a\nok 1 s\n", "error: passed s › a", nil},
	{"no plan", "ok 1 a\n", "error: passed a", []string{"no plan"}},
	{"one number twice", "1..2\nok 1 a\nok 1 a\n", "error: passed a; passed a #2", nil},
	{"only the parent failed", "1..1\n    ok 1 a\n    1..1\nnot ok 1 s\n", "error: passed s › a", nil},
	{"subtest without a parent", "1..1\nok 1 a\n    ok 1 b\n", "error: passed a; passed b", nil},
	{"printed before the real report", "1..1\nok 1 a\n" + `{"numFailedTestSuites":1}` + "\n", "error: passed a", []string{"--format"}},
	{"failures only in the summary", "ok 1 a\n1..1\n# fail 1\n", "error: passed a", nil},
}

func TestGoTest(t *testing.T) { checkFormat(t, "gotest", goCases) }
func TestTAP(t *testing.T)    { checkFormat(t, "tap", tapCases) }
