package modelwork

import (
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
	"github.com/asrun-dev/asrun/internal/runner"
)

func TestConfirmingNeedsASpecificFailure(t *testing.T) {
	fixture := evidencetest.Must(runner.Parse("f.yaml", []byte(`
variants:
  - {name: buggy, file: a.js, expect: fail, because: {assertion: adds}}
  - {name: fixed, file: b.js}
assertions: [{name: adds, expected: 2}]
`)))
	for opts, want := range map[ConfirmOptions]string{
		{}:                             "say how buggy should fail",
		{Assertion: "adds"}:            "say how buggy should fail",
		{Variant: "fixed"}:             "say how fixed should fail",
		{Variant: "gone", Error: "x"}:  "say which variant",
		{Assertion: "ads", Error: "x"}: `has no assertion "ads"`,
		{Actual: "three"}:              "--actual is not JSON",
	} {
		_, err := failingVariant(fixture, opts)
		projecttest.WantError(t, err, want)
	}
	v := evidencetest.Must(failingVariant(fixture, ConfirmOptions{Variant: "fixed", Actual: "3"}))
	if v.Expect != evidence.VerdictFailed || v.Because.Actual != "3" || !v.Because.Loaded {
		t.Errorf("the variant expects %s because %+v", v.Expect, v.Because)
	}
}

func TestTheJournalStaysWhileACallIsUnsigned(t *testing.T) {
	for signed, stays := range map[int]bool{1: true, 2: false} {
		p := projecttest.New(t)
		j := evidencetest.Must(openJournal(p.Project))
		evidencetest.Must(j.Write([]byte("{}\n")))
		evidencetest.Must(j.Write([]byte("{}\n")))
		j.signed(make([]evidence.Call, signed))
		evidencetest.Must(0, j.close(p.Host))
		if p.Has(".asrun/calls/"+j.id+".jsonl") != stays || p.Warned("not every call") != stays {
			t.Errorf("with %d of 2 calls signed, the journal and its warning should be there: %t", signed, stays)
		}
	}
}

func TestABudgetMustCoverTheEstimate(t *testing.T) {
	estimate := evidencetest.Must(evidence.ParseMoney("0.25"))
	evidencetest.Must(0, checkBudget(estimate, estimate, "do less"))
	projecttest.WantError(t, checkBudget(estimate-1, estimate, "do less"), "pass --budget 0.25")
}

// readCode decides what a model is sent, so it is tested without one.
func TestOnlyTheProjectsOwnTextGoesToAModel(t *testing.T) {
	p := projecttest.New(t)
	p.Git.Write(".gitignore", ".env\n")
	for name, text := range map[string]string{
		"a.js": "code", "lib/b.js": "code", ".env": "secret", "notes/bug.md": "answer", "latin1.js": "\xe9", "big.js": strings.Repeat(" ", mostReproText),
	} {
		p.Git.Write(name, text)
	}
	evidencetest.Must(0, os.Symlink(".env", p.Path("link.js")))
	read := func(file string, inputs ...string) error {
		x := &reproduction{project: p.Project, opts: ReproOptions{Bug: "It is wrong.", Inputs: inputs}}
		_, err := x.readCode(t.Context(), p.Path(file))
		return err
	}
	evidencetest.Must(0, read("a.js", "lib"))
	projecttest.WantError(t, read("../a.js"), "outside the project")
	projecttest.WantError(t, read("link.js"), "not a link")
	projecttest.WantError(t, read("latin1.js"), "not text in UTF-8")
	projecttest.WantError(t, read("big.js"), "name less")
	projecttest.WantError(t, read("a.js", ".env"), "matches no file")
	projecttest.WantError(t, read("a.js", "notes"), "matches no file")
}

func TestAReproNameOverwritesNothing(t *testing.T) {
	p := projecttest.New(t)
	file := p.Git.Write("Cart.js", "code")
	p.Git.Write("notes/repro-cart.md", "mine")
	x := &reproduction{project: p.Project}
	if got := evidencetest.Must(x.readCode(t.Context(), file)).Name; got != "repro-cart-2" {
		t.Errorf("the name is %s", got)
	}
	for _, name := range []string{"repro-cart", "../up", "a/b", "-flag"} {
		x.opts.Name = name
		_, err := x.readCode(t.Context(), file)
		projecttest.WantError(t, err, "choose another")
	}
}

func TestABugBashNeedsASandbox(t *testing.T) {
	p := projecttest.New(t, "explore: {command: [sh]}")
	p.Git.Write("charters.txt", "pay|phone|fuzzer|Try to pay\n")
	_, err := PlanBugBash(t.Context(), p.Project, ExploreOptions{Sandbox: "none"})
	projecttest.WantError(t, err, "sandbox")
	_, err = PlanBugBash(t.Context(), p.Project, ExploreOptions{Sandbox: "none", Only: []string{"pya"}})
	projecttest.WantError(t, err, `has no charter "pya"`)
}
