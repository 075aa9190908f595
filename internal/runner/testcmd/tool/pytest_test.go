package tool_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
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
