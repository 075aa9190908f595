package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// What is planted in the generated repository, by the number of its commit.
const (
	plantedCommits    = 64
	plantedFlake      = 13
	plantedDeletion   = 22
	plantedRegression = 41
	plantedWeakening  = 53
)

// plant writes the project as commit n has it. The assertions change places in
// every commit.
func plant(w *workspace, n int) {
	values := map[string]int{"steady": 1, "regresses": 2, "deleted": 3, "weakened": 4}
	expected := map[string]int{"steady": 1, "regresses": 2, "deleted": 3, "weakened": 4}
	if n >= plantedDeletion {
		delete(expected, "deleted")
	}
	if n >= plantedRegression {
		values["regresses"] = 20
	}
	if n >= plantedWeakening {
		values["weakened"], expected["weakened"] = 40, 40
	}
	code := fmt.Sprintf("# commit %d\n", n)
	var assertions []string
	for _, name := range []string{"steady", "regresses", "deleted", "weakened"} {
		code += fmt.Sprintf("[ $1 != %s ] || printf %d\n", name, values[name])
		if want, ok := expected[name]; ok {
			assertions = slices.Insert(assertions, n%(len(assertions)+1), fmt.Sprintf("  - {name: %s, args: [%[1]s], expected: {stdout: '%d'}}\n", name, want))
		}
	}
	w.write("code.sh", code)
	w.write("fixtures/calc.yaml", "name: calc\nmode: command\ncommand: [sh, '{file}']\nfile: code.sh\nassertions:\n"+strings.Join(assertions, ""))
}

// plantedRepository records the fixture at every commit, and another tool's
// report at every fourth. It returns the commits' ids, by their number.
func plantedRepository(w *workspace) []string {
	w.want(0, "git", "init", "-q", "-b", "main")
	w.asrun("init", "--bare")
	ids, env := []string{""}, w.env
	for n := 1; n <= plantedCommits; n++ {
		plant(w, n)
		// The clock runs backward, so that only the graph gives the order.
		w.env = append(slices.Clone(env), fmt.Sprintf("GIT_COMMITTER_DATE=%d +0000", 1_800_000_000-n))
		ids = append(ids, strings.TrimSpace(w.want(0, "sh", "-c", "git add -A && git commit -qm change && git rev-parse HEAD").stdout))
		if got := w.try("asrun", "run"); (got.code == 1) != (n >= plantedRegression) {
			w.t.Fatalf("commit %d: %+v", n, got)
		}
		if n == plantedFlake {
			w.write("report.tap", "1..2\nok 1 - sound\nnot ok 2 - flakes\n")
			w.asrun("ingest", "report.tap", "--suite", "e2e")
		}
		if n%4 == 1 || n == plantedCommits {
			w.write("report.tap", "1..2\nok 1 - sound\nok 2 - flakes\n")
			w.asrun("ingest", "report.tap", "--suite", "e2e")
		}
	}
	return ids
}

func TestFourPlantedFaultsAndNothingElse(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	w := newWorkspace(t)
	w.write(".gitignore", "report.tap\n")
	ids := plantedRepository(w)
	check := func(what string, got any, want string) {
		t.Helper()
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", what, got, want)
		}
	}

	type changes struct{ Changes []struct{ Kind, Name string } }
	check("diff", decodeJSON[changes](t, w.want(1, "asrun", "diff", "@"+ids[1], "@HEAD", "--json").stdout).Changes,
		"[{regressed regresses} {expectation_changed weakened} {removed deleted}]")
	check("diff --base", decodeJSON[changes](t, w.asrun("diff", "--base", "--json")).Changes, "[{still_failing regresses}]")

	type flaky struct {
		Tests []struct{ Suite, Name string }
	}
	check("flaky", decodeJSON[flaky](t, w.asrun("flaky", "--json")).Tests, "[{e2e flakes}]")

	type step struct{ Commit, State string }
	type history struct {
		Series []struct {
			Steps, ExpectationChanged []step
			FirstFailure              step
		}
	}
	var found []string
	for _, name := range []string{"steady", "sound", "flakes", "deleted", "regresses", "weakened"} {
		h := decodeJSON[history](t, w.asrun("history", name, "--json")).Series[0]
		note := func(what, commit string) {
			found = append(found, fmt.Sprint(name, " ", what, " ", slices.Index(ids, commit)))
		}
		for i, s := range h.Steps[:len(h.Steps)-1] {
			if s.State != "passed" && s.State != h.Steps[i+1].State {
				note(s.State, s.Commit)
			}
		}
		for _, s := range h.ExpectationChanged {
			note("changed", s.Commit)
		}
		if h.FirstFailure.Commit != "" {
			note("since", h.FirstFailure.Commit)
		}
	}
	check("history", strings.Join(found, ", "), fmt.Sprintf("flakes flaky %d, deleted absent %d, regresses failed %d, regresses since %[3]d, weakened changed %d",
		plantedFlake, plantedDeletion, plantedRegression, plantedWeakening))

	bisected := decodeJSON[struct {
		FirstBad string
		Steps    []step
	}](t, w.asrun("bisect", "calc", "--good", ids[1], "--json"))
	check("bisect", slices.Index(ids, bisected.FirstBad), fmt.Sprint(plantedRegression))
	check("bisect's steps", len(bisected.Steps), "8") // the two ends, and six halvings
	check("the working tree", w.want(0, "git", "status", "--porcelain").stdout, "")
}

func TestHistoryInAShallowClone(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.want(0, "git", "init", "-q", "-b", "main")
	w.asrun("init", "--bare")
	w.write(".gitignore", ".asrun/\n*.tap\n")
	env := w.env
	for n, result := range []string{"ok", "", "not ok", "not ok"} {
		w.env = append(slices.Clone(env), fmt.Sprintf("GIT_COMMITTER_DATE=%d +0000", 1_800_000_000+n))
		w.want(0, "sh", "-c", fmt.Sprint("git add -A && git commit -q --allow-empty -m commit", n))
		if result != "" {
			w.write("report.tap", "1..1\n"+result+" 1 - adds\n")
			w.asrun("ingest", "report.tap")
		}
	}
	const doubt = "their order rests on their times"
	if text := w.asrun("history", "adds"); strings.Contains(text, doubt) {
		t.Errorf("a full clone says:\n%s", text)
	}
	w.want(0, "git", "clone", "-q", "--depth=1", "file://"+w.dir, "shallow")
	w.asrun("-C", "shallow", "restore", w.path(".asrun/ledger.db"))
	text := w.asrun("-C", "shallow", "history", "adds")
	if !regexp.MustCompile(`last pass +\w+ commit0.*\n +first failure +\w+ commit2`).MatchString(text) || !strings.Contains(text, doubt) {
		t.Errorf("a shallow clone says:\n%s", text)
	}
}
