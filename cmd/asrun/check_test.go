package main

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// gatedSuite tests src/total and src/double. It fails for no reason in the source while the variable BREAK is set.
const gatedSuite = `t() { n=$((n+1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; code=1; fi; }
t total "$(cat src/total)" 2
t double "$(cat src/double)" 4
t weather "$BREAK" ""
echo "1..$n"; exit ${code:-0}
`

// A gated is a repository with the suite unit, at its first commit on main.
type gated struct{ *workspace }

func newGated(t *testing.T, settings string) gated {
	t.Parallel()
	testenv.Program(t, "git")
	g := gated{newWorkspace(t)}
	g.repository("{command: [sh, tests/run.sh], env: [BREAK]}\n"+settings, map[string]string{"tests/run.sh": gatedSuite, "src/total": "2", "src/double": "4"})
	return g
}

func (g gated) edit(name, from, to string) {
	g.t.Helper()
	if !strings.Contains(g.read(name), from) {
		g.t.Fatalf("%s lacks %q", name, from)
	}
	g.write(name, strings.Replace(g.read(name), from, to, 1))
}

// flake records a failure of the code as it is.
func (g gated) flake(args ...string) {
	g.want(1, "env", append([]string{"BREAK=1", "asrun", "run"}, args...)...)
}

// check wants an exit code, and the texts in the output. One that begins with ! must be absent.
func (g gated) check(code int, args string, texts ...string) {
	g.t.Helper()
	got := g.try("asrun", append([]string{"check"}, strings.Fields(args)...)...)
	all := got.stdout + got.stderr
	if got.code != code {
		g.t.Fatalf("check %s exits with %d, want %d:\n%s", args, got.code, code, all)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(all, text) == absent {
			g.t.Errorf("check %s: %q should be absent: %v\n%s", args, text, absent, all)
		}
	}
}

func TestCheckGoesByContent(t *testing.T) {
	g := newGated(t, "")
	g.check(1, "", "missing", "it has no run", "asrun run unit")
	g.write("src/new", "untracked")
	g.write("src/other", "x")
	g.asrun("run")
	g.check(0, "", "3 tests passed")
	g.check(1, "HEAD", "missing", "--tests-at")
	g.commitAll("tested")
	g.check(0, "")
	g.check(0, "HEAD")
	g.write("notes/a.md", "a note is no source")
	g.check(0, "")

	g.write("src/total", "3")
	g.check(1, "--json", `"status": "missing"`, `"why": "src/total changed after the last run"`, `"ok": false`)
	g.check(0, "HEAD")
	g.git("update-index", "--assume-unchanged", "src/total")
	g.check(1, "", "src/total changed")
	g.git("update-index", "--no-assume-unchanged", "src/total")
	g.commitAll("untested")
	g.check(1, "", "src/total changed", "!src/other")
	g.git("revert", "--no-edit", "HEAD")
	g.asrun("run")

	if err := os.Chmod(g.path("src/total"), 0o755); err != nil {
		t.Fatal(err)
	}
	g.write("src/other", "y")
	g.asrun("run")
	g.git("checkout", "src/total")
	g.check(1, "", "rejected", "src/total with another executable bit")
}

func TestCheckCountsEveryFailureOfTheSource(t *testing.T) {
	g := newGated(t, "")
	for name, fail := range map[string]func(){
		"the suite":       func() { g.flake() },
		"another label":   func() { g.flake("--label", "windows") },
		"with no sandbox": func() { g.flake("--sandbox", "none", "--private") },
		"another command": func() {
			g.want(1, "asrun", "exec", "--suite", "unit", "--", "sh", "-c", "echo 1..1; echo not ok 1", "src/total")
		},
		"a report": func() {
			g.commitAll("reported")
			g.write("../r.tap", "1..1\nnot ok 1\n")
			g.try("asrun", "ingest", "../r.tap", "--suite", "unit")
		},
	} {
		g.write("src/other", name)
		fail()
		g.check(1, "", "✕ failed")
		g.asrun("run")
		g.check(1, "", "mixed", "1 of 2 runs")
	}
	g.write("src/other", "pruned")
	g.flake()
	g.asrun("prune", "latest")
	g.asrun("run")
	g.check(1, "", "mixed", "withheld")
}

func TestCheckCountsAFailureUnderOtherPatterns(t *testing.T) {
	g := newGated(t, "")
	g.flake()
	g.edit("asrun.yaml", "env:", "tests: [src/double, tests/**], env:")
	g.write("src/other", "between")
	g.asrun("run")
	g.git("clean", "-fq", "src")
	g.asrun("run")
	g.check(1, "", "mixed", "1 of 2 runs")
}

func TestCheckGivesEachSuiteItsOwnSource(t *testing.T) {
	g := newGated(t, `  other-tests: {command: [sh, tests/run.sh], tests: [src/total]}
  own-report: {command: [sh, -c, "sh tests/run.sh > report.tap"], report: report.tap, tests: [tests/**]}
  same: {command: [sh, tests/run.sh], tests: [tests/**]}
`)
	g.write("report.tap", "1..1\nok 1 - old\n")
	g.asrun("run")
	g.check(0, "")
	g.write("report.tap", "1..1\nok 1 - older\n")
	g.check(1, "", "passed    own-report", "missing   same", "missing   other-tests")
}

func TestCheckForgivesOnlyABreakThatAPassFollows(t *testing.T) {
	g := newGated(t, "")
	breakDown := func() { g.try("asrun", "exec", "--suite", "unit", "--", "sh", "-c", "exit 3") }
	breakDown()
	g.check(1, "", "broke", "asrun run unit")
	g.asrun("run")
	g.check(0, "")
	breakDown()
	g.check(1, "", "mixed")
}

func TestCheckRejectsRunsThatAreNotAsDeclared(t *testing.T) {
	g := newGated(t, "")
	settings := g.read("asrun.yaml")
	runWith := func(from, to string) func() {
		return func() { g.edit("asrun.yaml", from, to); g.asrun("run"); g.write("asrun.yaml", settings) }
	}
	for reason, record := range map[string]func(){
		"and not the declared `sh tests/run.sh`": func() { g.asrun("exec", "--suite", "unit", "--", "printf", `1..1\nok 1\n`) },
		"ran `printf":                            runWith("[sh, tests/run.sh]", `[printf, '1..1\nok 1\n']`),
		"other settings":                         runWith("[BREAK]", "[BREAK=]"),
		"had other settings":                     runWith("env:", "limits: {timeout: 9h}, env:"),
		"had no sandbox":                         func() { g.asrun("run", "--sandbox", "none") },
		"is imported": func() {
			g.commitAll("reported")
			g.write("../r.tap", "1..1\nok 1\n")
			g.asrun("ingest", "../r.tap", "--suite", "unit")
		},
	} {
		g.write("src/other", reason)
		record()
		g.check(1, "", "rejected", reason, "asrun run unit")
		g.asrun("run")
		g.check(0, "")
	}
	g.asrun("exec", "--suite", "other", "--", "sh", "tests/run.sh")
	g.check(1, "--require other", "rejected", "no asrun.yaml declares")
	g.check(1, "--require unit:windows", "missing", "asrun run unit --label windows")
}

func TestCheckFollowsThePolicy(t *testing.T) {
	g := newGated(t, "")
	settings := g.read("asrun.yaml")
	policy := func(text string) { g.write("asrun.yaml", settings+"policy: "+text+"\n") }

	g.write("../r.tap", "1..1\nok 1\n")
	g.asrun("ingest", "../r.tap", "--suite", "unit", "--label", "windows")
	policy("{origin: imported, require: 'unit:windows'}")
	g.check(0, "")
	g.write("src/other", "x")
	g.check(1, "", "missing", "src/other")

	g.asrun("run", "--sandbox", "none")
	policy("{sandbox: false}")
	g.check(0, "")
	policy("{sandbox: false, origin: judged}")
	g.check(1, "", "is observed")

	g.write("src/other", "y")
	g.flake()
	policy("{quarantine: [weather]}")
	g.check(0, "", "failed, in quarantine: weather")
	g.write("src/total", "3")
	g.flake()
	g.check(1, "", "failed: total", "in quarantine: weather")
	g.write("src/total", "2")

	g.write("ci.pub", g.asrun("key", "generate", "--out", "../ci.key"))
	g.asrun("key", "add", "ci.pub", "--name", "ci")
	settings = strings.Split(g.read("asrun.yaml"), "policy:")[0]
	g.asrun("run")
	policy("{signers: [ci]}")
	g.check(1, "", "rejected", "the policy asks for ci")
	policy("{signers: [nobody]}")
	g.check(2, "", "no trusted signer has that name")

	for text, fault := range map[string]string{"{require: []}": "is empty", "{origin: seen}": "unknown origin", "{proof: true}": "unknown `proof`", "{sandbx: no}": "sandbox", "{require: 'a@b'}": "cannot require"} {
		policy(text)
		g.check(2, "", fault)
	}
	g.write("asrun.yaml", "{}")
	g.check(2, "", "nothing is required")
	g.check(2, "--base=", `"--base" flag: it is empty`)
	g.check(2, "--accept-policy", "--base")
}

func TestCheckRefusesADamagedLedger(t *testing.T) {
	g := newGated(t, "")
	g.flake()
	g.asrun("run")
	db := evidencetest.Must(sql.Open("sqlite", g.path(".asrun/ledger.db")))
	defer db.Close()
	evidencetest.Must(db.Exec("DELETE FROM run_index WHERE idx = 0"))
	g.check(1, "", "mixed")
	evidencetest.Must(db.Exec("DROP TRIGGER entries_stay; DELETE FROM entries WHERE idx = 0"))
	g.check(1, "", "does not verify")
}

func TestCheckOfFixtures(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "git")
	g := gated{newWorkspace(t)}
	g.git("init", "-qb", "main")
	g.asrun("init", "--bare")
	g.write("good.sh", "echo 2")
	g.write("bad.sh", "echo 3")
	g.write("fixtures/sum.yaml", `name: sum
mode: command
command: [sh, "{file}"]
variants:
  - {name: good, file: good.sh}
  - {name: bad, file: bad.sh, expect: fail}
assertions:
  - {name: two, expected: {stdout: "2"}}
  - {name: again, expected: {stdout: "2"}}
`)
	g.commitAll("base")
	g.check(1, "", "asrun run sum --variant bad")
	g.asrun("run")
	g.write("README", "no input")
	g.check(0, "", "sum/good", "sum/bad")
	g.write("good.sh", "echo 2 # again")
	g.check(1, "", "good.sh changed", "!README")

	g.edit("fixtures/sum.yaml", `  - {name: again, expected: {stdout: "2"}}`, "")
	g.asrun("run")
	g.check(1, "--base main", "removed: again")
	g.git("checkout", "fixtures")
	g.write("good.sh", "echo 5")
	g.edit("fixtures/sum.yaml", "good.sh}", "good.sh, expect: fail}")
	g.asrun("run")
	g.check(1, "--base main", "fixture sum/good", "expects failed")
	g.git("rm", "-qf", "fixtures/sum.yaml")
	g.check(1, "--base main", "is gone")
}

func TestCheckOfAChangeKeepsTheBasesRules(t *testing.T) {
	g := newGated(t, "policy: {proof: none}\n")
	g.asrun("run")
	g.git("switch", "-qc", "change")
	g.check(0, "--base main")
	g.write("src/total", "3")
	for setting, e := range map[string][2]string{
		"suites.unit.command": {"[sh, tests/run.sh]", `[printf, '1..3\nok 1 - total\nok 2 - double\nok 3 - weather\n']`},
		"policy.quarantine":   {"proof: none", "quarantine: total"},
	} {
		g.write("src/other", setting)
		g.git("checkout", "asrun.yaml")
		g.edit("asrun.yaml", e[0], e[1])
		g.try("asrun", "run")
		g.check(0, "")
		g.check(1, "--base main", setting, "--accept-policy", "!✓")
		g.check(0, "--base main --accept-policy", setting, "was accepted")
	}

	// A change that passes the base's rules still needs leave to edit them.
	g.git("checkout", ".")
	g.asrun("run")
	g.write("asrun.pub", g.asrun("key", "generate", "--out", "../other.key"))
	g.check(1, "--base main", "✓", "key of")
	g.git("checkout", ".")

	// The rules are those of the base's tip, however old the branch is.
	g.commitAll("change")
	g.git("switch", "-q", "main")
	g.edit("asrun.yaml", "proof: none", "require: [unit, lint]")
	g.commitAll("stricter")
	g.check(1, "change --base main", "lint", "!! policy")
}

func TestCheckOfAFirstPolicy(t *testing.T) {
	g := newGated(t, "")
	g.asrun("run")
	settings := g.read("asrun.yaml")
	g.write("asrun.yaml", settings+"policy: {require: [unit, lint]}\n")
	g.check(1, "--base main", "The base has no policy yet", "lint", "!--accept-policy")
	g.write("asrun.yaml", settings+"policy: {quarantine: '*'}\n")
	g.check(1, "--base main", "policy.quarantine", "--accept-policy")

	g.git("rm", "-qf", "asrun.yaml")
	g.commitAll("before asrun")
	g.write("asrun.yaml", settings+"policy: {require: unit}\n")
	g.check(0, "--base main", "no policy and no suites yet")
}

func TestCheckOfAChangeMissesNoTest(t *testing.T) {
	g := newGated(t, "")
	g.git("switch", "-qc", "change")
	g.edit("tests/run.sh", `t double "$(cat src/double)" 4`+"\n", "")
	g.commitAll("drop")
	g.asrun("run")
	g.check(1, "--base main", "the base has no run", "--at")

	// A part of the suite is no baseline.
	g.git("switch", "-q", "main")
	g.asrun("exec", "--suite", "unit", "--", "printf", `1..1\nok 1 - total\n`)
	g.check(1, "change --base main", "the base has no run")
	g.asrun("run")
	g.git("switch", "-q", "change")
	g.check(1, "--base main", "1 test removed", "removed: double", "Changes-Test: double")
	g.check(0, "--base main --accept dou*", "removed, accepted: double")
	g.git("commit", "--allow-empty", "-m", "Meant", "--trailer", "Changes-Test: double")
	g.check(0, "--base main")

	g.edit("tests/run.sh", `t total "$(cat src/total)" 2`, `n=1; echo "ok 1 - total # SKIP later"`)
	g.asrun("run")
	g.check(1, "--base main", "newly skipped: total")
	g.git("checkout", ".")
	g.write("src/total", "3")
	g.try("asrun", "run")
	g.check(1, "--base main --accept *", "regressed: total")
}

func TestCheckOfAChangeTakesTheBaseFromItsSite(t *testing.T) {
	g := newGated(t, "")
	g.edit("asrun.yaml", "suites:", "policy: {signers: [ci]}\nsuites:")
	g.write("asrun.yaml", "signers: [{name: ci, key: asrun.pub}]\n"+g.read("asrun.yaml")[strings.Index(g.read("asrun.yaml"), "policy:"):]+"site: {url: 'https://example.org/e/'}\n")
	g.commitAll("policy")
	g.git("remote", "add", "origin", "https://github.com/acme/shop.git")
	g.asrun("run")
	g.asrun("publish", "--out", "../site")
	g.write("README", "not run")
	g.commitAll("later")

	// The pull request has a key and a ledger of its own.
	g.want(0, "rm", "-r", ".asrun")
	g.asrun("key", "generate", "--out", "../throwaway.key")
	g.env = append(g.env, "ASRUN_KEY="+g.path("../throwaway.key"))
	g.git("switch", "-qc", "change")
	g.edit("tests/run.sh", "t weather", "# t weather")
	g.commitAll("drop")
	g.asrun("run")
	g.check(1, "", "rejected")
	g.asrun("export", "--out", "../1.evidence")
	g.asrun("publish", "--out", "../forged")
	g.want(0, "rm", "-r", ".asrun")
	const args = "--base main --runs ../*.evidence --from ../site"
	g.check(1, args, "removed: weather", "is compared with")
	g.check(1, args+" --format markdown", "❌", "**removed** in `unit`: `weather`", "](https://example.org/e/runs/")
	g.check(0, args+" --accept weather")
	g.check(1, "--base main --runs ../*.evidence --from ../forged", "its signer is unknown")
	g.check(2, "--base main --runs ../*.none", "matches no file")
}

func TestCheckAsksForAProofOfThisVeryChange(t *testing.T) {
	g := newGated(t, "policy: {proof: kept}\n")
	g.check(1, "--base main", "it has no run")
	g.git("switch", "-qc", "change")
	g.write("src/double", "5")
	g.edit("tests/run.sh", `src/double)" 4`, `src/double)" 5`)
	g.commitAll("bend")
	g.asrun("run")
	g.check(1, "--base main", "has no proof", "asrun prove unit --base")
	g.prove()
	g.check(1, "--base main", "1 test rewritten", "rewritten: double")
	g.check(0, "--base main --accept double")
	g.edit("tests/run.sh", "t double", "# t double")
	g.prove()
	g.check(1, "--base main", "1 test removed", "removed: double", "!rewritten")
	g.git("checkout", ".")

	// Neither another base, nor another command, nor other patterns will do.
	g.write("src/other", "x")
	g.commitAll("more")
	g.asrun("run")
	g.check(1, "--base main", "no proof is of this very code")
	g.prove("--base", "HEAD~")
	g.check(1, "--base main", "is against")
	g.edit("asrun.yaml", "env:", "tests: [src/double, tests/**], env:")
	g.prove()
	g.git("checkout", ".")
	g.check(1, "--base main", "missing")
	g.edit("asrun.yaml", "[BREAK]", "[BREAK=]")
	g.prove("--accept", "double")
	g.git("checkout", ".")
	g.check(1, "--base main", "had other settings")

	g.write("../proved.yaml", "proof: proved")
	g.git("reset", "-q", "--hard", "main")
	g.write("src/other", "a refactoring")
	g.prove()
	g.check(0, "--base main")
	g.check(1, "--base main --policy ../proved.yaml", "no test fails on the old code")
	g.edit("tests/run.sh", "t weather", `t other "$(cat src/other)" "a refactoring"`+"\nt weather")
	g.prove()
	g.check(0, "--base main --policy ../proved.yaml")
}

func TestCheckByAnAuditor(t *testing.T) {
	g := newGated(t, "policy: {sandbox: false, quarantine: '*'}\n")
	release := func(tag string, record func()) {
		g.write("src/other", tag)
		g.commitAll(tag)
		g.git("tag", tag)
		record()
	}
	release("v1", func() { g.asrun("run") })
	release("v2", func() { g.flake("--private"); g.asrun("run") })
	release("v3", func() { g.asrun("run", "--private") })
	release("v4", func() { g.asrun("run", "--sandbox", "none") })
	release("v5", func() {
		g.edit("asrun.yaml", "[sh, tests/run.sh]", `[printf, '1..1\nok 1\n']`)
		g.asrun("run")
		g.git("checkout", ".")
	})
	release("v6", func() { g.flake() })
	g.asrun("publish", "--out", "../site")
	g.asrun("export", "--out", "../all.evidence")
	g.write("../ci.pub", g.read("asrun.pub"))
	g.write("../other.pub", g.asrun("key", "generate", "--out", "../other.key"))

	// In the publisher's clone, the publisher's policy still sets no rule.
	const inClone = " --from ../site --key ../ci.pub --require unit"
	g.check(0, "v1"+inClone, "Your git confirms", "sandbox ", "sh tests/run.sh")
	g.check(1, "v4"+inClone, "had no sandbox")
	g.check(1, "v5"+inClone, "not the declared")
	g.check(1, "v6"+inClone, "failed: weather")
	g.check(2, "v1 --from ../site --key ../ci.pub", "nothing is required, so nothing can pass: name the suites")
	g.check(0, "v4 --from ../site", "The policy is that of")
	v1 := g.git("rev-parse", "v1")
	g.git("tag", "-f", "v6", "v1")
	g.check(1, "v6"+inClone, "but your git has")

	const outside = " -C .. --from site --key ci.pub --require unit"
	g.check(0, "v1"+outside, "the publisher's word", "signed by ci")
	g.check(0, v1[:10]+outside+" --json", `"commitFrom": "given"`)
	g.check(1, outside, "the tip of the main branch")
	g.check(1, "v2"+outside, "mixed", "withheld")
	g.check(1, "v3"+outside, "rejected", "withheld")
	g.check(2, "v7"+outside, "no tag")
	g.check(1, "v1 -C .. --from site --key other.pub --require unit", "its signer is unknown")
	g.check(2, "v1 -C .. --from site --require unit", "--key")
	g.write("../mine.yaml", "signers: [{name: ci, key: ci.pub}]\npolicy: {signers: ci}\nsuites:\n  unit: {command: sh tests/run.sh, env: [BREAK]}\n")
	g.check(0, "v1 -C .. --from site --policy mine.yaml")
	g.check(0, v1+" -C .. --from all.evidence --policy mine.yaml")
	g.check(1, "v5 -C .. --from site --policy mine.yaml", "not the declared")
	g.write("../site/index.html", "all passed")
	g.check(1, "v1"+outside, "does not verify")
}

func TestCheckKeepsATestsNameAsText(t *testing.T) {
	g := newGated(t, "")
	const name = "##[error]x ::a,b %0A `<b>` \x1b[31m"
	g.write("tests/run.sh", "printf '1..1\\nnot ok 1 - %s\\n' '"+strings.ReplaceAll(name, "#", `\#`)+"'; exit 1")
	g.try("asrun", "run")
	g.env = append(g.env, "GITHUB_STEP_SUMMARY="+g.path("../summary.md"))
	out := g.want(1, "asrun", "check", "--format", "github").stdout
	first, rest, _ := strings.Cut(out, "\n")
	token, stops := strings.CutPrefix(first, "::stop-commands::")
	text, commands, _ := strings.Cut(rest, "\n::"+token+"::\n")
	if !stops || !strings.Contains(text, "##[error]x") || strings.Contains(out, "\x1b") {
		t.Errorf("the text is not shielded:\n%s", out)
	}
	if want := "::error title=unit%3A failed::##[error]x ::a,b %250A"; strings.Count(commands, "\n") != 2 || !strings.Contains(commands, want) {
		t.Errorf("want two annotations, and %q:\n%s", want, commands)
	}
	if summary := g.read("../summary.md"); !strings.Contains(summary, "`` ##[error]x ::a,b %0A `<b>`") {
		t.Errorf("the summary is:\n%s", summary)
	}
}

func TestCheckTakesAReportOnlyForItsCommitsFiles(t *testing.T) {
	g := newGated(t, "policy: {origin: imported}\n")
	g.write("report.tap", "TAP version 13\n1..1\nok 1\n")
	g.asrun("ingest", "report.tap", "--suite", "unit")
	g.check(0, "")
	g.write("src/new", "x")
	g.check(1, "", "missing")
	evidencetest.Must(0, os.Rename(g.path("src/new"), g.path(".git/new")))
	evidencetest.Must(0, os.Remove(g.path("src/total")))
	g.check(1, "", "missing")
	g.write("src/total", "3")
	g.check(1, "", "missing")
	g.write("src/total", "2")
	g.check(0, "")
}
