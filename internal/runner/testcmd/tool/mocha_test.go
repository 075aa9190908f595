package tool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
)

func TestMocha(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"--exit", "--parallel --jobs 2", "--node-option no-warnings"} {
		c := nodeCommand(t, files{".mocharc.json": `{"reporter": "dot", "timeout": 60000}`, "test/a.mjs": `
import assert from 'node:assert';
import { expect } from 'chai';
let tries = 0;
describe('s', () => {
  it('good', () => { console.log('hi'); assert.equal(1, 1); expect([1]).to.eql([1]); expect(1).not.to.equal(2); });
  it('bad', () => expect({ a: 1 }).to.deep.equal({ a: 2 }));
  it('above', () => expect(1).to.be.above(2));
  it('flaky', function () { this.retries(1); assert.strictEqual(++tries, 2); });
  it('later');
});`, "test/b.js": `describe('h', () => { before(() => { throw new Error('no'); }); it('never', () => {}); });`,
		}, strings.Fields("mocha "+option)...)
		c.Values = true
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictFailed, files{
			"good": `passed "hi\n"`, "bad": `failed harness want={"a":2} got={"a":1}`, "above": "failed", "flaky": "passed", "later": "skipped",
			`"before all" hook for "never"`: "failed",
		})
		wantNodeChecks(t, out, files{"test/a.mjs|s|good": "2/2; :6 1 1 true; :6 [1] [1] true", "test/a.mjs|s|flaky": "1/1; :9 2 2 true"})
		flaky := harnessAssertions(t, out.Reports[0])["test/a.mjs|s|flaky"]
		if printed := fmt.Sprint(c.Stdout); out.Suite != "mocha" || len(flaky.Attempts) != 1 || !strings.Contains(printed, "2 passing") || strings.Contains(printed, "✔") {
			t.Errorf("%s: got the suite %q, the attempts %v and %s", option, out.Suite, flaky.Attempts, printed)
		}
	}
}

func TestMochaEndsEarly(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]files{
		`it('a', () => process.exit(0));`: {"a": "failed unfinished", "ok": "passed"},
		`it('a', (`:                       {"ok": "passed"},
		`it('a', () => process.kill(process.pid, 'SIGKILL'));`:                     {"ok": "passed"},
		`it('a', () => { setTimeout(() => { throw new Error('late'); }, 500); });`: {"a": "passed", "ok": "passed"},
	} {
		c := nodeCommand(t, files{"a.js": source, "ok.js": `it('ok', () => {});`}, "sh", "-c", "mocha a.js; mocha ok.js")
		if run, got := suitetest.Read(t, suitetest.Run(t, c)); run.Verdict == evidence.VerdictPassed || got["ok"] != "passed" || want["a"] != "passed" && got["a"] != want["a"] {
			t.Errorf("%s: got %s and %q", source, run.Verdict, got)
		}
	}
}

func TestPrintedReportsKeepTheirSuite(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"mocha -R tap m.js", "mocha -R json m.js", "mocha -R xunit m.js", "ava --tap a.js"} {
		c := nodeCommand(t, files{"m.js": `it('ok', () => {});`, "a.js": `require('ava')('ok', (t) => t.pass());`}, strings.Fields(command)...)
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictPassed, files{"ok": "passed"})
		if out.Suite != "" || !out.ReportOnStdout() {
			t.Errorf("%s: got the suite %q and %d reports", command, out.Suite, len(out.Reports))
		}
	}
}
