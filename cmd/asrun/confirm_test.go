package main

import (
	"bufio"
	"fmt"
	"image"
	_ "image/png"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
)

func (w *workspace) wantState(id string, want evidence.FindingState) {
	w.t.Helper()
	if got := decodeJSON[struct{ Findings []evidence.TrackedFinding }](w.t, w.asrun("findings", id, "--json")).Findings[0].State; got != want {
		w.t.Fatalf("the finding is %s, want %s", got, want)
	}
}

// wantPublished publishes, verifies as a stranger would, and returns the page of a finding in that state.
func (w *workspace) wantPublished(id evidence.FindingID, state string) string {
	w.t.Helper()
	w.asrun("publish")
	w.says(0, "verify public --key asrun.pub --strict --json", `"pages": "rebuilt"`)
	page := w.read(fmt.Sprintf("public/findings/%.32s-%d.html", id.Run, id.Number))
	if !strings.Contains(page, " · "+state+" · ") {
		w.t.Fatalf("the finding's page does not say %s:\n%s", state, page)
	}
	return page
}

// TestTheExampleGoesFromCharterToAVerifiedFix follows the example's BUG-BASH.md.
func TestTheExampleGoesFromCharterToAVerifiedFix(t *testing.T) {
	t.Parallel()
	sandboxtest.Backend(t, namespaces.Kind)
	testenv.Program(t, "chromium")
	w := newWorkspace(t)
	w.asrun("init", "--example", "bug-bash")
	server := w.command(testenv.Program(t, "node"), "explorer/stand-in.mjs", "0")
	printed := bufio.NewScanner(evidencetest.Must(server.StdoutPipe()))
	evidencetest.Must(0, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	if !printed.Scan() {
		t.Fatal("the stand-in did not start")
	}
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+printed.Text(), "ANTHROPIC_API_KEY=none", "GROQ_BASE_URL="+printed.Text(), "GROQ_API_KEY=none")

	job := w.explore(0, "--budget 5 --only discount").Runs[0]
	if len(job.Findings) != 1 || job.Findings[0].Actual != "Total: $16.20" || job.Verdict != evidence.VerdictUnverified || !job.Model.StandIn {
		t.Fatalf("got %+v", job)
	}
	id := job.Findings[0].FindingID
	page := w.wantPublished(id, "Unconfirmed")
	shot := evidencetest.Must(os.Open(w.path("public/" + regexp.MustCompile(`<img src="\.\./([^"]+)"`).FindStringSubmatch(page)[1])))
	defer shot.Close()
	if size, _, err := image.DecodeConfig(shot); err != nil || size.Width != 1440 || size.Height != 900 {
		t.Errorf("the screenshot is %+v, %v", size, err)
	}

	w.asrun("confirm", id.String(), "discount-once", "--actual", "1620")
	w.wantPublished(id, "Confirmed")

	w.write("app/cart.cjs", strings.Replace(w.read("app/cart.cjs"), "of codes", "of new Set(codes)", 1))
	w.asrun("run")
	// The explorer, now in the other API, finds nothing more: the first finding came from the page.
	if again := w.explore(0, "--budget 5 --only discount --models groq/openai/gpt-oss-120b").Runs[0]; len(again.Findings) > 0 || again.Calls != 3 {
		t.Errorf("after the fix: %+v", again)
	}
	w.wantPublished(id, "Fixed")
	if index := w.read("public/findings/index.html"); !strings.Contains(index, "1 finding (1 fixed), from 2 jobs that cost $0.0") {
		t.Errorf("the list:\n%s", index)
	}
}

func TestOnlyTheStatedFailureConfirms(t *testing.T) {
	t.Parallel()
	w, _ := withExplorer(t, "await ask(); report('null throws');", "")
	finding := w.explore(0, "--budget 2").Runs[0].Findings[0].FindingID
	id := finding.String()
	const fixture = "file: user.cjs\nassertions: [{name: missing user, args: [null], expected: null}]\n"
	w.write("fixtures/user.yaml", fixture)
	w.write("fixtures/two.yaml", "variants: [{name: a, file: user.cjs}, {name: b, file: user.cjs}]\nassertions: [{name: a, expected: 1}]\n")
	w.write("user.cjs", buggyUser)
	for args, want := range map[string]string{
		id + " user":                          "say how main should fail",
		id + " user --assertion missing":      "has no assertion",
		id + " two --variant a --assertion a": "say how a should fail",
		id + " user --actual oops":            "not JSON",
		id + " two --error TypeError":         "--variant",
		id + " fixtures --error x":            "name one",
		id + "1 user --error TypeError":       "there is no finding",
	} {
		w.says(2, "confirm "+args, want)
	}
	const fixed = "module.exports = (user) => user?.id ?? null;\n"
	for code, want := range map[string]string{
		fixed:                        "every assertion passed",
		"module.exports = () => 7":   "not with that error",
		"syntax error":               "could not be loaded",
		"throw new TypeError('top')": "could not be loaded",
	} {
		w.write("user.cjs", code)
		w.says(1, "confirm "+id+" user --error TypeError", "confirms nothing", want)
		w.wantState(id, evidence.FindingUnconfirmed)
	}

	w.write("user.cjs", buggyUser)
	w.write("fixtures/both.yaml", `variants: [{name: new, file: user.cjs}, {name: old, file: user.cjs, expect: fail, because: {error: TypeError}}]
assertions: [{name: missing user, args: [null], expected: null}]`)
	w.says(0, "confirm "+id[:6]+"-1 both", "both/old", "confirmed")
	if source := w.sourceOf("both/old"); source.Tests == "" {
		t.Errorf("the source lacks the fixture: %+v", source)
	}

	// Assertions that were bent to fit the bug are another test.
	w.write("fixtures/user.yaml", strings.Replace(fixture, "expected: null", "throws: TypeError", 1))
	w.asrun("run", "user")
	w.wantState(id, evidence.FindingConfirmed)

	w.write("fixtures/user.yaml", fixture)
	w.write("user.cjs", fixed)
	w.asrun("run", "user")
	w.wantPublished(finding, "Fixed")
	w.write("user.cjs", buggyUser)
	w.want(1, "asrun", "run", "user", "--private")
	w.wantPublished(finding, "Confirmed")

	w.asrun("prune", evidence.Short(finding.Run))
	if site := w.published(); strings.Contains(site, "null throws") {
		t.Error("the finding outlived its run")
	}
}

func TestAJobNeitherFailsNorPassesADiffOfCommits(t *testing.T) {
	t.Parallel()
	w, _ := withExplorer(t, "await ask();", "")
	git := testenv.Program(t, "git")
	w.write("fixtures/f.yaml", "mode: command\ncommand: [sh, '{file}']\nfile: f.sh\nassertions: [{name: a, expected: {exit: 0}}]\n")
	w.write("f.sh", "true")
	w.want(0, git, "init", "-q")
	w.want(0, git, "add", "-A")
	w.want(0, git, "commit", "-qm", "one")
	w.asrun("run")
	w.want(0, git, "commit", "-qm", "two", "--allow-empty")
	w.explore(0, "--budget 2")
	w.says(1, "diff @HEAD~ @HEAD")
	w.asrun("run")
	w.says(0, "diff @HEAD~ @HEAD")
}
