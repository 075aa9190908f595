package tool_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

func TestVitest(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, suitetest.Command(t, files{"vitest.config.mjs": "export default {}", "broken.test.js": "import 'missing'", "a.test.js": `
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
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{
		"output":    `passed "out\n" "err\n"`,
		"long":      `failed harness want={"a":null} got={"a":[1,"` + strings.Repeat("x", 300) + `"]}`,
		"types":     `failed harness want=1 got="1"`,
		"same JSON": `failed harness want={} got={}`,
		"not JSON":  `failed report want="null" got="undefined"`,
		"negated":   "failed", "no equality": "failed", "later": "skipped", "unreached": "skipped", "hook": "failed", "broken.test.js": "failed",
	})
}

const passingVitest = "import { describe, test } from 'vitest'; describe('d', () => test('good', () => {}));"

func TestVitestKeepsReportersAndProjects(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, suitetest.Command(t, files{
		"package.json": `{"scripts": {"test": "vitest && cat out.xml >&2 && vitest run --reporter=json --project=x"}}`, "a.test.js": passingVitest,
		"vitest.config.mjs": `export default { test: { watch: true, reporters: [{ onInit() { console.log('mine') } }, 'junit'], outputFile: { junit: 'out.xml' },
			projects: [{ test: { name: 'x' } }, { test: { name: 'y' } }] } }`,
	}, "npm", "test"))
	out := suitetest.Run(t, c)
	wantTitles(t, out, "x > a.test.js > d > good", "x > a.test.js > d > good", "y > a.test.js > d > good")
	wantPrinted(t, c, "mine", "<testsuites", `"numTotalTests":1`)
}

func TestVitestInWorkspaces(t *testing.T) {
	t.Parallel()
	const manifest = `{"scripts": {"test": "vitest --passWithNoTests"}}`
	project := files{
		"package.json": `{"workspaces": ["a", "b", "c"], "scripts": {"test": "cd a && vitest"}}`, "c/package.json": manifest,
		"a/package.json": manifest, "a/t.test.js": passingVitest, "b/package.json": manifest, "b/t.test.js": passingVitest,
	}
	out := suitetest.Run(t, withNodeModules(t, suitetest.Command(t, project, "npm", "test", "--workspaces")))
	wantTitles(t, out, "a/t.test.js > d > good", "b/t.test.js > d > good")
	suitetest.Want(t, out, evidence.VerdictPassed, files{"good": "passed"})
	wantTitles(t, suitetest.Run(t, withNodeModules(t, suitetest.Command(t, project, "npm", "test"))), "t.test.js > d > good")
}

func TestVitestTellsOfCoverage(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, suitetest.Command(t, files{
		"package.json": "{}", "a.test.js": "import './code.js';" + passingVitest, "code.js": "export function unused() {\nreturn 1;\n}",
	}, "sh", "-c", "vitest --coverage --coverage.thresholds.functions=100 || true"))
	c.Values = true
	wantProblem(t, suitetest.Run(t, c), "Coverage for functions (0%)")
	wantPrinted(t, c, "% Stmts")
}

func TestVitestLeavesTAPOnStdout(t *testing.T) {
	t.Parallel()
	out := suitetest.Run(t, withNodeModules(t, suitetest.Command(t, files{"package.json": "{}", "a.test.js": passingVitest, "run.sh": "vitest --reporter=tap"}, "sh", "run.sh")))
	if !out.ReportOnStdout() {
		t.Errorf("got %d reports", len(out.Reports))
	}
}

func TestVitestPluginStandsAlone(t *testing.T) {
	t.Parallel()
	plugin := tool.Plugins()[1]
	c := withNodeModules(t, suitetest.Command(t, files{
		"package.json": "{}", plugin.File: string(plugin.Source()), "a.test.js": "import { expect, test } from 'vitest'; test('bad', () => expect([1]).toEqual([2]));",
	}, "sh", "-c", plugin.Usage))
	c.Reports = []string{"report.json"}
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{"bad": "failed harness want=[2] got=[1]"})
}
