package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
	"github.com/asrun-dev/asrun/internal/sandbox/landlock"
	"github.com/asrun-dev/asrun/internal/sandbox/none"
)

func TestMain(m *testing.M) {
	backends.Init()
	os.Exit(m.Run())
}

func treeOf(files map[string]string) Tree {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Tree{FS: fsys, Files: slices.Sorted(maps.Keys(files))}
}

func mustParse(t *testing.T, source string) *Fixture {
	t.Helper()
	f, err := Parse("fixtures/f.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func newRunner(t *testing.T) *Runner {
	t.Helper()
	backend, err := backends.Choose(t.Context(), backends.Config{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	return &Runner{Backend: backend, Parallel: 4, Limits: sandbox.Limits{Time: time.Minute}}
}

func firstJob(t *testing.T, source string, files map[string]string) *Job {
	t.Helper()
	f := mustParse(t, source)
	job, err := f.Job(f.Variants[0], treeOf(files))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func run(t *testing.T, r *Runner, source string, files map[string]string) *Outcome {
	t.Helper()
	out, err := r.Run(t.Context(), firstJob(t, source, files))
	if errors.Is(err, sandbox.ErrNoProgram) {
		testenv.Missing(t, "%v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// describe sums an assertion up as "passed", or as its reason, actual value and error.
func describe(a *evidence.Assertion) string {
	if a.Status == evidence.StatusPassed {
		return "passed"
	}
	reason := string(a.Reason)
	if a.NotLoaded {
		reason = "not loaded"
	}
	return strings.Join(strings.Fields(fmt.Sprint(reason, ": ", a.Actual, " ", a.Error)), " ")
}

func wantResults(t *testing.T, out *Outcome, want ...string) {
	t.Helper()
	if len(out.Assertions) != len(want) {
		t.Fatalf("got %d assertions, want %d", len(out.Assertions), len(want))
	}
	for i, a := range out.Assertions {
		if got := describe(a); !strings.HasPrefix(got, want[i]) {
			t.Errorf("%s:\n got %s\nwant %s\nstderr: %s", a.Name, got, want[i], *a.Stderr)
		}
	}
}

// A call is an expression for the code under test to evaluate.
type call struct{ expression, expects, want string }

func runCalls(t *testing.T, file, code string, calls []call) {
	t.Helper()
	source := "file: " + file + "\nassertions:\n"
	var want []string
	for _, c := range calls {
		source += fmt.Sprintf("  - {name: %[1]q, args: [%[1]q], %s}\n", c.expression, c.expects)
		want = append(want, c.want)
	}
	wantResults(t, run(t, newRunner(t), source, map[string]string{file: code}), want...)
}

func TestNodeValues(t *testing.T) {
	t.Parallel()
	runCalls(t, "f.cjs", `module.exports = (source) => eval(source);`, []call{
		{`({b: [1.0, 'é'], a: null})`, "expected: {a: null, b: [1, é]}", "passed"},
		{`999`, "expected: 42", "mismatch: 999"},
		{`'42'`, "expected: 42", `mismatch: "42"`},
		{`0.1 + 0.2`, "expected: 0.3, tolerance: 1e-9", "passed"},
		{`2n ** 53n + 1n`, "expected: 9007199254740993", "passed"},
		{`2n ** 53n`, "expected: 9007199254740993", "mismatch: 9007199254740992"},
		{`console.log('{\"event\":\"returned\",\"value\":1}'), 2`, "expected: 1", "mismatch: 2"},
		{`__filename`, `expected: "[sandbox]/f.cjs"`, "passed"},
		{`undefined`, "expected: null", "mismatch: the function returned undefined, which has no JSON form"},
		{`({a: [NaN]})`, "expected: {a: [null]}", "mismatch: the function returned NaN at .a[0],"},
		{`[-Infinity]`, "expected: [null]", "mismatch: the function returned -Infinity at [0],"},
		{`({f() {}})`, "expected: {}", "mismatch: the function returned a function at .f,"},
		{`new Map([[1, 2]])`, "expected: {}", "mismatch: the function returned an instance of Map,"},
		{`[new Set([1])]`, "expected: [{}]", "mismatch: the function returned an instance of Set at [0],"},
		{`new (class Hidden { #x = 1 })`, "expected: {}", "mismatch: the function returned an instance of Hidden,"},
		{`({[Symbol()]: 1})`, "expected: {}", "mismatch: the function returned an object with a symbol"},
		{`'a'.match(/a/)`, "expected: [a]", "mismatch: the function returned an array with the property index"},
		{`const o = {}; o.o = o`, "expected: {}", "mismatch: the function returned a cycle at .o,"},
		{`const s = {}; [s, s]`, "expected: [{}, {}]", "passed"},
		{`null.id`, "throws: TypeError", "passed"},
		{`null.x`, "expected: null", "threw: TypeError: Cannot read properties of null"},
		{`null.y`, "throws: f.cjs", "threw: TypeError"},
		{`Promise.reject(new RangeError('late'))`, `throws: "RangeError: late"`, "passed"},
		{`'TypeError'`, "throws: TypeError", `mismatch: "TypeError" nothing was thrown`},
		{`new Promise(() => {})`, "expected: null", "unfinished: the function's promise never settled"},
		{`process.exit(0)`, "expected: null", "unfinished: the code exited with 0 before returning"},
		{`setTimeout(() => null.z), 1`, "expected: 1", "threw: 1 the code crashed after returning: TypeError"},
		{`Promise.reject(Error('x')), 1`, "expected: 1", "threw: 1 the code crashed after returning"},
		{`setTimeout(() => null.z); throw Error('x')`, "throws: x", "threw: the code crashed after throwing"},
		{`process.exitCode = 3, 1`, "expected: 1", "unfinished: 1 the code exited with 3 after returning"},
		{`process.on('exit', () => process.kill(process.pid, 'SIGKILL')), 1`, "expected: 1", "killed: 1 the code was killed by SIGKILL"},
		{`setInterval(() => {}, 10), 1`, "expected: 1", "passed"},
	})
}

func TestPythonValues(t *testing.T) {
	t.Parallel()
	const code = `
import os, sys
async def _later(value): return value
def _cycle(): x = []; x.append(x); return x
def evaluate(source): return eval(source)
`
	runCalls(t, "f.py", code, []call{
		{`{'b': (1.0, 'é'), 'a': None}`, "expected: {a: null, b: [1, é]}", "passed"},
		{`True`, "expected: 1", "mismatch: true"},
		{`10**30 + 1`, "expected: 1000000000000000000000000000001", "passed"},
		{`10**5000`, "expected: 1e5000", "passed"},
		{`_later(7)`, "expected: 7", "passed"},
		{`{'a': [float('nan')]}`, "expected: 1", "mismatch: the function returned NaN at .a[0],"},
		{`{1: 2}`, "expected: {1: 2}", "mismatch: the function returned a dict with the int key 1,"},
		{`{1}`, "expected: [1]", "mismatch: the function returned an instance of set,"},
		{`_cycle()`, "expected: 1", "mismatch: the function returned a cycle at [0],"},
		{`1 / 0`, `throws: "ZeroDivisionError: division"`, "passed"},
		{`None.id`, "expected: null", `threw: Traceback (most recent call last): File "[sandbox]/f.py"`},
		{`sys.exit(0)`, "expected: null", "unfinished: the code exited with 0 before returning"},
		{`__import__('atexit').register(os._exit, 3) and 1`, "expected: 1", "unfinished: 1 the code exited with 3 after returning"},
		{`__import__('threading').Timer(3600, print).start()`, "expected: null", "passed"},
	})
}

func TestLoadingAndModes(t *testing.T) {
	t.Parallel()
	const one = "\nassertions: [{name: a, args: [1], expected: 2}]"
	type files = map[string]string
	command := func(program string) string {
		return "mode: command\ncommand: [" + program + ", '{file}']\nfile: f\nassertions: [{name: a, expected: {}}, {name: b, expected: {exit: 2}}]"
	}
	tests := map[string]struct {
		fixture string
		files   files
		want    []string
	}{
		"ES module": {"file: f.mjs" + one, files{"f.mjs": `await 0; export default async (x) => x + 1`}, []string{"passed"}},
		"ES module by package.json, with inputs": {"file: f.js\nexport: next\ninputs: [package.json, lib]" + one,
			files{"f.js": `export {next} from './lib/a.js'`, "lib/a.js": `await 0; export const next = (x) => x + 1`, "package.json": `{"type":"module"}`},
			[]string{"passed"}},
		"no such export": {"file: f.cjs" + one, files{"f.cjs": `exports.next = (x) => x + 1`},
			[]string{`not loaded: f.cjs exports no function as "default": set the fixture's export to one of next`}},
		"an error in loading is not the function's": {"file: f.cjs\nassertions: [{name: a, throws: boom}]",
			files{"f.cjs": `throw Error('boom')`}, []string{"not loaded: Error: boom at Object.<anonymous> ([sandbox]/f.cjs"}},
		"Node gets a BigInt past 2^53": {"file: f.cjs\nassertions: [{name: a, args: [9007199254740993, '9007199254740993', 0.10000000000000002], expected: [bigint, 9007199254740993, string, number]}]",
			files{"f.cjs": `module.exports = (a, b, c) => [typeof a, a, typeof b, typeof c]`}, []string{"passed"}},
		"Python gets numbers as written": {"file: f.py\nassertions: [{name: a, args: [1.0, 1000000000000000000000000], expected: [float, int]}]",
			files{"f.py": "def f(*args): return [type(a).__name__ for a in args]"}, []string{"passed"}},
		"Python package": {"file: src/pkg/f.py\nexport: f\ninputs: [src]" + one,
			files{"src/pkg/f.py": "from .g import g as f", "src/pkg/g.py": "def g(x): return x + 1", "src/pkg/__init__.py": ""}, []string{"passed"}},
		"Python exits in loading": {"file: f.py" + one, files{"f.py": "def f(x): return 2\nraise SystemExit(2)"},
			[]string{"not loaded: the code exited with 2 while it was being loaded"}},
		"Node exits in loading":        {"file: f.cjs" + one, files{"f.cjs": "process.exit(0)"}, []string{"not loaded: the code exited with 0 while"}},
		"Node stalls in loading":       {"file: f.mjs" + one, files{"f.mjs": "await new Promise(() => {})"}, []string{"not loaded"}},
		"command with broken sh":       {command("sh"), files{"f": "if then"}, []string{"not loaded", "passed"}},
		"command with broken Python":   {command("python3"), files{"f": "f("}, []string{"not loaded", "not loaded"}},
		"command that fails by itself": {command("sh"), files{"f": "echo 'input: syntax error' >&2; exit 2"}, []string{"mismatch", "passed"}},
		"Python syntax error":          {"file: f.py" + one, files{"f.py": "def f(:"}, []string{"not loaded:"}},
		"Node script": {`
mode: stdout
file: f.cjs
assertions:
  - {name: as written, args: [1.10], expected: 1.10}
  - {name: other, args: [a], expected: b}
  - {name: right then exit, args: [exit], expected: exit}
  - {name: throws, args: [throw], throws: "TypeError: no"}
  - {name: source is not the error, args: [throw], throws: argv}`,
			files{"f.cjs": `const a = process.argv[2]; console.log(a); if (a == 'exit') process.exit(2); if (a == 'throw') throw TypeError('no')`},
			[]string{"passed", `mismatch: "a"`, "threw: the script exited with 2", "passed", "threw: TypeError: no"}},
		"Node script that is cut off": {"mode: stdout\nfile: f.cjs" + one, files{"f.cjs": "f({\n"}, []string{"not loaded: SyntaxError"}},
		"Node script with bad JSON":   {"mode: stdout\nfile: f.cjs" + one, files{"f.cjs": "JSON.parse('{')"}, []string{"threw: SyntaxError"}},
		"Python script": {"mode: stdout\nfile: f.py\nassertions: [{name: a, stdin: '1', expected: 2}, {name: b, stdin: x, throws: ValueError}]",
			files{"f.py": "print(int(input()) + 1)"}, []string{"passed", "passed"}},
		"Python script with bad input":        {"mode: stdout\nfile: f.py\nassertions: [{name: a, throws: SyntaxError}]", files{"f.py": "eval('(')"}, []string{"passed"}},
		"Python script with a missing import": {"mode: stdout\nfile: f.py" + one, files{"f.py": "import missing"}, []string{"not loaded: ModuleNotFoundError"}},
		"command": {`
mode: command
command: [sh, "{file}"]
file: f.sh
assertions:
  - {name: line, args: [echo a], expected: {stdout: a}}
  - {name: exact, args: [printf a], expected: {stdout: "a\n"}}
  - {name: empty, args: [echo], expected: {stdout: ""}}
  - {name: stdin, args: [cat >&2; exit 3], stdin: x, expected: {exit: 3, stderr: x}}
  - {name: exit is 0 unless given, args: [echo a; exit 1], expected: {stdout: a}}
  - {name: missing, args: [no-such-program], expected: {}}
  - {name: bytes, args: ['printf "\377"'], expected: {stdout: "\ufffd"}}
  - {name: long, args: [head -c 2000000 /dev/zero], expected: {stdout: ""}}`,
			files{"f.sh": `eval "$1"`},
			[]string{"passed", `mismatch: {"stdout":"a"}`, `mismatch: {"stdout":"\n"}`, "passed", `mismatch: {"stdout":"a","exit":1}`,
				"not loaded", "mismatch: stdout is not UTF-8", "mismatch: stdout has 2000000 bytes"}},
		"the file as the command": {"mode: command\ncommand: ['{file}']\nfile: f\nassertions: [{name: a, expected: {stdout: a}}]",
			files{"f": "#!/bin/sh\necho a"}, []string{"passed"}},
		"right output, then a hang": {"mode: command\ncommand: [sh, '{file}']\ntimeout: 200ms\nfile: f\nassertions: [{name: a, expected: {stdout: a}}]",
			files{"f": "echo a; sleep 3600"}, []string{"timeout: the code timed out after 200ms"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantResults(t, run(t, newRunner(t), test.fixture, test.files), test.want...)
		})
	}
}

// A spy is a sandbox that runs nothing and keeps what it was given.
type spy struct {
	spec  sandbox.Spec
	cases []sandbox.Case
	err   error
	// starts says when each case started, if set.
	starts []time.Time
}

func (*spy) Kind() sandbox.Kind           { return docker.Kind }
func (*spy) Traits() sandbox.Traits       { return sandbox.Traits{Confined: true} }
func (*spy) Enforced() sandbox.Guarantees { return sandbox.Guarantees{} }
func (*spy) Close() error                 { return nil }

func (s *spy) Open(_ context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	s.spec = spec
	return s, nil
}

func (s *spy) Run(_ context.Context, cases []sandbox.Case) iter.Seq2[sandbox.Result, error] {
	s.cases = cases
	return func(yield func(sandbox.Result, error) bool) {
		for i := range cases {
			result := sandbox.Result{Started: time.Now(), Stdout: sandbox.Output{Head: []byte("v1")}}
			if s.starts != nil {
				result.Started = s.starts[i]
			}
			if !yield(result, s.err) {
				return
			}
		}
	}
}

func TestTheSandboxNeverGetsTheAnswers(t *testing.T) {
	const source = "file: f.cjs\ninputs: ['**']\nassertions: [{name: a, args: [visible], expected: SECRET}, {name: b, throws: SECRET}]"
	box := new(spy)
	run(t, &Runner{Backend: box}, source, map[string]string{
		"f.cjs": "", "fixtures/f.yaml": source, "copy.txt": source, "fixtures/other.yaml": source + "\nname: other", "data.yaml": "assertions: 3",
		"fixtures/f.yaml~": source + "\n# older", "backup.evidence": "SECRET",
		"docs/" + evidence.ManifestPath: "", "docs/" + evidence.CheckpointPath: "", "docs/runs/a.html": "SECRET",
	})
	given := fmt.Sprintf("%s %s", box.cases[0].Support["call.json"], box.cases[1].Support["call.json"])
	for name, file := range box.spec.Files.(memfs.FS) {
		given += name + string(file.Data)
	}
	if strings.Contains(given, "SECRET") || !strings.Contains(given, "visible") || !strings.Contains(given, "data.yaml") {
		t.Errorf("the sandbox was given %s", given)
	}
}

func TestASandboxFailureIsNoFailedTest(t *testing.T) {
	broken := errors.New("broken")
	job := firstJob(t, "mode: command\ncommand: [sh]\nfile: f\nassertions: [{name: a, expected: {}}]", map[string]string{"f": ""})
	if out, err := (&Runner{Backend: &spy{err: broken}}).Run(t.Context(), job); out != nil || !errors.Is(err, broken) {
		t.Errorf("got %v, %v", out, err)
	}
}

func TestARunStartsWithItsEarliestAssertion(t *testing.T) {
	earliest := time.Now().Add(-time.Hour)
	box := &spy{starts: []time.Time{earliest.Add(time.Minute), earliest, earliest.Add(2 * time.Minute)}}
	out := run(t, &Runner{Backend: box}, "mode: command\ncommand: [sh]\nfile: f\nassertions: [{name: a, expected: {}}, {name: b, expected: {}}, {name: c, expected: {}}]",
		map[string]string{"f": ""})
	var got report
	if err := json.Unmarshal(out.Report, &got); err != nil {
		t.Fatal(err)
	}
	if got.StartedAt != earliest.UTC().Format(time.RFC3339) || got.DurationMs < milliseconds(time.Hour) {
		t.Errorf("it started at %s, but its report has %s and %v ms", earliest, got.StartedAt, got.DurationMs)
	}
}

func TestAForeignFixtureSetsNothingInTheSandbox(t *testing.T) {
	const source = "mode: command\ncommand: [/opt/private/bin/x]\ntimeout: 9h\nfile: f\nassertions: [{name: a, expected: {}}]"
	for foreign, want := range map[bool]string{true: "[] 1s", false: "[/opt/private/bin/x] 9h0m0s"} {
		box := new(spy)
		run(t, &Runner{Backend: box, Foreign: foreign, Limits: sandbox.Limits{Time: time.Second}}, source, map[string]string{"f": ""})
		if got := fmt.Sprint(box.spec.Programs, box.spec.Limits.Time); got != want {
			t.Errorf("foreign %t: got %s, want %s", foreign, got, want)
		}
	}
}

func TestOtherSandboxes(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node")
	for _, kind := range []sandbox.Kind{landlock.Kind, none.Kind} {
		r := &Runner{Backend: sandboxtest.Backend(t, kind)}
		out := run(t, r, "file: f.cjs\nassertions: [{name: a, expected: '[sandbox]/f.cjs'}]", map[string]string{"f.cjs": "module.exports = () => __filename"})
		wantResults(t, out, "passed")
		if box := out.Environment.Sandbox; box.Kind != string(kind) || (box.Network == "host") != (kind == none.Kind) {
			t.Errorf("%s is recorded as %+v", kind, box)
		}
	}
}
