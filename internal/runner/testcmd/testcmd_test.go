package testcmd

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
)

func TestMain(m *testing.M) {
	backends.Init()
	os.Exit(m.Run())
}

type files = map[string]string

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, root string, content files) {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func command(t *testing.T, content files, args ...string) *Command {
	t.Helper()
	root := must[string](t)(filepath.EvalSymlinks(t.TempDir()))
	write(t, root, content)
	limits := DefaultLimits()
	limits.Time = 3 * time.Minute
	return &Command{
		Args: args, Root: root, Files: slices.Sorted(maps.Keys(content)), Limits: limits,
		Stdout: new(bytes.Buffer), Stderr: new(bytes.Buffer), Warn: func(text string) { t.Log(text) },
	}
}

func run(t *testing.T, c *Command) *Outcome {
	t.Helper()
	backend, err := backends.Choose(t.Context(), backends.Config{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	out := must[*Outcome](t)(Run(t.Context(), backend, c))
	t.Cleanup(out.Close)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("problems: %q\nstdout: %s\nstderr: %s", out.Problems, c.Stdout, c.Stderr)
		}
	})
	return out
}

// read returns the run that an outcome's reports give, and a line for each assertion by name.
func read(t *testing.T, out *Outcome) (*evidence.Run, map[string]string) {
	t.Helper()
	var inputs []ingest.Input
	for _, f := range out.Reports {
		inputs = append(inputs, ingest.Input{Name: f.Name, Open: f.Open})
	}
	draft := must[[]*evidence.Draft](t)(ingest.Read(t.Context(), inputs, ingest.Options{Origin: evidence.OriginObserved}))[0]
	draft.Run.Suite = "s"
	sealed := must[*evidence.Sealed](t)(draft.Seal(time.Now()))
	lines := map[string]string{}
	for line := range bytes.Lines(must[[]byte](t)(io.ReadAll(must[io.Reader](t)(sealed.Blobs[0].Open())))) {
		var a evidence.Assertion
		if err := evidence.Decode(line, &a); err != nil {
			t.Fatal(err)
		}
		text := fmt.Sprint(a.Status)
		if a.Reason == evidence.ReasonUnfinished {
			text += " unfinished"
		}
		if a.Expected.Present() {
			text += fmt.Sprintf(" %s want=%s got=%s", a.ValuesFrom, a.Expected, a.Actual)
		}
		for _, stream := range []*string{a.Stdout, a.Stderr} {
			if stream != nil && *stream != "" {
				text += fmt.Sprintf(" %q", *stream)
			}
		}
		lines[a.Name] = text
	}
	return sealed.Run, lines
}

// wantAssertions compares lines whole, or up to a final "…".
func wantAssertions(t *testing.T, out *Outcome, verdict evidence.Verdict, want map[string]string) {
	t.Helper()
	r, got := read(t, out)
	for name, line := range want {
		if prefix, cut := strings.CutSuffix(line, "…"); got[name] != line && (!cut || !strings.HasPrefix(got[name], prefix)) {
			t.Errorf("%s:\n got %s\nwant %s", name, got[name], line)
		}
	}
	if r.Verdict != verdict || len(got) != len(want) {
		t.Errorf("got the verdict %s %q and %q", r.Verdict, r.Problems, got)
	}
}

func TestDetect(t *testing.T) {
	c := command(t, files{"package.json": `{"scripts": {"test": "tsc && cross-env A=1 vitest run", "j": "jest", "piped": "jest | tee log", "n": "node --test a"}}`})
	for line, want := range map[string]string{
		"go test ./...":              "go test + ./...",
		"go test -C sub ./...":       "go test -C sub + ./...",
		"go vet":                     "",
		"python3.13 -m pytest -x":    "python3.13 -m pytest + -x",
		"env A=1 .venv/bin/pytest":   "env A=1 .venv/bin/pytest +",
		"coverage run -m pytest":     "coverage run -m pytest +",
		"python check.py pytest":     "",
		"echo jest":                  "",
		"npx --no-install jest a":    "npx --no-install jest + a",
		"npm test":                   "npm test -- +",
		"npm run j -- -t a":          "npm run j -- -t a +",
		"yarn j":                     "yarn j +",
		"npm run n":                  "npm run n -- +",
		"npm run piped":              "",
		"npm test --workspaces":      "",
		"node --import tsx --test a": "node + --import tsx --test a",
	} {
		c.Args = strings.Fields(line)
		p := &plan{Command: c, process: sandbox.Case{Args: slices.Clone(c.Args)}}
		var got string
		if found := p.detect(); found.tool != nil {
			p.add(found, "+")
			got = strings.Join(p.process.Args, " ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestReports(t *testing.T) {
	t.Parallel()
	const tap = "1..1\nok 1 - a\n"
	for script, test := range map[string]struct {
		pattern string
		reports int
		problem string
	}{
		"cat old.tap":              {"", 1, ""},
		"true":                     {"", 0, "the command gave no report"},
		"cp old.tap new.tap":       {"*.tap", 1, ""},
		"touch old.tap":            {"old.tap", 0, "the report old.tap is empty"},
		"cat old.tap >&2":          {"*.tap", 0, "the command wrote no report that matches *.tap"},
		"cat old.tap; kill -9 $$":  {"", 1, "the command was killed by SIGKILL"},
		"cat old.tap; sleep 3600":  {"", 1, "the command timed out after 1s"},
		"cat old.tap; seq 1 99999": {"", 0, "the command's reports and attachments are too many or too large"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			c := command(t, files{"old.tap": tap}, "sh", "-c", script)
			c.Limits.Collect = 1000
			if strings.HasPrefix(script, "touch") {
				c.Stale = c.Files
			}
			if c.Reports = strings.Fields(test.pattern); strings.Contains(script, "sleep") {
				c.Limits.Time = time.Second
			}
			out := run(t, c)
			if got := strings.Join(out.Problems, "; "); len(out.Reports) != test.reports || !strings.HasPrefix(got, test.problem) || (got == "") != (test.problem == "") {
				t.Errorf("got %d reports", len(out.Reports))
			}
		})
	}
}

func TestHintsNameTheSettingThatCures(t *testing.T) {
	t.Setenv("DATABASE_NAME", "orders")
	listener := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	dial := fmt.Sprintf("require('net').connect(%d, '127.0.0.1', () => process.exit())", listener.Addr().(*net.TCPAddr).Port)
	for hint, test := range map[string]struct {
		args []string
		cure func(*Command)
	}{
		"exec: {env: [DATABASE_NAME]}": {[]string{"sh", "-c", ": ${DATABASE_NAME?}"}, func(c *Command) { c.Env = []string{"DATABASE_NAME=x"} }},
		"exec: {read: [ignored/data]}": {[]string{"cat", "ignored/data"}, func(c *Command) { c.Read = []string{c.host("ignored/data")} }},
		"exec: {network: true}":        {[]string{testenv.Program(t, "node"), "-e", dial}, func(c *Command) { c.Network = true }},
	} {
		c := command(t, nil, test.args...)
		write(t, c.Root, files{"ignored/data": "x"})
		out := run(t, c)
		if out.Guarantees.Kind != namespaces.Kind {
			testenv.Missing(t, "there is no namespaces sandbox here")
		}
		if hints := out.Hints(false); out.Result.ExitCode == 0 || len(hints) != 1 || !strings.Contains(hints[0], hint) {
			t.Errorf("%s: got exit %d and %q", hint, out.Result.ExitCode, hints)
		}
		if test.cure(c); run(t, c).Result.ExitCode != 0 {
			t.Errorf("%s is no cure", hint)
		}
	}
}

func TestALinkOutOfTheProjectIsLeftBehind(t *testing.T) {
	c := command(t, files{"a": "text"}, "cat", "inside", "outside")
	for name, target := range (files{"inside": "a", "outside": c.host("a")}) {
		if err := os.Symlink(target, c.host(name)); err != nil {
			t.Fatal(err)
		}
	}
	var warning string
	c.Files, c.Warn = append(c.Files, "inside", "outside"), func(text string) { warning = text }
	if run(t, c); fmt.Sprint(c.Stdout) != "text" || !strings.HasPrefix(warning, "outside is not copied") {
		t.Errorf("got the warning %q", warning)
	}
}

func TestGoTest(t *testing.T) {
	t.Parallel()
	c := command(t, files{"go.mod": "module m\n\ngo 1.22\n", "m_test.go": `package m
import "testing"
func TestGood(t *testing.T) { t.Log("quiet") }
func TestBad(t *testing.T) { t.Error("loud") }`}, "go", "test", "-vet=off", "./...")
	out := run(t, c)
	wantAssertions(t, out, evidence.VerdictFailed, files{"TestGood": "passed…", "TestBad": "failed…"})
	if shown := fmt.Sprint(c.Stdout); !strings.Contains(shown, "loud") || strings.Contains(shown, "quiet") || strings.Contains(shown, "Action") {
		t.Error("the terminal did not get plain output")
	}
	p, _, err := newPlan(t.Context(), namespaces.Backend{}.Traits(), c)
	if err != nil || !strings.HasSuffix(p.env("GOFLAGS"), "-count=1") {
		t.Errorf("cached results are allowed: %v", err)
	}
}

func TestNodeTest(t *testing.T) {
	t.Parallel()
	c := command(t, files{"package.json": `{"scripts": {"test": "node --test a.test.js"}}`, "a.test.js": `
const test = require('node:test'), assert = require('node:assert');
test('good', () => {});
test('bad', () => assert.strictEqual(1, 2));`}, testenv.Program(t, "npm"), "test")
	wantAssertions(t, run(t, c), evidence.VerdictFailed, files{"good": "passed", "bad": "failed…"})
}

// pytestCommand makes a project with a virtualenv that is not active, and alone has the module `dependency`.
func pytestCommand(t *testing.T, content files) *Command {
	t.Helper()
	program := must[hostenv.Program](t)(hostenv.FindProgram(t.Context(), testenv.Program(t, "pytest"), ""))
	python := filepath.Join(program.Bins[len(program.Bins)-1], "python3")
	c := command(t, content, "python", "-m", "pytest")
	if output, err := exec.Command(python, "-m", "venv", "--without-pip", "--system-site-packages", c.host(".venv")).CombinedOutput(); err != nil {
		testenv.Missing(t, "cannot make a virtualenv: %s", output)
	}
	write(t, must[[]string](t)(filepath.Glob(c.host(".venv/lib/*/site-packages")))[0], files{"dependency.py": ""})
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
	wantAssertions(t, run(t, c), evidence.VerdictFailed, files{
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
	wantAssertions(t, run(t, c), evidence.VerdictError, files{"test_a": "passed", "test_b": "failed unfinished"})
}

func withNodeModules(t *testing.T, c *Command) *Command {
	t.Helper()
	modules := os.Getenv("ASRUN_TEST_NODE_MODULES")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_NODE_MODULES names no node_modules with Vitest and Jest")
	}
	if err := os.Symlink(modules, c.host("node_modules")); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestVitest(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, command(t, files{"vitest.config.mjs": "export default {}", "broken.test.js": "import 'missing'", "a.test.js": `
import { beforeAll, describe, expect, test } from 'vitest';
test('output', () => { console.log('out'); console.error('err'); });
test('long', () => expect({ a: [1, 'x'.repeat(300)] }).toEqual({ a: null }));
test('types', () => expect('1').toBe(1));
test('same JSON', () => expect({}).toBe({}));
test('not JSON', () => expect(undefined).toBe(null));
test('negated', () => expect(1).not.toBe(1));
test('no equality', () => expect(1).toBeGreaterThan(2));
test.todo('later');
describe('hook', () => { beforeAll(() => { throw Error('no'); }); test('unreached', () => {}); });`}, "vitest"))
	wantAssertions(t, run(t, c), evidence.VerdictFailed, files{
		"output":    `passed "out\n" "err\n"`,
		"long":      `failed harness want={"a":null} got={"a":[1,"` + strings.Repeat("x", 300) + `"]}`,
		"types":     `failed harness want=1 got="1"`,
		"same JSON": `failed harness want={} got={}`,
		"not JSON":  `failed report want="null" got="undefined"`,
		"negated":   "failed", "no equality": "failed", "later": "skipped", "unreached": "skipped", "hook": "failed", "broken.test.js": "failed",
	})
}

func TestJest(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, command(t, files{"package.json": `{"jest": {"transform": {}}}`, "a.test.js": `
test('good', () => {});
test('bad', () => expect(1).toBe(2));`}, "jest"))
	wantAssertions(t, run(t, c), evidence.VerdictFailed, files{"good": "passed", "bad": "failed…"})
}
