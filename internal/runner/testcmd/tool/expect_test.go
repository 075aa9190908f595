package tool_test

// What Vitest and Jest must both do. Their tests are written alike.

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

// forBoth runs a test with each runner. In a script, RUN stands for that runner.
func forBoth(t *testing.T, test func(t *testing.T, command func(content files, script string) *testcmd.Command)) {
	t.Helper()
	for name, run := range map[string]string{"vitest": "vitest --globals", "jest": "jest"} {
		t.Run(name, func(t *testing.T) {
			test(t, func(content files, script string) *testcmd.Command {
				all := files{"package.json": `{"jest": {"transform": {}}}`}
				maps.Copy(all, content)
				return withNodeModules(t, suitetest.Command(t, all, "sh", "-c", strings.ReplaceAll(script, "RUN", run)))
			})
		})
	}
}

func TestEveryInvocationOfVitestAndJestCounts(t *testing.T) {
	t.Parallel()
	forBoth(t, func(t *testing.T, command func(files, string) *testcmd.Command) {
		project := files{
			"one.test.js":      `test('bad', () => expect(1).toBe(2));`,
			"two.test.js":      `test('good', () => expect(process.env.ASRUN_REPORTS).toBe(undefined));`,
			"dies.test.js":     `test('dies', () => process.kill(process.pid, 'SIGKILL'));`,
			"broken.config.js": `throw Error('no');`,
		}
		suitetest.Want(t, suitetest.Run(t, command(project, "RUN --version; RUN one.test --watch; env RUN two.test")), evidence.VerdictFailed,
			files{"bad": "failed harness want=2 got=1", "good": "passed"})
		for _, first := range []string{"RUN --config broken.config.js", "RUN --unknownOption", "RUN dies.test --pool=threads", "RUN dies.test"} {
			if strings.Contains(first, "--pool") == strings.HasSuffix(t.Name(), "jest") && strings.Contains(first, "dies") {
				continue
			}
			if r, _ := suitetest.Read(t, suitetest.Run(t, command(project, first+"; RUN two.test"))); r.Verdict != evidence.VerdictError {
				t.Errorf("%s: the verdict is %s", first, r.Verdict)
			}
		}
	})
}

const expectChecks = `const helper = require('./helper.cjs'), assert = require('node:assert');
const wait = (ms) => new Promise((done) => setTimeout(done, ms));
test('plain', () => {
  expect.assertions(5);
  const list = [1];
  expect(list).toEqual([1]);
  list.push(2);
  expect(list).toHaveLength(2);
  expect(new Set([1])).toStrictEqual(new Set([1]));
  expect(1).not.toBe(2);
  expect(2).toBeGreaterThan(1);
});
test('promises', async () => {
  await expect(Promise.resolve(1)).resolves.toBe(1);
  return expect(Promise.reject('no')).rejects.toEqual('no');
});
test('none', () => expect('a').toMatchInlineSnapshot('"a"'));
test('many', () => { for (let i = 0; i < 30; i++) expect(0).toBe(0); });
test('helper', () => helper(expect));
test('getter', () => { let read = 0; const o = { get a() { return ++read; } }; expect(o).toBe(o); if (read) throw Error('read'); });
test('fails', () => { expect(null).toBeNull(); expect({ a: 1 }).toEqual({ a: 2 }); });
test('assert', () => { assert.strictEqual(3, 3); assert.deepStrictEqual([4], [4]); assert.ok(1); });
test.concurrent('slow', async () => { await wait(30); expect('slow').toBe('slow'); await wait(30); assert.equal(5, 5); });
test.concurrent('fast', async () => { await wait(1); expect('fast').toBe('fast'); await wait(40); assert.equal(6, 6); });
test.skip('skipped', () => {});
`

func TestValuesOfVitestAndJest(t *testing.T) {
	t.Parallel()
	forBoth(t, func(t *testing.T, command func(files, string) *testcmd.Command) {
		c := command(files{
			"a.test.js": expectChecks, "helper.cjs": "module.exports = (expect) => expect(true).toBe(true);",
			"b.test.js": "test('second file', () => expect(1).toBe(1));",
		}, "RUN --maxWorkers=2")
		c.Values = true
		out := suitetest.Run(t, c)
		got := files{}
		for _, a := range suitetest.Assertions(t, out) {
			got[a.Name] = string(a.Status)
			if a.CheckCount != nil {
				got[a.Name] += fmt.Sprint(" ", *a.CheckCount)
			}
			for _, check := range a.Checks {
				got[a.Name] += fmt.Sprintf(", %s:%d %s %s %t", check.File, check.Line, check.Show(check.Expected), check.Show(check.Actual), check.Passed)
			}
		}
		want := files{
			"plain":       "passed 3, :6 [1] [1] true, :8 2 2 true, :9 Set { 1 } Set { 1 } true",
			"promises":    `passed 2, :14 1 1 true, :15 "no" "no" true`,
			"none":        "passed 0",
			"many":        "passed 30" + strings.Repeat(", :18 0 0 true", 20),
			"helper":      "passed 1, helper.cjs:1 true true true",
			"getter":      "passed 1, :20 { a: [Getter] } { a: [Getter] } true",
			"fails":       `failed 2, :21 null null true, :21 {"a":2} {"a":1} false`,
			"assert":      "passed 2, :22 3 3 true, :22 [4] [4] true",
			"slow":        `passed 2, :23 "slow" "slow" true, :23 5 5 true`,
			"fast":        `passed 2, :24 "fast" "fast" true, :24 6 6 true`,
			"skipped":     "skipped",
			"second file": "passed 1, :1 1 1 true",
		}
		for name := range want {
			if got[name] != want[name] {
				t.Errorf("%s:\n got %s\nwant %s", name, got[name], want[name])
			}
		}
	})
}

func TestVitestAndJestPrintAsOutside(t *testing.T) {
	t.Parallel()
	varying := regexp.MustCompile(`(?m)^ *(Start at|Duration|Time:).*| \(?[\d.]+ ?m?s\)?$`)
	forBoth(t, func(t *testing.T, command func(files, string) *testcmd.Command) {
		var printed [2][]string
		for i, reports := range [][]string{nil, {"no hook"}} {
			c := command(files{"a.test.js": `const assert = require('node:assert');
test('equal', () => { console.log('out'); expect({ a: 1 }).toEqual({ a: 2 }); });
test('promise', async () => { await expect(Promise.resolve(1)).resolves.toBe(2); });
test('misuse', () => { expect(1).toHaveLength(1); });
test('assert', () => { assert.strictEqual(1, 2); });
test('soft', () => { (expect.soft ?? expect)(1).toBe(2); });
test('new snapshot', () => { expect(1).toMatchSnapshot(); });`}, "RUN 2>&1")
			c.Values, c.Reports, c.Env = true, reports, []string{"NO_COLOR=1", "CI=1"}
			suitetest.Run(t, c)
			printed[i] = slices.Sorted(strings.Lines(varying.ReplaceAllString(fmt.Sprint(c.Stdout), "")))
		}
		if !slices.Equal(printed[0], printed[1]) || len(printed[0]) < 50 {
			t.Error("the output differs from that without asrun's hook")
		}
	})
}

func TestMissingSnapshotFailsInCI(t *testing.T) {
	t.Setenv("CI", "true")
	forBoth(t, func(t *testing.T, command func(files, string) *testcmd.Command) {
		c := command(files{"a.test.js": `test('new', () => expect(1).toMatchSnapshot());`}, "RUN")
		suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{"new": "failed…"})
	})
}

// wantProblem checks that a run's one problem has a text.
func wantProblem(t *testing.T, out *testcmd.Outcome, text string) {
	t.Helper()
	if r, _ := suitetest.Read(t, out); r.Verdict != evidence.VerdictError || len(r.Problems) != 1 || !strings.Contains(r.Problems[0], text) {
		t.Errorf("got %s %q, want a problem with %q", r.Verdict, r.Problems, text)
	}
}

func wantPrinted(t *testing.T, c *testcmd.Command, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(c.Stdout, c.Stderr), text) {
			t.Errorf("%q was not printed", text)
		}
	}
}

func wantTitles(t *testing.T, out *testcmd.Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, a := range suitetest.Assertions(t, out) {
		got = append(got, strings.Join(append(a.Path, a.Name), " > "))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the tests %q, want %q", got, want)
	}
}
