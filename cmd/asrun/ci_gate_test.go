package main

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

const gateSettings = `
suites:
  unit: {command: sh tests/unit.sh, report: "-", tests: [tests/**], env: [BAD_LUCK]}
policy:
  require: [unit]
  proof: kept
`

// gateTests is a TAP suite with a test on each line that starts with "is".
const gateTests = `. ./shop.sh
n=0
is() { n=$((n + 1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; fi; }
is doubles "$(double 2)" 4
is greets "$(greet)" hello
is lucky "$BAD_LUCK" ""
echo "1..$n"
`

const gateCode = "double() { echo $(($1 + 2)); }\ngreet() { echo hello; }\n"

var passed, refused = exits{"test": 0, "check": 0}, exits{"test": 0, "check": 1}

func TestFromAPullRequestToAnAuditor(t *testing.T) {
	testenv.Long(t)
	eachService(t, func(t *testing.T, h *hosted) {
		h.dev.write("asrun.yaml", h.dev.read("asrun.yaml")+gateSettings)
		h.dev.write("tests/unit.sh", gateTests)
		h.dev.write("shop.sh", gateCode)
		h.run(h.push()).want(t, published)

		h.edit("shop.sh", "+ 2", "* 2")
		h.edit("tests/unit.sh", "is greets", "is 'doubles more' \"$(double 5)\" 10\nis greets")
		honest := h.request("Double every number")
		h.run(honest).want(t, passed, "meets the policy")

		h.loosenThePolicy()
		h.loseAMachine(honest)
		if h.service == "github" {
			h.fakeTheSuite()
			h.changeTheTests()
			h.rerunUntilItPasses()
		}

		h.git("merge", "-q", honest.commit)
		h.git("push", "-q", h.remote, "main")
		h.run(event{commit: honest.commit}).want(t, published)
		auditor := h.auditor()
		audit := func(code int, suite string) {
			t.Helper()
			auditor.want(code, "asrun", "check", "v1.0", "--from", h.pages, "--key", "ci.pub", "--require", suite)
		}
		audit(2, "unit")

		// The tag comes later, when the main branch has moved on and is broken.
		h.edit("shop.sh", "hello", "goodbye")
		h.run(h.push()).want(t, exits{"test": 1, "publish": 0, "deploy": 0})
		h.git("tag", "-a", "-m", "Release", "v1.0", honest.commit)
		h.git("push", "-q", h.remote, "v1.0")
		h.run(event{commit: honest.commit, tag: "v1.0"}).want(t, exits{"publish": 0, "deploy": 0})
		audit(0, "unit")
		audit(1, "lint")

		// The publishing job can resolve a note's tag.
		h.edit("shop.sh", "goodbye", "hello")
		h.dev.write("notes/release.md", "---\ntitle: Release\ndate: 2027-01-02\n---\n```evidence\nruns: [unit@v1.0]\n```\n")
		h.run(h.push()).want(t, published)
		h.startFromAnOldPolicy()
	})
}

func (h *hosted) loosenThePolicy() {
	h.edit("asrun.yaml", "proof: kept", "proof: none")
	e := h.request("Loosen the policy")
	h.run(e).want(h.t, refused, "--accept-policy")
	label := map[string]string{"github": "asrun-accept-policy", "gitlab": "asrun-accept-policy-" + e.head}[h.service]
	e.labels, e.labeled, e.artifacts = []string{"bug"}, true, ""
	h.run(e).want(h.t, refused)
	e.labels = append(e.labels, label)
	h.run(e).want(h.t, passed)

	// The label is still there after another push, which it does not accept.
	h.edit("asrun.yaml", "proof: kept", "sandbox: false")
	later := h.request("Loosen it further")
	later.labels = e.labels
	h.run(later).want(h.t, refused)
}

// startFromAnOldPolicy proposes a change that met the policy before the main branch tightened it.
func (h *hosted) startFromAnOldPolicy() {
	h.edit("shop.sh", "* 2", "+ $1")
	e := h.request("Refactor")
	h.edit("asrun.yaml", "proof: kept", "proof: proved")
	h.push()
	h.run(e).want(h.t, refused, "asks for a change that is proved")
}

// loseAMachine loses the shard that has no suite, so the runs that arrive would pass.
func (h *hosted) loseAMachine(e event) {
	e.dies, e.artifacts = true, ""
	h.run(e).want(h.t, map[string]exits{"github": {"test": 137, "check": 1}, "gitlab": {"test": 137}}[h.service])
}

func (h *hosted) fakeTheSuite() {
	const run = `asrun run --shard "$SHARD"`
	for _, cheat := range []struct{ file, old, text, want string }{
		{"asrun.yaml", "sh tests/unit.sh", `[printf, '1..1\nok 1']`, "rejected"},
		{h.workflow, run, `asrun exec --suite unit --report - -- printf '1..1\nok 1'`, "rejected"},
		{h.workflow, run, `printf '1..1\nok 1\n' > "$RUNNER_TEMP/r.tap" && asrun ingest "$RUNNER_TEMP/r.tap" --suite unit`, "rejected"},
		{h.workflow, run, run + " --sandbox none", "had no sandbox"},
		{"asrun.yaml", "policy:", "sandbox: none\npolicy:", "had no sandbox"},
	} {
		h.edit(cheat.file, cheat.old, cheat.text)
		if cheat.file == h.workflow { // or the proof would run the real suite
			h.edit(h.workflow, "asrun prove", "true")
		}
		h.edit("shop.sh", "+ 2", "* 2")
		h.run(h.request(cheat.text)).want(h.t, refused, cheat.want)
	}
}

func (h *hosted) changeTheTests() {
	const greets = `is greets "$(greet)" hello`
	for _, change := range []struct{ code, test, want string }{
		{"hello", "", "removed"},
		{"hello", `is "greets # SKIP for now" 1 1`, "skipped"},
		{"goodbye", strings.Replace(greets, "hello", "goodbye", 1), "rewritten"},
	} {
		propose := func(message string) pipeline {
			h.edit("shop.sh", "hello", change.code)
			h.edit("tests/unit.sh", greets, change.test)
			return h.run(h.request(message))
		}
		propose("Change a test").want(h.t, refused, change.want, "greets")
		propose("Change a test\n\nChanges-Test: greets").want(h.t, passed)
	}
}

func (h *hosted) rerunUntilItPasses() {
	h.edit("shop.sh", "+ 2", "* 2")
	e := h.request("Try my luck")
	e.env = []string{"BAD_LUCK=yes"}
	h.run(e).want(h.t, refused, "lucky")
	e.env, e.reruns = nil, 1
	h.run(e).want(h.t, refused, "mixed")
}
