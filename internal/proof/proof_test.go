package proof_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/proof"
)

// runsOf makes the runs of four pairings, in the order of [evidence.Pairings]. In each, runs are parted
// by "|" and tests by spaces. A test is FILE/NAME=STATE, or FILE=STATE for a whole file, and "!" breaks the run.
// A ' after a name marks the second test of that name.
// The states are p(assed), f(ailed), s(kipped), r(etried), n(ot loaded), m(issing a name), c(ancelled), or a pass with so many checks.
func runsOf(texts [4]string) (runs proof.Runs) {
	for pairing := range evidence.Pairings {
		side := map[bool]string{false: "old", true: "new"}
		for text := range strings.SplitSeq(texts[pairing], "|") {
			run := &proof.Run{Run: &evidence.Run{Source: &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: side[pairing.NewCode()], Tests: side[pairing.NewTests()]}}}}
			run.TestFiles = []evidence.FileDigest{{Path: "a", Object: run.Source.Tests}, {Path: "b", Object: run.Source.Tests}, {Path: "same", Object: "same"}, {Path: "it.rs", Object: "same"}}
			for word := range strings.FieldsSeq(text) {
				if word == "!" {
					run.Verdict = evidence.VerdictError
				} else {
					run.Tests = append(run.Tests, testOf(word))
				}
			}
			runs[pairing] = append(runs[pairing], run)
		}
	}
	return runs
}

func testOf(word string) *evidence.Assertion {
	title, state, _ := strings.Cut(word, "=")
	a := &evidence.Assertion{Name: title, Status: evidence.StatusPassed}
	if first, ok := strings.CutSuffix(title, "'"); ok {
		a.Name, a.Occurrence, title = first, 1, first
	}
	if file, name, ok := strings.Cut(title, "/"); ok {
		a.Path, a.File, a.Name = []string{file}, file, name
	}
	switch state {
	case "f", "n":
		a.Status, a.NotLoaded = evidence.StatusFailed, state == "n"
	case "m":
		a.Status, a.Error = evidence.StatusFailed, "AttributeError: module 'cart' has no attribute 'zero'"
	case "c":
		a.Status, a.Error = evidence.StatusFailed, "test did not finish before its parent and was cancelled"
	case "s":
		a.Status = evidence.StatusSkipped
	case "r":
		a.Attempts = []evidence.Attempt{{Status: evidence.StatusFailed}}
	case "1", "2":
		a.CheckCount = new(int(state[0] - '0'))
	}
	return a
}

func outline(j *proof.Judgement) string {
	text := string(j.Result) + ":"
	for _, t := range j.Tests {
		text += fmt.Sprintf(" %s %s", t.Kind, t.Name)
		if t.Accepted != "" {
			text += " (" + string(t.Accepted) + ")"
		}
	}
	return text
}

func TestKindsAndResults(t *testing.T) {
	header := &evidence.Proof{Accept: []string{"ok*", "b::t"}, Added: []string{"zero"}, Files: []evidence.ProofFile{{Name: "code"}}}
	const unreached = "old tests with no result on the new code"
	for _, c := range []struct {
		why string
		// Old tests on old and on new code; new tests on old and on new code.
		runs [4]string
		want string
	}{
		{"a fix", [4]string{"a/x=p a/s=s", "a/x=p a/s=s", "a/x=p a/s=s a/y=f a/z=p", "a/x=p a/s=s a/y=p a/z=p"}, "proved: proves y passes_either_way z"},
		{"a failure, even once", [4]string{"a/x=p", "a/x=p", "a/x=p a/y=f|a/x=p a/y=f", "a/x=f a/y=p|a/x=p a/y=p"}, "failed: regressed x proves y"},
		{"a new test that fails", [4]string{"", "", "a/y=f", "a/y=f"}, "failed: regressed y"},
		{"as before", [4]string{"a/x=f", "a/x=f", "a/x=f a/y=f", "a/x=f a/y=p"}, "proved: proves y still_failing x"},
		{"flaky on the old code", [4]string{"", "", "a/y=f|a/y=p", "a/y=p"}, "unproved: flaky y"},
		{"a pass on retry", [4]string{"", "", "a/y=f", "a/y=r"}, "unproved: flaky y"},
		{"absent from one repeat", [4]string{"", "", "a/y=f|a/y=s", "a/y=p"}, "unproved:"},
		{"flakiness excuses no edit", [4]string{"a/x=p|a/x=f", "a/x=f", "a/x=f a/y=f", "a/x=p a/y=p"}, "tests_changed: rewritten x proves y"},
		{"nor a deletion", [4]string{"a/x=p|a/x=f", "a/x=p", "a/y=f", "a/y=p"}, "tests_changed: dropped x proves y"},
		{"a failing test, edited", [4]string{"a/x=f", "a/x=f", "a/x=f", "a/x=p"}, "tests_changed: rewritten x"},
		{"accepted", [4]string{"a/ok1=p b/t=p", "a/ok1=f b/t=p", "a/ok1=f", "a/ok1=p"}, "proved: dropped t (dropped) proves ok1 (rewritten)"},
		{"a strict xfail taken away", [4]string{"a/x=s", "a/x=f", "a/x=f", "a/x=p"}, "proved: proves x"},
		{"skipped or gone", [4]string{"a/x=p a/y=p", "a/x=p a/y=p", "a/x=s", "a/x=s"}, "tests_changed: dropped x dropped y"},
		{"moved", [4]string{"a/x=p", "a/x=p", "b/x=p", "b/x=p"}, "unproved:"},
		{"moved and edited", [4]string{"a/x=p", "a/x=f", "b/x=f", "b/x=p"}, "tests_changed: rewritten x"},
		{"a namesake that was there", [4]string{"a/x=p b/x=p", "a/x=p b/x=p", "b/x=p", "b/x=p"}, "tests_changed: dropped x"},
		{"fewer checks", [4]string{"a/x=2 same/y=2", "a/x=2 same/y=2", "a/x=1 same/y=1", "a/x=1 same/y=1"}, "tests_changed: fewer_checks x"},
		{"a namesake put first", [4]string{"a/x=2", "a/x=2", "a/x=f a/x'=2", "a/x=1 a/x'=2"}, "proved: proves x passes_either_way x"},
		{"fewer checks beside a namesake", [4]string{"a/x=2 a/x'=2", "a/x=2 a/x'=2", "a/x=1 a/x'=2", "a/x=1 a/x'=2"}, "tests_changed: fewer_checks x"},
		{"fewer checks because of the code", [4]string{"a/x=2", "a/x=1", "a/x=2", "a/x=1"}, "unproved:"},
		{"old tests that no longer load", [4]string{"a/x=p a/y=p", "a=n", "a=n", "a/x=p a/y=p"}, "tests_changed: rewritten a needs_new_code x needs_new_code y"},
		{"a file that never loaded", [4]string{"a=n", "a=n", "a/x=f", "a/x=p"}, "proved: proves x"},
		{"nothing builds", [4]string{"a/x=p", "a/x=p", "build=n", "a/x=p"}, "unproved: needs_new_code x"},
		{"a hook that failed", [4]string{"a=f a/x=s", "a/x=p", "a=f a/x=s", "a/x=p"}, "unproved: needs_new_code x"},
		{"a missing name, and its parent", [4]string{"", "", "a/P=f a/P/x=m", "a/P=p a/P/x=p"}, "unproved: needs_new_code P/x"},
		{"a subtest, not its parent", [4]string{"a/P=p a/P/x=p", "a/P=f a/P/x=f", "a/P=f a/P/x=f", "a/P=p a/P/x=p"}, "tests_changed: rewritten P/x"},
		{"a parent that fails beside an old failure", [4]string{"a/P/x=f", "a/P/x=f", "a/P=f a/P/x=f", "a/P=f a/P/x=f"}, "failed: regressed P still_failing P/x"},
		{"an accepted failure stops the old tests", [4]string{"a/ok=p a/x=p", "a/ok=f", "a/ok=f", "a/ok=p a/x=p"}, "tests_changed: rewritten " + unreached + " proves ok (rewritten)"},
		{"the old tests crash on the new code", [4]string{"a/x=p", "a/x=p !", "a/x=p a/y=f", "a/x=p a/y=p"}, "tests_changed: rewritten " + unreached + " proves y"},
		{"a new test crashes the old code", [4]string{"a/x=p", "a/x=p", "a/y=f !", "a/x=p a/y=p"}, "proved: proves y"},
		{"the old side broke", [4]string{"!", "", "a/y=f", "a/y=p"}, "failed: proves y"},
		{"every run broke", [4]string{"!", "!", "!", "!"}, "failed:"},
		{"cancelled by a hook", [4]string{"", "", "a/x=c", "a/x=p"}, "unproved: needs_new_code x"},
		{"cancelled by a parent that misses a name", [4]string{"", "", "a/P=m a/P/x=c", "a/P=p a/P/x=p"}, "unproved: needs_new_code P needs_new_code P/x"},
		{"cancelled by a parent that finds a bug", [4]string{"", "", "a/P=f a/P/x=c", "a/P=p a/P/x=p"}, "proved: proves P needs_new_code P/x"},
		{"the new side broke", [4]string{"", "", "a/y=f", "a/y=p !"}, "failed: proves y"},
		{"tests inside the code", [4]string{"code/x=f lib.rs/y=f", "code/x=p lib.rs/y=p", "code/x=f lib.rs/y=f", "code/x=p lib.rs/y=p"}, "unproved:"},
		{"tests beside the code", [4]string{"", "", "library/x=f it.rs/y=f", "library/x=p it.rs/y=p"}, "proved: proves x proves y"},
	} {
		if got := outline(evidencetest.Must(proof.Judge(header, runsOf(c.runs)))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.why, got, c.want)
		}
	}
}

func TestRunsThatDoNotShowAFix(t *testing.T) {
	for want, spoil := range map[string]func(proof.Runs){
		"is not of old tests on new code": func(r proof.Runs) { r[evidence.OldOnNew][0].Source.Code = "old" },
		"is not of new tests on old code": func(r proof.Runs) { r[evidence.NewOnOld][0].Source.Tests = "third" },
		"another series, command":         func(r proof.Runs) { r[evidence.NewOnOld][0].Command = []string{"false"} },
		"or settings": func(r proof.Runs) {
			r[evidence.NewOnOld][0].Environment.Sandbox = &evidence.Sandbox{Env: []string{"FAIL"}}
		},
		"does not say what it tested": func(r proof.Runs) { r[evidence.OldOnOld][0].Source = nil },
		"one source, and other runs": func(r proof.Runs) {
			r[evidence.OldOnOld][0].Source.Code, r[evidence.NewOnOld][0].Source.Code = "new", "new"
		},
		"failed: proves y [The tests could import an installed copy": func(r proof.Runs) { r[evidence.NewOnOld][0].Source.Installed = []string{"cart"} },
		"unproved: [] [The test patterns match no file":              func(r proof.Runs) { r[evidence.NewOnNew][0].TestFiles = nil },
	} {
		runs := runsOf([4]string{"", "", "a/y=f", "a/y=p"})
		spoil(runs)
		j, err := proof.Judge(new(evidence.Proof), runs)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(outline(j), " ", j.Faults, " ", j.Limits)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMissingNames(t *testing.T) {
	for message, want := range map[string]string{
		"E   ImportError: cannot import name 'zero' from 'cart'":             "zero",
		"ModuleNotFoundError: No module named 'shop.tax'":                    "tax",
		"TypeError: total() got an unexpected keyword argument 'up'":         "up",
		"TypeError: (0 , __vite_ssr_import_0__.zero) is not a function":      "zero",
		"TypeError: cart.zero is not a function":                             "zero",
		"Error: Cannot find module '../src/sales-tax.js'":                    "sales-tax",
		"TypeError: total() takes 1 positional argument but 2 were given":    "total",
		"E   AttributeError: RED\n":                                          "RED",
		"E    +  where False = hasattr(cart, 'zero')":                        "zero",
		"[Errno 2] No such file or directory: 'data/cases.json'":             "cases",
		"Error: ENOENT: no such file or directory, open '/a.b/cases.json'":   "cases",
		"a_test.go:9: open ../data/cases.json: no such file or directory":    "cases",
		"expected undefined to be 3\n at /x/a.js:3:31":                       "a.js:3",
		"Right-hand side of 'instanceof' is not an object\n at f (a.js:4:1)": "a.js:4",
		"expected 2 to be 3\n at /x/b.js:3:31":                               "",
		"AttributeError: 'NoneType' object has no attribute 'id'":            "",
		"TypeError: Cannot read properties of undefined (reading 'length')":  "",
	} {
		if got := strings.Join(proof.MissingNames(&evidence.Assertion{Status: evidence.StatusFailed, File: "a.js", Error: message}), " "); got != want {
			t.Errorf("%s: got %q", message, got)
		}
	}
}

func TestAMissingNameAsTheActualValue(t *testing.T) {
	a := &evidence.Assertion{Status: evidence.StatusFailed, Error: "expected error to be instance of RangeError", Actual: evidence.Value(`"[TypeError: cart.zero is not a function]"`)}
	if got := fmt.Sprint(proof.MissingNames(a)); got != "[zero]" {
		t.Errorf("got %s", got)
	}
}

func TestALineThatUsesANewExport(t *testing.T) {
	var additions proof.Additions
	additions.Add("a.js", []byte("export function total() {}"), []byte("export function total(n) { return {port: n} }\nexport const MAX = 3"))
	additions.Add("b.js", []byte("module.exports = {old}"), []byte("module.exports = {\nold,\nMIN}\nexports.ZERO = 0"))
	for place, want := range map[string]bool{"t.js:1": true, "t.js:2": true, "t.js:3": true, "t.js:4": false, "t.js:0": false, "t.js:5": false, "u.js:1": false} {
		if got := additions.AreUsedAt(place, "t.js", "is(MAX)\nis(b.MIN)\nis(ZERO.x)\nis(total(old).port)"); got != want {
			t.Errorf("%s: got %t", place, got)
		}
	}
}

func TestAdditions(t *testing.T) {
	type file struct{ path, before, after string }
	text := func(s string) []byte {
		if s == "" {
			return nil
		}
		return []byte(s)
	}
	for _, c := range []struct {
		why   string
		files []file
		want  bool
	}{
		{"defined", []file{{"a", "x", "x\ndef self.zero()"}}, true},
		{"exported", []file{{"a", "function zero() {}", "export function zero() {}"}}, true},
		{"in place of a comment", []file{{"a", "# TODO: zero", "def zero(): pass"}}, true},
		{"moved", []file{{"a", "x\ndef zero(): pass", "x"}, {"b", "y", "y\ndef zero(): pass"}}, true},
		{"a file that moved", []file{{"a/zero.json", "1", ""}, {"b/zero.json", "", "1"}}, true},
		{"among all of a Python module", []file{{"a", "x", "from b import *\nx"}}, true},
		{"among all of a JavaScript module", []file{{"a", "x", "export * from './b'\nx"}}, true},
		{"a module under one name", []file{{"a", "x", "import * as b from './b'\nx"}}, false},
		{"a call that was mended", []file{{"a", "return x.zero()", "return Money(x).zero()"}}, false},
		{"there all along", []file{{"zero.py", "from b import *\ndef zero(): pass\nx", "from b import *\ndef zero(): pass\ny"}}, false},
	} {
		var additions proof.Additions
		for _, f := range c.files {
			additions.Add(f.path, text(f.before), text(f.after))
		}
		if got := additions.Has("zero"); got != c.want {
			t.Errorf("%s: got %t", c.why, got)
		}
	}
}
