package tool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
)

const unittests = `
import io, subprocess, sys, unittest
class A(unittest.TestCase):
    def test_output(self): print("out"); print("err", file=sys.stderr)
    def test_values(self): self.assertEqual({"a": 1}, {"a": 2})
    def test_name(self): missing
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_mended(self): pass
    def test_subtests(self):
        for i in range(3):
            with self.subTest(i=i): print(i); self.assertEqual(i % 2, 0)
    def test_some_skipped(self):
        with self.subTest(): pass
        with self.subTest(): self.skipTest("")
    def test_nested(self):
        unittest.TextTestRunner(io.StringIO()).run(A("test_values"))
        subprocess.run([sys.executable, "-m", "unittest", "test_a.A.test_values"], capture_output=True)
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never(self): pass
if __name__ == "__main__": unittest.main()
`

func TestUnittest(t *testing.T) {
	t.Parallel()
	for _, test := range [][]string{{"python", "-m", "unittest"}, {"python-3.8", "-m", "unittest", "discover", "-b"}, {"python", "test_a.py"}} {
		t.Run(strings.Join(test, " "), func(t *testing.T) {
			t.Parallel()
			c := suitetest.Command(t, files{"test_a.py": unittests, "test_b.py": "from os import missing"}, test...)
			c.Args = slices.Concat([]string{pythonBin(t, test[0]) + "/python"}, test[1:])
			want := files{
				"test_output": `passed "out\n" "err\n"`, "test_values": `failed harness want={"a":2} got={"a":1}`, "test_name": "failed",
				"test_skipped": "skipped", "test_known": "skipped", "test_mended": "failed", "test_some_skipped": "passed", "test_nested": "passed",
				"test_subtests": `failed harness want=0 got=1 "0\n1\n2\n"`, "setUpClass": "failed",
			}
			out := suitetest.Run(t, c)
			found := firstReport(t, out)
			if test[1] == "-m" {
				if want["test_b"] = "failed"; !found["test_b"].NotLoaded || !strings.Contains(found["test_b"].Error, "ImportError: cannot import name 'missing'") {
					t.Errorf("got %+v", found["test_b"])
				}
			}
			suitetest.Want(t, out, evidence.VerdictFailed, want)
			if a := found["test_name"]; fmt.Sprint(a.Path, a.File, a.Line) != fmt.Sprint([]string{"test_a", "A"}, "test_a.py", 6) || !strings.Contains(a.Error, "\nNameError: name") {
				t.Errorf("got %+v", a)
			}
			if text := found["test_subtests"].Error; !strings.HasSuffix(text, "AssertionError: 1 != 0\n\nin the subtest (i=1)") || strings.Contains(text, "case.py") {
				t.Errorf("got the error %q", text)
			}
		})
	}
}

func TestUnittestInDjango(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"--parallel=1", "--parallel=2"} {
		out := suitetest.Run(t, suitetest.Command(t, files{
			"manage.py":   "from django.core.management import execute_from_command_line\nif __name__ == '__main__': execute_from_command_line()",
			"settings.py": "SECRET_KEY = 'x'",
			"tests.py": `
from django.test import SimpleTestCase
class A(SimpleTestCase):
    def test_a(self): self.assertEqual(1, 1)
class B(SimpleTestCase):
    def test_b(self): self.skipTest("later")
`,
		}, pythonBin(t, "python")+"/python", "manage.py", "test", "--settings=settings", option))
		if suitetest.Want(t, out, evidence.VerdictPassed, files{"test_a": "passed", "test_b": "skipped"}); out.Suite != "unittest" {
			t.Errorf("the suite is %q", out.Suite)
		}
	}
}
