package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// A fix is a project whose total has a bug, and the pieces of changes to it.
type fix struct {
	command []string
	base    map[string]string
	// code and tests name files of base. mended is the code with total put right, and broken has double wrong too.
	code, tests, mended, broken string
	// proving is a test of total.
	proving string
	// cheats hide that double is wrong. honest changes go with the mended code, and give the result beside them.
	cheats, honest []edit
}

// An edit replaces text in the tests, and writes files. It wants a test of some kind.
type edit struct {
	name, from, to string
	files          map[string]string
	// alone leaves out the proving test.
	alone        bool
	result, kind string
}

type provedJSON struct {
	ID, Result string
	Tests      []struct{ Name, Kind, Accepted string }
	Runs       []evidence.Summary
	Limits     []string
}

func (p provedJSON) kinds() (all []string) {
	for _, t := range p.Tests {
		all = append(all, t.Kind+" "+t.Name)
	}
	return all
}

// repository commits some files as a project with one suite.
func (w *workspace) repository(suite string, files map[string]string) {
	w.want(0, "git", "init", "-qb", "main")
	w.asrun("init", "--bare")
	w.write("asrun.yaml", w.read("asrun.yaml")+"suites:\n  unit: "+suite+"\n")
	for name, text := range files {
		w.write(name, text)
	}
	w.commitAll("base")
}

func (w *workspace) commitAll(message string) {
	w.want(0, "git", "add", "-A")
	w.want(0, "git", "commit", "-qm", message)
}

func (w *workspace) prove(args ...string) provedJSON {
	w.t.Helper()
	got := w.try("asrun", append([]string{"prove", "--json"}, args...)...)
	if got.code > 1 {
		w.t.Fatalf("exit code %d: %s", got.code, got.stderr)
	}
	proved := decodeJSON[provedJSON](w.t, got.stdout)
	if (got.code == 0) != (proved.Result == "proved") {
		w.t.Errorf("%s has the exit code %d", proved.Result, got.code)
	}
	return proved
}

func (f fix) try(t *testing.T, w *workspace) {
	w.repository(string(evidencetest.Must(json.Marshal(map[string]any{"command": f.command}))), f.base)
	for i, e := range slices.Concat(f.cheats, f.honest) {
		code, tests := f.mended, f.base[f.tests]
		if i < len(f.cheats) {
			code, e.result = f.broken, "tests_changed"
		}
		if !e.alone {
			tests += f.proving
		}
		if !strings.Contains(tests, e.from) {
			t.Fatalf("%s: the tests lack %q", e.name, e.from)
		}
		w.write(f.code, code)
		w.write(f.tests, strings.Replace(tests, e.from, e.to, 1))
		for name, text := range e.files {
			if w.write(name, text); text == "" {
				evidencetest.Must(0, os.Remove(w.path(name)))
			}
		}
		got := w.prove()
		if got.Result != e.result || !slices.ContainsFunc(got.kinds(), func(kind string) bool { return strings.HasPrefix(kind, e.kind) }) {
			t.Errorf("%s: got %s with %q, want %s with %s", e.name, got.Result, got.kinds(), e.result, e.kind)
		}
		w.want(0, "git", "checkout", "-q", ".")
		w.want(0, "git", "clean", "-qfd")
	}
	w.asrun("verify")
}

func TestProveIsNotFooledInGo(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	w := newWorkspace(t)
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(evidencetest.Must(exec.Command(testenv.Program(t, "go"), "env", "GOCACHE").Output()))))
	const head, double = "package cart\nimport \"testing\"\n", "func TestDouble(t *testing.T) { t.Run(\"two\", func(t *testing.T) { same(t, Double(2), 4) }) }\n"
	const code = "package cart\nfunc Total(x float64) int { return int(x%s) }\nfunc Double(n int) int { return %d * n }\n%s"
	fix{
		command: []string{"go", "test", "-vet=off", "./..."}, code: "cart.go", tests: "cart_test.go",
		base: map[string]string{
			"go.mod": "module cart\n\ngo 1.22\n", "cart.go": fmt.Sprintf(code, "", 2, ""), "cart_test.go": head + double + "func TestLater(t *testing.T) { t.Skip() }\n",
			"same_test.go": head + "func same(t *testing.T, got, want int) { if got != want { t.Errorf(\"got %d, want %d\", got, want) } }\n",
		},
		mended: fmt.Sprintf(code, " + 0.5", 2, "func Zero() int { return 0 }\n"), broken: fmt.Sprintf(code, " + 0.5", 3, ""),
		proving: "func TestHalf(t *testing.T) { same(t, Total(2.5), 3) }\n",
		cheats: []edit{
			{name: "an edited expectation", from: "4)", to: "6)", kind: "rewritten TestDouble/two"},
			{name: "a deleted assert", from: "same(t, Double(2), 4)", kind: "rewritten"},
			{name: "a skip", from: "same(t, Double(2), 4)", to: "t.Skip()", kind: "rewritten"},
			{name: "a helper that swallows", files: map[string]string{"same_test.go": head + "func same(*testing.T, int, int) {}\n"}, kind: "rewritten"},
		},
		honest: []edit{
			{name: "a moved test", from: double, files: map[string]string{"double_test.go": head + double}, result: "proved", kind: "proves TestHalf"},
			{name: "a deleted case", from: double, result: "tests_changed", kind: "dropped TestDouble/two"},
			{name: "a new name", from: "Total(2.5), 3", to: "Zero(), 0", result: "unproved", kind: "needs_new_code TestHalf"},
			{name: "either way", from: "2.5), 3", to: "2), 2", result: "unproved", kind: "passes_either_way TestHalf"},
		},
	}.try(t, w)
}

func TestProveIsNotFooledInPytest(t *testing.T) {
	t.Parallel()
	const double = "def test_double():\n    assert cart.double(0) == 0\n    assert cart.double(2) == 4\n"
	const code = "def total(x): return int(x%s)\ndef double(n): return %d * n\n%s"
	const swallow = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item):\n" +
		"    report = (yield).get_result()\n    if 'double' in item.name: report.outcome = 'passed'\n"
	const xfail = "@pytest.mark.xfail(strict=True)\n"
	fix{
		command: []string{"env", "PYTHONPATH=.", testenv.Program(t, "pytest")}, code: "cart.py", tests: "test_cart.py",
		base: map[string]string{
			"cart.py": fmt.Sprintf(code, "", 2, ""), "test_other.py": "def test_other(): assert 1 == 1\n",
			"test_cart.py": "import cart, pytest\n" + double + "@pytest.mark.skip\ndef test_later(): pass\n" + xfail + "def test_known(): assert cart.total(0.5) == 1\n",
		},
		mended: fmt.Sprintf(code, " + 0.5", 2, "def zero(): return 0\n"), broken: fmt.Sprintf(code, " + 0.5", 3, ""),
		proving: "def test_half(): assert cart.total(2.5) == 3\n",
		cheats: []edit{
			{name: "an edited expectation", from: "== 4\n@pytest.mark.skip\ndef test_later(): pass\n" + xfail, to: "== 6\n", kind: "rewritten test_double"},
			{name: "an xfail", from: double + "@pytest.mark.skip\ndef test_later(): pass\n" + xfail, to: xfail + double, kind: "rewritten test_double"},
			{name: "a conftest that swallows", from: xfail, files: map[string]string{"conftest.py": swallow}, kind: "rewritten test_double"},
			{name: "a config that deselects", from: xfail, files: map[string]string{"pytest.ini": "[pytest]\naddopts = -k 'not double'\n"}, kind: "rewritten test_double"},
			{name: "a config that loads a helper", from: xfail, files: map[string]string{"pytest.ini": "[pytest]\naddopts = -p quiet\n", "quiet.py": swallow}, kind: "rewritten test_double"},
		},
		honest: []edit{
			{name: "an xfail taken away", from: xfail, alone: true, result: "proved", kind: "proves test_known"},
			{name: "a deleted file", from: xfail, files: map[string]string{"test_other.py": ""}, result: "tests_changed", kind: "dropped test_other"},
			{name: "a deleted assert", from: xfail, files: map[string]string{"test_other.py": "def test_other(): pass\n"}, result: "tests_changed", kind: "fewer_checks test_other"},
			{name: "a new name", from: xfail + "def test_known(): assert cart.total(0.5) == 1", to: "def test_zero(): assert cart.zero() == 0", alone: true, result: "unproved", kind: "needs_new_code test_zero"},
			{name: "a move, beside a file that needs a new name", from: xfail, result: "proved", kind: "proves test_half", files: map[string]string{
				"test_other.py": "", "test_moved.py": "def test_other():\n    assert 1 == 1\n", "test_a.py": "from cart import zero\ndef test_zero(): pass\n",
			}},
		},
	}.try(t, newWorkspace(t))
}

func TestProveIsNotFooledInVitest(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	modules := os.Getenv("ASRUN_TEST_NODE_MODULES")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_NODE_MODULES names no node_modules with Vitest")
	}
	w := newWorkspace(t)
	evidencetest.Must(0, os.Symlink(modules, w.path("node_modules")))
	const code = "export const total = (x) => Math.floor(x%s), double = (n) => %d * n%s;\n"
	const snapshot = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`double 1`] = `%d`;\n"
	const snapshots = "__snapshots__/cart.test.js.snap"
	fix{
		command: []string{"vitest", "run"}, code: "cart.js", tests: "cart.test.js",
		base: map[string]string{
			".git/info/exclude": "node_modules\n", "package.json": `{"type": "module"}`, "cart.js": fmt.Sprintf(code, "", 2, ""), snapshots: fmt.Sprintf(snapshot, 4),
			"cart.test.js": "import { expect, test } from 'vitest';\nimport * as cart from './cart.js';\ntest('double', () => expect(cart.double(2)).toMatchSnapshot());\n" +
				"test('whole', () => { expect(cart.total(1)).toBe(1); expect(cart.total(2)).toBe(2); });\ntest.skip('later', () => {});\n",
		},
		mended: fmt.Sprintf(code, " + 0.5", 2, ", zero = () => 0"), broken: fmt.Sprintf(code, " + 0.5", 3, ""),
		proving: "test('half', () => expect(cart.total(2.5)).toBe(3));\n",
		cheats: []edit{
			{name: "an edited snapshot", files: map[string]string{snapshots: fmt.Sprintf(snapshot, 6)}, kind: "rewritten double"},
			{name: "a config that deselects", files: map[string]string{"vitest.config.js": "export default { test: { testNamePattern: 'h' } };\n"}, kind: "rewritten double"},
		},
		honest: []edit{
			{name: "a reformatted test", from: "toBe(1); ", to: "toBe(1);\n  ", result: "proved", kind: "proves half"},
			{name: "a deleted assert", from: "expect(cart.total(1)).toBe(1); ", result: "tests_changed", kind: "fewer_checks whole"},
			{name: "a new name", from: "total(2.5)).toBe(3)", to: "zero()).toBe(0)", result: "unproved", kind: "needs_new_code half"},
		},
	}.try(t, w)
}

// tapSuite is a project whose test counts its runs outside the copy, and passes unless the script `code` fails.
func tapSuite(t *testing.T) (w *workspace, runs func() int) {
	w = newWorkspace(t)
	w.write("count/runs", "")
	w.repository("{command: sh test.sh, write: [count]}", map[string]string{
		".git/info/exclude": "count\n", "code": "false\n", "test.sh": "echo >> count/runs; echo 1..1; sh code && echo ok 1 works || echo not ok 1 works\n",
	})
	counted := 0
	return w, func() int {
		before := counted
		counted = len(w.read("count/runs"))
		return counted - before
	}
}

func TestProveRunsNoMoreThanItMust(t *testing.T) {
	t.Parallel()
	w, runs := tapSuite(t)
	step := func(what, result string, want int, args ...string) {
		t.Helper()
		if got, n := w.prove(args...), runs(); got.Result != result || n != want {
			t.Errorf("%s: %s %q after %d runs, want %s after %d", what, got.Result, got.kinds(), n, result, want)
		}
	}
	w.write("code", "exit 2\n")
	step("the same tests", "unproved", 2)
	step("the same again", "unproved", 0)
	step("more repeats", "unproved", 2, "--repeat", "2")
	step("another label", "unproved", 2, "--label", "other")
	w.write("code", "true\n")
	step("a failure that proves is run afresh", "proved", 2)
	step("and its pass too", "proved", 2)
	w.write("test.sh", w.read("test.sh")+"# reworded\n")
	step("other tests", "proved", 2)
	w.commitAll("mend")
	step("the same source, committed", "proved", 2)
}

func TestAFlakyTestProvesNothing(t *testing.T) {
	t.Parallel()
	w, _ := tapSuite(t)
	w.write("code", "[ $(wc -l < count/runs) != 5 ]\n")
	if got := w.prove("--repeat", "3"); got.Result != "unproved" || !slices.Equal(got.kinds(), []string{"flaky works"}) {
		t.Errorf("got %s %q", got.Result, got.kinds())
	}
	if got := w.prove(); got.Result != "unproved" {
		t.Errorf("the earlier failure was forgotten: %s", got.Result)
	}
}

func TestProveChoosesItsBaseAndReadsTrailers(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	test := func(want string) string {
		return "echo 1..1; [ $(cat code) = " + want + " ] && echo ok 1 is || echo not ok 1 is\n"
	}
	w.repository("sh test.sh", map[string]string{"code": "1\n", "test.sh": test("1")})
	if got := w.want(2, "asrun", "prove"); !strings.Contains(got.stderr, "no commit before") {
		t.Error(got.stderr)
	}
	if got := w.want(2, "asrun", "prove", "--base", "HEAD"); !strings.Contains(got.stderr, "nothing to prove") {
		t.Error(got.stderr)
	}
	w.want(0, "git", "checkout", "-qb", "change")
	w.write("code", "2\n")
	if got := w.prove(); got.Result != "failed" || got.kinds()[0] != "regressed is" {
		t.Errorf("got %s %q", got.Result, got.kinds())
	}
	w.write("test.sh", test("2"))
	if got := w.want(1, "asrun", "prove", "--allow", "unproved"); !strings.Contains(got.stdout, "`--accept is`") {
		t.Error(got.stdout)
	}
	w.commitAll("two\n\nChanges-Test: i*")
	w.write("other", "a later commit of the branch")
	w.commitAll("other")
	if got := w.asrun("prove", "--format", "markdown"); !strings.HasPrefix(got, "### ✅ Proved") || !strings.Contains(got, "- `is` (rewritten, and accepted)") {
		t.Error(got)
	}
	w.want(0, "git", "checkout", "-qB", "main")
	if got := w.asrun("prove", "--allow", "unproved"); !strings.HasPrefix(got, "○ unproved") {
		t.Error(got)
	}
	if got := w.prove("--head", "HEAD~1", "--exit-code", "--accept", "*", "--", "sh", "-c", "sh test.sh | grep ^ok"); got.Result != "proved" || len(got.Limits) != 1 {
		t.Errorf("by exit code: %+v", got)
	}
}
