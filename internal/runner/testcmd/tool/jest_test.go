package tool_test

import (
	"os"
	"strconv"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

func jestProject(t *testing.T, content files, args ...string) *testcmd.Command {
	t.Helper()
	if content["package.json"] == "" {
		content["package.json"] = `{"jest": {"transform": {}}}`
	}
	return withNodeModules(t, suitetest.Command(t, content, args...))
}

func TestJest(t *testing.T) {
	t.Parallel()
	for _, workers := range []string{"--runInBand", "--maxWorkers=2"} {
		out := suitetest.Run(t, jestProject(t, files{"broken.test.js": "require('missing')", "a.test.js": `
describe('d', () => test('output', () => { console.log('out'); console.error('err'); }));
test('types', () => expect({ a: '1' }).toEqual({ a: null }));
test('not JSON', () => expect(undefined).toBe(null));
test('negated', () => expect(1).not.toBe(1));
test('circular', () => { const a = { n: 1n }; a.a = a; expect(a.n).toBeGreaterThan(0); console.log(1); });
test.todo('later');`}, "jest", workers))
		suitetest.Want(t, out, evidence.VerdictFailed, files{
			"output": `passed "out\n" "err\n"`, "types": `failed harness want={"a":null} got={"a":"1"}`,
			"not JSON": `failed message want="null" got="undefined"`, "negated": "failed", "circular": `passed "1\n"`, "later": "skipped", "broken.test.js": "failed",
		})
		if a := suitetest.Assertions(t, out); out.Suite != "jest" || a[0].CheckCount != nil || a[1].CheckCount != nil || a[1].Line == 0 {
			t.Errorf("got the suite %q and %+v", out.Suite, a[:2])
		}
	}
}

func TestJestKeepsItsOwnReports(t *testing.T) {
	t.Parallel()
	c := jestProject(t, files{
		"package.json": `{"jest": {"transform": {}, "reporters": ["default", "./mine.js"]}}`,
		"mine.js":      "module.exports = class { onTestResult(_, result) { console.log('mine', 'asrun' in result, result.testResults[0].location); } };",
		"a.test.js":    "describe('d', () => test('good', () => {}));",
	}, "sh", "-c", "jest --json --outputFile=x && grep -c numTotalTests x && jest --json --reporters=default && jest --listTests")
	out := suitetest.Run(t, c)
	wantTitles(t, out, "a.test.js > d > good", "a.test.js > d > good")
	wantPrinted(t, c, "mine false null", "\n1\n", `"numPassedTests":1`)
}

func TestJestTellsWhyItFailed(t *testing.T) {
	t.Parallel()
	const passing = "test('good', () => { require('./code.js'); });"
	c := jestProject(t, files{"package.json": `{"jest": {"coverageThreshold": {"global": {"functions": 100}}}}`, "a.test.js": passing, "code.js": "exports.unused = () => 1;"},
		"sh", "-c", "jest --coverage || true")
	wantProblem(t, suitetest.Run(t, c), "threshold")
	wantPrinted(t, c, "% Stmts")

	wantProblem(t, suitetest.Run(t, jestProject(t, files{
		"a.test.js": passing, "code.js": "",
		"__snapshots__/a.test.js.snap": "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`gone 1`] = `1`;\n",
	}, "sh", "-c", "jest --ci || true")), "obsolete snapshots")

	// Jest runs the larger file first.
	early := files{"a.test.js": passing + "// and this makes it larger", "code.js": "", "b.test.js": "test('exits', () => process.exit(0));"}
	wantProblem(t, suitetest.Run(t, jestProject(t, early, "jest", "-i")), "interrupted")
}

func TestJestHasTheHostsCache(t *testing.T) {
	tmp := t.TempDir()
	suitetest.Write(t, tmp, files{"jest_" + strconv.FormatInt(int64(os.Getuid()), 36) + "/marker": ""})
	t.Setenv("TMPDIR", tmp)
	c := jestProject(t, files{"a.test.js": "test('good', () => {});"}, "sh", "-c", `jest && ls "$ASRUN_JEST_CACHE"`)
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"good": "passed"})
	wantPrinted(t, c, "marker", "haste-map")
}
