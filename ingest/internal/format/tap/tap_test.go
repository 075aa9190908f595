package tap_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

var tapCases = []ingesttest.Case{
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
	{"beside go test", "1..1\nok 1 a\nok  \tm\t0.01s\n", "passed: passed a", nil},
	{"joined streams", "1..1\nok 1 a\n1..1\nok 1 b\n", "passed: passed a; passed b", nil},
	{"prove", "t/a.t ..\n1..1\nok 1 - a\nok\nt/b.t ..\nok 1 - b\n1..1\nok\nResult: PASS\n", "passed: passed t/a.t › a; passed t/b.t › b", nil},
	{"prove with a bad exit", "t/a.t ..\n1..1\nok 1 - a\nDubious, test returned 2\nResult: FAIL\n", "error: passed t/a.t › a", nil},
	{"bail-out", "1..3\nok 1 a\nBail out! no disk\nok 2 b\n", "error: passed a", []string{"no disk"}},
	{"bail-out after a failure", "1..3\nnot ok 1 a\nBail out!\n", "error: failed/reported a", nil},
	{"bail-out after the last test", "1..1\nnot ok 1 a\nBail out!\n", "failed: failed/reported a", nil},
	{"plan not met", "1..2\nok 1 a\n", "error: passed a", []string{"planned 2 tests and reported 1"}},
	{"plan of a subtest not met", "1..1\n    1..2\n    ok 1 a\nok 1 s\n", "error: passed s › a", nil},
	{"no plan", "ok 1 a\n", "error: passed a", []string{"no plan"}},
	{"a number past the plan", "1..2\nok 1 a\nok 7 b\n", "error: passed a; passed b", []string{"the number 7"}},
	{"a number past a plan at the end", "ok 3 a\nok 1 b\n1..2\n", "error: passed a; passed b", nil},
	{"a number past the second plan", "1..1\nok 1 a\n1..1\nok 2 b\n", "error: passed a; passed b", nil},
	{"a number past a subtest's plan", "1..1\n    1..1\n    ok 2 a\nok 1 s\n", "error: passed s › a", nil},
	{"numbers out of order", "1..2\nok 2 a\nok 1 b\n", "passed: passed a; passed b", nil},
	{"one number twice", "1..2\nok 1 a\nok 1 a\n", "error: passed a; passed a #2", nil},
	{"only the parent failed", "1..1\n    ok 1 a\n    1..1\nnot ok 1 s\n", "error: passed s › a", nil},
	{"subtest without a parent", "1..1\nok 1 a\n    ok 1 b\n", "error: passed a; passed b", nil},
	{"printed before the real report", "1..1\nok 1 a\n" + `{"numFailedTestSuites":1}` + "\n", "error: passed a", []string{"--format"}},
	{"failures only in the summary", "ok 1 a\n1..1\n# fail 1\n", "error: passed a", nil},
}

func TestTAP(t *testing.T) { ingesttest.CheckFormat(t, "tap", tapCases) }

func FuzzTAP(f *testing.F) { ingesttest.Fuzz(f, tapCases) }
