package tool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

// nodeCommand returns a command in a project that has Mocha, AVA, Chai, tsx, pnpm and Yarn.
func nodeCommand(t *testing.T, content files, args ...string) *testcmd.Command {
	t.Helper()
	modules := os.Getenv("ASRUN_TEST_NODE_RUNNERS")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_NODE_RUNNERS names no node_modules with Mocha and AVA")
	}
	if content["package.json"] == "" {
		content["package.json"] = "{}"
	}
	c := suitetest.Command(t, content, args...)
	if err := os.Symlink(modules, c.Host("node_modules")); err != nil {
		t.Fatal(err)
	}
	return c
}

// harnessAssertions returns the assertions of a hook's report as it wrote them, by their paths and names.
func harnessAssertions(t *testing.T, report testcmd.File) map[string]evidence.Assertion {
	t.Helper()
	var read struct {
		Assertions []evidence.Assertion `json:"assertions"`
	}
	if err := json.Unmarshal(report.Data, &read); err != nil {
		t.Fatal(err)
	}
	byName := map[string]evidence.Assertion{}
	for _, a := range read.Assertions {
		byName[strings.Join(append(a.Path, a.Name), "|")] = a
	}
	return byName
}

// wantNodeChecks compares the count and the first checks of some tests.
func wantNodeChecks(t *testing.T, out *testcmd.Outcome, want map[string]string) {
	t.Helper()
	all := harnessAssertions(t, out.Reports[0])
	for name, line := range want {
		got := "off"
		if a := all[name]; a.CheckCount != nil {
			got = fmt.Sprintf("%d/%d", len(a.Checks), *a.CheckCount)
			for _, c := range a.Checks[:min(len(a.Checks), 3)] {
				got += fmt.Sprintf("; %s:%d %.60s %.60s %t", c.File, c.Line, c.Show(c.Expected), c.Show(c.Actual), c.Passed)
			}
		}
		if got != line {
			t.Errorf("%s:\n got %s\nwant %s", name, got, line)
		}
	}
}

func TestNodeWrappers(t *testing.T) {
	t.Parallel()
	const test = `require('node:test')('%s', () => require('node:assert').equal(process.env.ASRUN_REPORTS, undefined));`
	for _, manager := range []string{"npm", "pnpm", "yarn"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			all := map[string]string{"npm": "npm test --workspaces", "pnpm": "pnpm -r test", "yarn": "yarn workspaces run test"}[manager]
			c := nodeCommand(t, files{
				"package.json":        `{"private": true, "workspaces": ["a", "b"]}`,
				"pnpm-workspace.yaml": "packages: [a, b]",
				"a/package.json":      `{"name": "a", "version": "1.0.0", "scripts": {"test": "NODE_OPTIONS=--no-warnings node --test x.js && node y.js"}}`,
				"a/x.js":              fmt.Sprintf(test, "x"),
				"a/y.js":              fmt.Sprintf(test, "y"),
				"b/package.json":      `{"name": "b", "version": "1.0.0", "scripts": {"test": "cross-env NODE_OPTIONS=--no-warnings mocha z.js"}}`,
				"b/z.js":              `it('z', () => require('node:assert').match(process.env.NODE_OPTIONS, /--no-warnings/));`,
			}, strings.Fields(all)...)
			out := suitetest.Run(t, c)
			suitetest.Want(t, out, evidence.VerdictPassed, files{"x": "passed", "y": "passed", "z": "passed"})
			if run, _ := suitetest.Read(t, out); run.Counts.Passed != 3 {
				t.Errorf("got %+v", run.Counts)
			}
		})
	}
}

func TestNodeStandInKeepsChannels(t *testing.T) {
	t.Parallel()
	c := suitetest.Command(t, files{"package.json": "{}", "a.js": `
require('node:child_process').spawn('node', ['-e', 'process.send(process.pid)'], {stdio: [0, 1, 2, 'ipc']})
  .on('message', function (pid) { if (pid === this.pid) console.log('1..1\nok 1 - heard'); });`}, testenv.Program(t, "node"), "a.js")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"heard": "passed"})
}

func TestNestedPnpmInstallsNoOtherVersion(t *testing.T) {
	t.Parallel()
	c := nodeCommand(t, files{
		"package.json": `{"packageManager": "pnpm@10.0.0", "scripts": {"test": "pnpm run unit", "unit": "mocha a.js"}}`, "a.js": `it('a', () => {});`,
	}, "pnpm", "test")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"a": "passed"})
}

func TestCorepackCache(t *testing.T) {
	c := nodeCommand(t, files{
		"package.json": `{"packageManager": "yarn@1.22.22", "scripts": {"test": "mocha a.js"}}`, "a.js": `it('a', () => {});`,
	}, testenv.Program(t, "corepack"), "yarn", "test")
	cache := t.TempDir()
	if err := os.CopyFS(cache+"/v1/yarn/1.22.22", os.DirFS(c.Host("node_modules/yarn"))); err != nil {
		t.Fatal(err)
	}
	suitetest.Write(t, cache, files{"v1/yarn/1.22.22/.corepack": `{"locator": {"name": "yarn", "reference": "1.22.22"}, "bin": {"yarn": "./bin/yarn.js"}, "hash": "sha1.0"}`})
	t.Setenv("COREPACK_HOME", cache)
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"a": "passed"})
}
