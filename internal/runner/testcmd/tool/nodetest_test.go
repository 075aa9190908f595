package tool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// eachNode runs a test with the Node on PATH and with a later one.
func eachNode(t *testing.T, test func(t *testing.T, node string)) {
	t.Helper()
	t.Parallel()
	t.Run("usual", func(t *testing.T) { test(t, testenv.Program(t, "node")) })
	t.Run("later", func(t *testing.T) {
		node := os.Getenv("ASRUN_TEST_LATER_NODE")
		if node == "" {
			testenv.Missing(t, "ASRUN_TEST_LATER_NODE names no second version of Node")
		}
		test(t, node)
	})
}

func TestNodeTest(t *testing.T) {
	eachNode(t, func(t *testing.T, node string) {
		c := suitetest.Command(t, files{"test/empty.js": "", "same.cjs": `module.exports = (a, b) => require('node:assert').equal(a, b);`, "a.test.mjs": `
import { test, describe, it, before } from 'node:test';
import { equal, deepEqual } from 'node:assert/strict';
import same from './same.cjs';
const pause = () => new Promise((resolve) => setTimeout(resolve, 5));
test('good\n# too', (t) => { console.log('hi'); equal(1 + 1, 2); t.assert.deepEqual(new Set([1]), new Set([1])); same('a', 'a'); });
test('bad', () => deepEqual({ a: 1 }, { a: 2 }));
describe('side by side', { concurrency: 2 }, () => {
  before(() => {});
  it('one', async () => { await pause(); console.error('1'); equal(1, 1); });
  it('two', async () => { for (let i = 0; i < 30; i++) equal(2, 2); await pause(); });
  it.todo('later');
});
test('runs no code', () => {
  const trap = () => { throw new Error('touched'); };
  let touched = 0;
  const value = { get a() { return touched++; }, p: new Proxy({}, { ownKeys: trap, get: trap, getPrototypeOf: () => (touched++, null) }) };
  equal(value, value);
  equal(touched, 0);
});
test('parent', async (t) => { equal(3, 3); await t.test('child', () => {}); });`}, node, "--test")
		c.Values = true
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictFailed, files{
			`good\n# too`: `passed "hi\n"`, "bad": `failed harness want={"a":2} got={"a":1}`, "one": `passed "1\n"`, "two": "passed",
			"later": "skipped", "runs no code": "passed", "test/empty.js": "skipped", "parent": "passed", "child": "passed",
		})
		wantNodeChecks(t, out, files{
			`good\n# too`:        `3/3; :6 2 2 true; :6 Set { 1 } Set { 1 } true; same.cjs:1 "a" "a" true`,
			"bad":                `1/1; :7 {"a":2} {"a":1} false`,
			"side by side|one":   "1/1; :10 1 1 true",
			"side by side|two":   "20/30; :11 2 2 true; :11 2 2 true; :11 2 2 true",
			"side by side|later": "0/0",
			"parent":             "1/1; :21 3 3 true",
			"parent|child":       "0/0",
			"runs no code":       "2/2; :18 { a: [Getter], p: [Proxy] } { a: [Getter], p: [Proxy] } true; :19 0 0 true",
		})
		if printed := fmt.Sprint(c.Stdout); out.Suite != "node-test" || !strings.Contains(printed, "✖ bad") {
			t.Errorf("got the suite %q and %s", out.Suite, printed)
		}
	})
}

func TestNodeTestExitsEarly(t *testing.T) {
	const test = `const test = require('node:test'); `
	eachNode(t, func(t *testing.T, node string) {
		for _, row := range []struct {
			source, option string
			verdict        evidence.Verdict
			want           files
		}{
			{test + `test('a', () => {}); test('b', () => process.exit(0));`, "--test", evidence.VerdictError, files{"a": "passed", "b": "failed unfinished"}},
			{test + `test('a', () => {}); test('b', () => process.exit(0));`, "--", evidence.VerdictError, files{"a": "passed", "b": "failed unfinished"}},
			{`process.exit(0);`, "--test", evidence.VerdictError, files{}},
			{`throw new Error('no');`, "--test", evidence.VerdictFailed, files{"a.js": "failed…"}},
			{test + `test.describe('s', () => { test.after(() => { throw 1; }); test('a', () => {}); });`, "--test", evidence.VerdictError, files{"a": "passed"}},
			{test + `test('a', () => { setInterval(() => {}, 1000); });`, "--test --test-force-exit", evidence.VerdictPassed, files{"a": "passed"}},
		} {
			c := suitetest.Command(t, files{"package.json": "{}", "a.js": row.source, "ok.js": test + `test('ok', () => {});`},
				"sh", "-c", `"$0" `+row.option+` a.js; "$0" --test --test-reporter=tap ok.js`, node)
			c.Read, row.want["ok"] = []string{strings.TrimSuffix(node, "/bin/node")}, "passed"
			if strings.HasPrefix(node, "/usr/") {
				c.Read = nil
			}
			out := suitetest.Run(t, c)
			suitetest.Want(t, out, row.verdict, row.want)
			wantNodeChecks(t, out, files{"a": "off"})
		}
	})
}

func TestNodeChecksLeaveStacksAlone(t *testing.T) {
	t.Parallel()
	var stacks [2]string
	for i := range stacks {
		c := nodeCommand(t, files{"a.test.ts": `
import test from 'node:test';
import assert from 'node:assert';
type Unused = number;
const deep = (n: number): void => { if (n) deep(n - 1); else assert.strictEqual(1, 2); };
test('a', () => { try { deep(20); } catch (error) { console.log(error.stack); } });`}, "tsx", "--test", "a.test.ts")
		c.Values = i == 1
		out := suitetest.Run(t, c)
		_, lines := suitetest.Read(t, out)
		stacks[i] = lines["a"]
		wantNodeChecks(t, out, files{"a": [...]string{"off", "1/1; :5 2 1 false"}[i]})
	}
	if stacks[0] != stacks[1] || strings.Count(stacks[0], "at deep") != 10 {
		t.Errorf("without values: %s\nwith values: %s", stacks[0], stacks[1])
	}
}
