package tool_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
)

// pytestCommand makes a project with a virtualenv that is not active, and alone has the module `dependency`.
func pytestCommand(t *testing.T, content files) *testcmd.Command {
	t.Helper()
	program := evidencetest.Must(hostenv.FindProgram(t.Context(), testenv.Program(t, "pytest"), ""))
	python := filepath.Join(program.Bins[len(program.Bins)-1], "python3")
	c := suitetest.Command(t, content, "python", "-m", "pytest")
	if output, err := exec.Command(python, "-m", "venv", "--without-pip", "--system-site-packages", c.Host(".venv")).CombinedOutput(); err != nil {
		testenv.Missing(t, "cannot make a virtualenv: %s", output)
	}
	suitetest.Write(t, evidencetest.Must(filepath.Glob(c.Host(".venv/lib/*/site-packages")))[0], files{"dependency.py": ""})
	return c
}

func TestPytest(t *testing.T) {
	t.Parallel()
	c := pytestCommand(t, files{"test_a.py": `
import dependency, pytest, sys, unittest
def test_output(): print("out"); print("err", file=sys.stderr)
def test_long():
    got = {"a": [2**53 + 1, "x" * 300]}
    assert got == {"a": None}
def test_literal_first():
    got = 1
    assert "1" == got
def test_not_json():
    got = (1,)
    assert got == [1]
def test_approx():
    assert 1 == pytest.approx(2, abs=0.5)
def test_no_equality():
    got = 1
    assert got > 2
def test_compound():
    got = 1
    assert got == 2 or got == 3
def test_earlier_comparison():
    got = 1
    with pytest.raises(AssertionError):
        assert got == 2
    assert not got
@pytest.fixture
def spoils():
    yield
    raise OSError
def test_teardown(spoils): pass
@pytest.mark.xfail
def test_known(): assert False
@pytest.mark.parametrize("x", ["a::b"])
def test_id(x): pass
class Old(unittest.TestCase):
    def test_unittest(self): self.assertEqual([1], [2])
`})
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{
		"test_output":        `passed "out\n" "err\n"`,
		"test_long":          `failed harness want={"a":null} got={"a":[9007199254740993,"` + strings.Repeat("x", 300) + `"]}`,
		"test_literal_first": `failed harness want="1" got=1`,
		"test_not_json":      `failed report want="[1]" got="(1,)"`,
		"test_approx":        `failed report want="2 ±…`,
		"test_unittest":      `failed harness want=[2] got=[1]`,
		"test_no_equality":   "failed", "test_compound": "failed", "test_earlier_comparison": "failed", "test_teardown": "failed",
		"test_known": "skipped", "test_id[a::b]": "passed",
	})
}

func TestPytestThatStopsEarlyIsNoPass(t *testing.T) {
	t.Parallel()
	c := pytestCommand(t, files{"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass"})
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictError, files{"test_a": "passed", "test_b": "failed unfinished"})
}

func TestPytestOfAVirtualenvThatIsNamedByItsPath(t *testing.T) {
	t.Parallel()
	c := pytestCommand(t, files{"src/shop.py": "", "test_a.py": "import shop\ndef test_a(): pass"})
	c.Args = []string{"env", "PYTHONPATH=src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", ".venv/bin/python", "-s", "-m", "pytest"}
	suitetest.Want(t, runInSandbox(t, "namespaces", c), evidence.VerdictPassed, files{"test_a": "passed"})
}

func TestPytestThatATestStartsIsNotCounted(t *testing.T) {
	t.Parallel()
	for _, workers := range []string{"-n0", "-n1"} {
		c := suitetest.Command(t, files{"test_a.py": `
def test_outer(pytester, capsys):
    pytester.makepyfile("def test_inner(): assert 1 == 2")
    pytester.runpytest_inprocess().assert_outcomes(failed=1)
    pytester.runpytest_subprocess().assert_outcomes(failed=1)
    capsys.readouterr()
`}, pythonBin(t, "python")+"/pytest", "-p", "pytester", workers)
		c.Values = true
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictPassed, files{"test_outer": "passed"})
		wantChecks(t, out, files{"test_outer": "passed 0/0"})
	}
}

func TestPytestSubtests(t *testing.T) {
	t.Parallel()
	for _, python := range []string{"python", "python-3.8"} {
		out := suitetest.Run(t, suitetest.Command(t, files{"test_a.py": `
import unittest
def test_fixture(subtests):
    print("before")
    for i in range(3):
        with subtests.test(i=i):
            print(i)
            assert i == 0
class Old(unittest.TestCase):
    def test_method(self):
        for i in range(3):
            with self.subTest(i=i):
                print(i)
                self.assertEqual(i, 0)
`}, pythonBin(t, python)+"/pytest"))
		suitetest.Want(t, out, evidence.VerdictFailed, files{
			"test_fixture": `failed harness want=0 got=1 "before\n0\n1\n2\n"`, "test_method": `failed harness want=0 got=1 "0\n1\n…`,
		})
		for name, a := range firstReport(t, out) {
			if !strings.HasSuffix(a.Error, "subtest (i=1)") || len(a.MoreFailures) != 1 || !strings.HasSuffix(a.MoreFailures[0].Error, "subtest (i=2)") {
				t.Errorf("%s, %s: %q and %v", python, name, a.Error, a.MoreFailures)
			}
		}
	}
}

func TestPytestPluginStandsAlone(t *testing.T) {
	t.Parallel()
	plugin := tool.Plugins()[slices.IndexFunc(tool.Plugins(), func(p tool.Plugin) bool { return p.Tool == "pytest" })]
	for _, reports := range [][]string{nil, {"report.json"}} {
		c := pytestCommand(t, files{plugin.File: string(plugin.Source()), "test_a.py": "def test_a():\n    assert len('') == 1\ndef test_b(): missing"})
		c.Args, c.Reports = append(strings.Fields(plugin.Usage), "--tb=no"), reports
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictFailed, files{"test_a": "failed harness want=1 got=0", "test_b": "failed"})
		if text := firstReport(t, out)["test_b"].Error; !strings.Contains(text, "NameError: name 'missing' is not defined") {
			t.Errorf("the error is %q", text)
		}
	}
}

func TestPytestWithAnUnknownRewriterGivesNoChecks(t *testing.T) {
	t.Parallel()
	c := pytestCommand(t, files{"test_a.py": "def test_a(): assert len('a') == 1", "run.py": `
import pytest, _pytest.assertion.rewrite as rewrite
rewrite.AssertionRewriter.visit_Compare = lambda self, node: self.generic_visit(node.left)
pytest.main()
`})
	c.Args, c.Values = []string{"python", "run.py"}, true
	if a := firstReport(t, suitetest.Run(t, c))["test_a"]; a.Status != evidence.StatusPassed || a.CheckCount != nil {
		t.Errorf("got %+v", a)
	}
}
