package ingest_test

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func TestPlaces(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "svc"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "svc", "go.mod"), []byte("module example.com/m/v2\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "h.cy.js"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	files := strings.Fields(`app/src/test/java/p/ATest.java one/p/BTest.java two/p/BTest.java cs/CTests.cs py/tests/test_d.py
		svc/go.mod svc/e/e_test.go e_test.go e2e/f.spec.js f.spec.js web/g.spec.js cypress/h.cy.js index.js ../lib/index.js`)
	junit := func(class, trace string) string {
		return fmt.Sprintf(`<testsuite><testcase classname=%q name="t"><failure>%s</failure></testcase></testsuite>`, class, html.EscapeString(trace))
	}
	stated := func(file string) string {
		return `<testsuite><testcase name="t" file="` + file + `" line="2"/></testsuite>`
	}
	goTest := func(pkg string) string {
		return strings.ReplaceAll(`{"Action":"run","Package":"P","Test":"T"}
{"Action":"output","Package":"P","Test":"T","Output":"    e_test.go:5: no\n"}
{"Action":"fail","Package":"P","Test":"T"}
{"Action":"fail","Package":"P"}
`, `"P"`, `"`+pkg+`"`)
	}
	playwright := func(root string) string {
		return fmt.Sprintf(`{"config":{"rootDir":%q},"suites":[{"specs":[{"title":"t","file":"f.spec.js","line":3,"tests":[{"status":"skipped"}]}]}]}`, root)
	}
	for _, c := range [][2]string{
		{junit("p.ATest", "no\n at org.Assert.fail(Assert.java:1)\n at app//p.ATest$In.lambda$t$0(ATest.java:7)\n at p.ATest.t(ATest.java:9)"), "app/src/test/java/p/ATest.java:7"},
		{junit("p.BTest", "no\n at p.BTest.t(BTest.java:7)"), "p/BTest.java:7 not found"},
		{junit("p.Other", "no\n at p.ATest.t(ATest.java:7)"), ":0"},
		{junit("N.CTests", "no\n at N.Code.Run() in /x/Code.cs:line 1\n at N.CTests.<T>d__1.MoveNext() in D:\\a\\cs\\CTests.cs:line 8"), "cs/CTests.cs:8"},
		{junit("N.CTests", "no\n at N.CTests.T(Int32 a) in /_/cs/CTests.cs:line 8"), "cs/CTests.cs:8"},
		{junit("tests.test_d.TestD", "no\n\ntests/test_d.py:4: in t\ncode.py:9: ValueError"), "py/tests/test_d.py:4"},
		{junit("test_d.D", "Traceback:\n File \"/ci/py/tests/test_d.py\", line 6, in t\n File \"/usr/lib/case.py\", line 1, in f"), "py/tests/test_d.py:6"},
		{goTest("example.com/m/v2/e"), "svc/e/e_test.go:5"},
		{goTest("example.com/other"), "e_test.go:5 not found"},
		{goTest("example.com/m/v2"), "e_test.go:5 not found"},
		{playwright(filepath.Join(dir, "e2e")), "e2e/f.spec.js:3"},
		{playwright("/ci/shop/e2e"), "e2e/f.spec.js:3"},
		{`<testsuites id=""><testsuite name="g.spec.js" hostname="a"><testcase name="t"/></testsuite></testsuites>`, "web/g.spec.js:0"},
		{`<testsuites><testsuite name="Root Suite" file="cypress/h.cy.js"/><testsuite name="s"><testcase name="t"/></testsuite></testsuites>`, "cypress/h.cy.js:0"},
		{stated("h.cy.js"), "h.cy.js:2 not found"},
		{stated("/ci/lib/index.js"), "../lib/index.js:2"},
		{stated("/ci/node_modules/x/index.js"), "/ci/node_modules/x/index.js:2 not found"},
		{stated("/ci/elsewhere/g.spec.js"), "/ci/elsewhere/g.spec.js:2 not found"},
	} {
		opts := ingest.Options{Dir: dir, Files: func() []string { return files }}
		a := ingesttest.ReadAll(t, opts, ingesttest.Input("r", c[0]))[0].Cases[0]
		got := fmt.Sprintf("%s:%d", a.File, a.Line)
		if a.FileNotFound {
			got += " not found"
		}
		if got != c[1] {
			t.Errorf("%s\ngives %s, want %s", c[0], got, c[1])
		}
	}
}

func TestLegsStayApart(t *testing.T) {
	trx := func(folder, outcome string) string {
		return `<TestRun><Results><UnitTestResult testId="1" testName="t" outcome="` + outcome + `"/></Results>
			<TestDefinitions><UnitTest id="1" storage="/ci/bin/` + folder + `/a.dll"><TestMethod className="C"/></UnitTest></TestDefinitions></TestRun>`
	}
	xunit := func(version string) string {
		return `<assemblies><assembly name="a.dll" target-framework=".NETCoreApp,Version=` + version + `"><test name="t" result="Pass"/></assembly></assemblies>`
	}
	hosts := func(root string) []string {
		return []string{root + `<testsuite name="a.spec.ts" hostname="x"><testcase name="t"/></testsuite>
			<testsuite name="a.spec.ts" hostname="y"><testcase name="t"/><testcase name="u"/></testsuite></testsuites>`}
	}
	for want, reports := range map[string][]string{
		"failed: failed/reported [net48] › C › t; passed [net8.0] › C › t": {trx("net48", "Failed"), trx("net8.0", "Passed")},
		"passed: passed C › t": {trx("net48", "Passed")},
		"passed: passed [.NETCoreApp v8.0] › a.dll › t; passed [.NETCoreApp v9.0] › a.dll › t": {xunit("v8.0"), xunit("v9.0")},
		"passed: passed [x] › a.spec.ts › t; passed [y] › a.spec.ts › t; passed a.spec.ts › u": hosts(`<testsuites id="">`),
		"passed: passed a.spec.ts › t; passed a.spec.ts › t #2; passed a.spec.ts › u":          hosts(`<testsuites>`),
	} {
		var inputs []ingest.Input
		for i, report := range reports {
			inputs = append(inputs, ingesttest.Input(fmt.Sprint(i), report))
		}
		if r := ingesttest.ReadAll(t, ingest.Options{}, inputs...)[0]; r.Outline() != want || len(r.Warnings) > 0 {
			t.Errorf("got %s with %q\nwant %s", r.Outline(), r.Warnings, want)
		}
	}
}
