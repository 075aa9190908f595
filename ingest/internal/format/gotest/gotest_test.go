package gotest_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

var goCases = []ingesttest.Case{
	{"interleaved", ingesttest.GoEvents("run p TestA", "run q TestA", "run p TestA/sub", "output p TestA/sub === RUN   TestA/sub\n", "output p TestA/sub hello\n",
		"output p TestA/sub     a_test.go:9: Sum() = 3, want 4\n", "output q TestA     b_test.go:2: no network\n", "skip q TestA",
		"output p TestA/sub --- FAIL: TestA/sub (0.00s)\n", "fail p TestA/sub", "fail p TestA", "pass q", "fail p"),
		"failed: skipped q › TestA; failed/reported p › TestA; failed/reported p › TestA/sub",
		[]string{`"expected":"4","actual":"3","valuesFrom":"message","error":"a_test.go:9: Sum() = 3, want 4","stdout":"hello\n","file":"a_test.go","line":9`, `"skipReason":"no network"`}},
	{"repeated", ingesttest.GoEvents("run p TestA", "fail p TestA", "run p TestA", "pass p TestA", "fail p"), "failed: failed/reported p › TestA; passed p › TestA #2", nil},
	{"no end event", ingesttest.GoEvents("run p BenchmarkA", "pass p", "run q TestB", "fail q"), "error: passed p › BenchmarkA; failed/unfinished q › TestB", nil},
	{"timeout", ingesttest.GoEvents("run p TestA", "output p TestA panic: test timed out after 1s\n", "fail p"), "error: failed/timeout p › TestA", nil},
	{"a panic in a test that ended", ingesttest.GoEvents("run p TestA", "output p TestA panic: no rates\n", "fail p TestA", "fail p"), "error: failed/reported p › TestA", []string{"may not have run"}},
	{"a panic after a failure", ingesttest.GoEvents("run p TestA", "fail p TestA", "output p - fatal error: deadlock\n", "fail p"), "error: failed/reported p › TestA", nil},
	{"a panic that was only printed", ingesttest.GoEvents("run p TestA", "output p TestA panic: no rates\n", "fail p TestA", "output p - FAIL\n", "fail p"), "failed: failed/reported p › TestA", nil},
	{"only the package failed", ingesttest.GoEvents("run p TestA", "pass p TestA", "output p - leak\n", "fail p"), "failed: passed p › TestA; failed/reported p", []string{`"error":"leak"`}},
	{"output after the end", ingesttest.GoEvents("run p TestA", "pass p TestA", "pass p", "output p TestA late"), "passed: passed p › TestA", []string{"late"}},
	{"the package never ended", ingesttest.GoEvents("run p TestA", "pass p TestA"), "error: passed p › TestA", nil},
	{"the package never ended after a failure", ingesttest.GoEvents("run p TestA", "fail p TestA"), "error: failed/reported p › TestA", nil},
	{"build failure", `{"ImportPath":"p.test","Action":"build-output","Output":"a.go:1: bad\n"}` + "\n" + `{"ImportPath":"p.test","Action":"build-fail"}` + "\n" +
		`{"Action":"fail","Package":"p","FailedBuild":"p.test"}`, "failed: failed/reported p", []string{`"notLoaded":true,"error":"a.go:1: bad"`}},
	{"build failure alone", `{"ImportPath":"dep","Action":"build-fail"}` + "\n" + ingesttest.GoEvents("run p TestA", "pass p TestA", "pass p"), "error: passed p › TestA", nil},
	{"build failure in plain text", "# q\nFAIL\tq [build failed]\n" + ingesttest.GoEvents("run p TestA", "pass p TestA", "pass p"), "failed: failed/reported q; passed p › TestA", nil},
	{"text before an event", ingesttest.GoEvents("run p TestA") + "noise" + ingesttest.GoEvents("fail p TestA", "fail p"), "failed: failed/reported p › TestA", []string{"noise"}},
	{"long line", ingesttest.GoEvents("run p TestA", "output p TestA "+strings.Repeat("x", 200_000), "pass p TestA", "pass p"), "passed: passed p › TestA", nil},
}

func TestGoTest(t *testing.T) { ingesttest.CheckFormat(t, "gotest", goCases) }

func FuzzGoTest(f *testing.F) { ingesttest.Fuzz(f, goCases) }
