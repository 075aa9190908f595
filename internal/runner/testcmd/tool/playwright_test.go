package tool_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

const playwrightManifest = `{"devDependencies": {"@playwright/test": "*"}}`

func TestPlaywright(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	browsers := t.TempDir()
	suitetest.Write(t, browsers, files{"marker": "here"})
	t.Setenv("PLAYWRIGHT_BROWSERS_PATH", browsers)
	c := withNodeModules(t, suitetest.Command(t, files{
		"package.json": playwrightManifest,
		"server.js":    `require('http').createServer((_, r) => r.end('<title>Hi</title>')).listen(0, '127.0.0.1', function () { console.log('port', this.address().port); });`,
		"playwright.config.js": fmt.Sprintf(`module.exports = {
			testDir: 'e2e', workers: 1, reporter: [['list'], ['json', { outputFile: 'mine.json' }]],
			webServer: { command: 'node server.js', wait: { stdout: /port (?<port>\d+)/ } },
			use: { screenshot: 'on', launchOptions: { executablePath: %q, args: ['--disable-background-networking'] } },
			projects: [{ name: 'x' }, { name: 'y', grep: /cache/ }] };`, chromium),
		"e2e/a.spec.js": `const { expect, test } = require('@playwright/test');
test('page', async ({ page }) => { await page.goto('http://127.0.0.1:' + process.env.PORT); console.log(await page.title()); });
test.describe('d', () => test('cache', () => { require('fs').readFileSync(process.env.PLAYWRIGHT_BROWSERS_PATH + '/marker'); }));
test('bad', () => expect(process.env.PW_TEST_REPORTER ?? 1).toBe(2));
test.skip('later', () => {});`,
	}, "sh", "-c", "playwright test; grep -c rootDir mine.json; playwright test --list"))
	out := suitetest.Run(t, c)
	suitetest.Want(t, out, evidence.VerdictFailed, files{"page": `passed "Hi\n"`, "cache": "passed", "bad": `failed message want="2" got="1"`, "later": "skipped"})
	wantTitles(t, out, "x > a.spec.js > bad", "x > a.spec.js > d > cache", "x > a.spec.js > later", "x > a.spec.js > page", "y > a.spec.js > d > cache")
	wantPrinted(t, c, "✘", "\n1\n")
	if _, err := out.Attachment("", "[sandbox]/test-results/a-page-x/test-finished-1.png"); err != nil {
		t.Fatal(err)
	}
	if text := string(out.Reports[0].Data); !strings.Contains(text, `"[sandbox]/test-results/a-page-x/test-finished-1.png"`) {
		t.Errorf("the report names no picture: %s", text)
	}
}

func TestPlaywrightThatDoesNotEnd(t *testing.T) {
	t.Parallel()
	project := files{
		"package.json": playwrightManifest, "broken.config.js": "throw Error('no');",
		"good.spec.js": "require('@playwright/test').test('good', () => {});",
		"dies.spec.js": "require('@playwright/test').test('dies', () => { process.kill(process.ppid, 'SIGKILL'); });",
	}
	for _, first := range []string{"-c broken.config.js", "dies.spec", "no.such.file"} {
		c := withNodeModules(t, suitetest.Command(t, project, "sh", "-c", "playwright test "+first+"; playwright test good.spec"))
		if r, _ := suitetest.Read(t, suitetest.Run(t, c)); r.Verdict != evidence.VerdictError {
			t.Errorf("%s: the verdict is %s", first, r.Verdict)
		}
	}
	out := suitetest.Run(t, withNodeModules(t, suitetest.Command(t, project, "playwright", "test", "good.spec", "--reporter=json")))
	if !out.ReportOnStdout() || out.Suite != "" {
		t.Errorf("a printed report is not read as it always was: %d reports, the suite %q", len(out.Reports), out.Suite)
	}
}
