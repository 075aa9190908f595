package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// A hosted project is a developer's clone of a forge's repository.
type hosted struct {
	*forge
	dev *workspace
	// workflow is the file's name from the project's folder.
	workflow string
}

// eachService gives a test a project that is set up as docs/ci.md says, and has no commit yet.
func eachService(t *testing.T, test func(*testing.T, *hosted)) {
	t.Parallel()
	for _, service := range ciServices {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			h := newHosted(t, service)
			h.initWorkflow()
			h.addKey()
			test(t, h)
		})
	}
}

var ciServices = []string{"github", "gitlab"}

// newHosted returns an empty repository. On GitHub its project is in a folder.
func newHosted(t *testing.T, service string) *hosted {
	for _, program := range []string{"bash", "curl", "sha256sum"} {
		testenv.Program(t, program)
	}
	h := &hosted{forge: &forge{t: t, service: service, remote: t.TempDir()}, dev: newWorkspace(t)}
	h.git("init", "-q", "--bare", "-b", "main", h.remote)
	h.git("init", "-q", "-b", "main")
	if service == "github" {
		h.dev.want(0, "mkdir", "-p", "a/project")
		h.dev.dir = h.dev.path("a/project")
	}
	return h
}

// initWorkflow writes the workflow and fills it in. Its install script fails if it could sign.
func (h *hosted) initWorkflow(flags ...string) {
	h.workflow = decodeJSON[struct{ Workflow string }](h.t, h.dev.asrun(append([]string{"init", "--bare", "--ci", h.service, "--json"}, flags...)...)).Workflow
	source, pin := archiveOfAsrun(h.t)
	h.edit(h.workflow, `ASRUN_SOURCE: ""`, "ASRUN_SOURCE: "+source)
	h.edit(h.workflow, `ASRUN_PIN: ""`, `ASRUN_PIN: "`+pin+`"`)
	h.edit(h.workflow, "true # your commands go here", `sh -c 'case $(env) in *"PRIVATE KEY"*|*ID_TOKEN=e*|*ID_TOKEN_REQUEST_URL=h*) echo an install script can sign; exit 9; esac'`)
}

func (h *hosted) addKey() {
	key := filepath.Join(h.t.TempDir(), "ci.key")
	h.dev.write("ci.pub", h.dev.asrun("key", "generate", "--out", key))
	h.dev.asrun("key", "add", "ci.pub", "--name", "ci")
	h.secret = h.dev.want(0, "cat", key).stdout
}

// archiveOfAsrun is laid out as those of `make dist`, and starts the binary under test.
func archiveOfAsrun(t *testing.T) (address, checksum string) {
	w := newWorkspace(t)
	w.program("asrun_test/asrun", `exec '`+testenv.Program(t, "asrun")+`' "$@"`)
	w.want(0, "tar", "-czf", "asrun.tar.gz", "asrun_test")
	return "file://" + w.path("asrun.tar.gz"), w.want(0, "sha256sum", "asrun.tar.gz").stdout[:64]
}

func (h *hosted) git(args ...string) string {
	h.t.Helper()
	return h.dev.git(args...)
}

func (h *hosted) edit(name, old, text string) {
	h.t.Helper()
	before := h.dev.read(name)
	if !strings.Contains(before, old) {
		h.t.Fatalf("%s lacks %q:\n%s", name, old, before)
	}
	h.dev.write(name, strings.Replace(before, old, text, 1))
}

func (h *hosted) commit(message, ref string) string {
	h.git("add", "--all", ":/")
	h.git("commit", "-q", "--allow-empty", "-m", message)
	h.git("push", "-q", "--force", h.remote, "HEAD:"+ref)
	return h.git("rev-parse", "HEAD")
}

// push commits to the main branch.
func (h *hosted) push() event {
	return event{commit: h.commit("Work", "main"), artifacts: h.t.TempDir()}
}

// request proposes the working tree's changes, and goes back to the main branch.
func (h *hosted) request(message string) event {
	h.git("checkout", "-q", "--detach")
	e := event{base: h.git("rev-parse", "main"), head: h.commit(message, "refs/pull/1/head"), artifacts: h.t.TempDir()}
	e.commit = h.git("commit-tree", "-p", e.base, "-p", e.head, "-m", "Merge", e.head+"^{tree}")
	h.git("push", "-q", "--force", h.remote, e.commit+":refs/pull/1/merge")
	h.git("checkout", "-q", "main")
	return e
}

func (h *hosted) auditor() *workspace {
	w := newWorkspace(h.t)
	w.write("ci.pub", h.dev.read("ci.pub"))
	return w
}

var published = exits{"test": 0, "publish": 0, "deploy": 0}

const echoFixture = `mode: command
command: [sh, "{file}"]
assertions:
  - {name: greets, expected: {stdout: "hello\n"}}
`

func (h *hosted) addFixtures() {
	for _, name := range []string{"one", "two"} {
		h.dev.write("fixtures/"+name+".yaml", "name: "+name+"\nfile: "+name+".sh\n"+echoFixture)
		h.dev.write(name+".sh", "echo hello")
	}
}

func TestWorkflowsKeepOneLog(t *testing.T) {
	eachService(t, func(t *testing.T, h *hosted) {
		h.addFixtures()
		h.dev.write("notes/works.md", "---\ntitle: It works\ndate: 2027-01-02\n---\n```evidence\nruns: [two]\n```\n```claims\n- {say: It greets., run: two, verdict: passed}\n```\n")
		first, auditor := h.push(), h.auditor()
		audit := func(runs int) {
			t.Helper()
			got := decodeJSON[struct{ Runs int }](t, auditor.asrun("verify", h.pages, "--key", "ci.pub", "--since", "state", "--save", "state", "--strict", "--json"))
			if _, err := os.Stat(filepath.Join(h.pages, ".git")); got.Runs != runs || err == nil {
				t.Fatalf("the site has %d runs, want %d; looking for .git in it: %v", got.Runs, runs, err)
			}
		}
		h.run(first).want(t, published)
		auditor.asrun("verify", h.pages, "--key", "ci.pub", "--save", "state")

		// The note's claim is now false, and the runs are logged and deployed all the same.
		h.dev.write("two.sh", "echo broken")
		h.run(h.push()).want(t, exits{"test": 1, "publish": 1, "deploy": 0})
		audit(4)

		// A pipeline that is late, or is run again, adds its runs and publishes the newest notes.
		h.dev.write("two.sh", "echo hello")
		late := h.push()
		h.edit("notes/works.md", "It works", "It still works")
		h.push()
		h.run(late).want(t, published)
		first.reruns++
		h.run(first).want(t, published)
		audit(8)
		auditor.want(0, "grep", "-q", "It still works", filepath.Join(h.pages, "index.html"))
		auditor.want(1, "grep", "-q", `"gaps"`, filepath.Join(h.pages, "evidence/manifest.json"))

		// A log that cannot be restored is neither replaced by a new one nor deployed.
		damaged, pages := h.damageSite(), h.pages
		if got := h.run(h.push()); got["publish"].code != 1 || h.pages != pages || h.git("-C", h.remote, "rev-parse", "asrun-site") != damaged {
			t.Errorf("the branch or the site was changed: %+v", got)
		}
	})
}

// damageSite removes the checkpoint from the site's branch, and returns the new commit.
func (f *forge) damageSite() string {
	w := newWorkspace(f.t)
	w.want(0, "git", "clone", "-q", "--branch", "asrun-site", f.remote, ".")
	w.want(0, "git", "rm", "-q", "evidence/log/checkpoint")
	w.want(0, "git", "commit", "-q", "-m", "damage")
	w.want(0, "git", "push", "-q")
	return strings.TrimSpace(w.want(0, "git", "rev-parse", "HEAD").stdout)
}

func TestWorkflowsOfANewPrivateProject(t *testing.T) {
	testenv.Long(t)
	eachService(t, func(t *testing.T, h *hosted) {
		h.private = true
		h.run(h.push()).want(t, exits{"test": 2, "publish": 0}, "suite", "Not deployed")
		h.git("-C", h.remote, "branch", "-D", "asrun-site")

		// The first tests come with a request, when there is no site and no policy.
		h.addFixtures()
		first := h.request("Add tests")
		h.run(first).want(t, exits{"test": 0, "check": 0}, "Nothing is published yet")
		h.git("merge", "-q", first.commit)
		h.edit(h.workflow, `ASRUN_DEPLOY_PRIVATE: "no"`, `ASRUN_DEPLOY_PRIVATE: "yes"`)
		h.run(h.push()).want(t, published)
	})
}

func TestWorkflowsInstallOnlyWhatIsPinned(t *testing.T) {
	testenv.Long(t)
	eachService(t, func(t *testing.T, h *hosted) {
		testenv.Program(t, "go")
		source := newWorkspace(t)
		source.write("go.mod", "module example.com/asrun\n\ngo 1.26\n")
		source.want(0, "git", "init", "-q", "-b", "main")
		var commits []string
		for _, text := range []string{"the pinned commit", "a later commit"} {
			source.write("cmd/asrun/main.go", "package main\n\nfunc main() { panic(\""+text+"\") }\n")
			source.want(0, "git", "add", ".")
			source.want(0, "git", "commit", "-q", "-m", text)
			commits = append(commits, strings.TrimSpace(source.want(0, "git", "rev-parse", "HEAD").stdout))
		}
		host := &workspace{t: t, dir: source.dir, env: os.Environ()}
		cache := "GOCACHE=" + strings.TrimSpace(host.want(0, "go", "env", "GOCACHE").stdout)
		archive, _ := archiveOfAsrun(t)
		for _, c := range []struct{ source, pin, want string }{
			{"", "", "set ASRUN_SOURCE and ASRUN_PIN"},
			{source.dir, "main", "never a tag or a branch"},
			{archive, evidence.DigestFiles(nil), "FAILED"},
			{source.dir, commits[0], "panic: the pinned commit"},
		} {
			h.dev.want(0, "sed", "-i.old", `s|ASRUN_SOURCE: .*|ASRUN_SOURCE: "`+c.source+`"|; s|ASRUN_PIN: .*|ASRUN_PIN: "`+c.pin+`"|`, h.workflow)
			e := h.push()
			e.env = []string{cache}
			got := h.run(e)
			for _, job := range []ended{got["test"], got["publish"]} {
				if job.code == 0 || !strings.Contains(job.stdout+job.stderr, c.want) {
					t.Errorf("%q at %q gave %+v, want %q", c.source, c.pin, job, c.want)
				}
			}
		}
	})
}

// The stand-in runs one job at a time and cancels none, so these are read from the file.
func TestGitHubCancelsNoPublishAndSkipsNoCheck(t *testing.T) {
	w := newWorkspace(t)
	w.asrun("init", "--bare", "--ci", "github")
	var workflow struct {
		Concurrency any
		Jobs        map[string]githubJob
	}
	if err := yaml.Unmarshal([]byte(w.read(".github/workflows/asrun.yml")), &workflow); err != nil {
		t.Fatal(err)
	}
	for name, job := range workflow.Jobs {
		if waits := workflow.Concurrency != nil || job.Concurrency.Group != ""; waits != (name == "deploy") {
			t.Errorf("%s is in a concurrency group: %v", name, waits)
		}
	}
	if check := workflow.Jobs["check"]; !strings.Contains(check.If, "always()") || !strings.HasPrefix(check.Name, "${{ github.event_name == 'pull_request' &&") {
		t.Errorf("the check can be skipped under its required name: %q if %q", check.Name, check.If)
	}
}

// eachForm gives a test each workflow that init can write for a service.
func eachForm(t *testing.T, service string, test func(*workspace)) {
	for _, form := range []string{"key", "keyless", "handover"} {
		t.Run(form, func(t *testing.T) {
			w := newWorkspace(t)
			w.want(0, "git", "init", "-q", "-b", "it's")
			if form == "handover" {
				w.fetchedAKeyedSite()
			}
			w.asrun("init", "--bare", "--ci", service, "--keyless="+strconv.FormatBool(form != "key"))
			test(w)
		})
	}
}

// fetchedAKeyedSite makes origin/asrun-site a site that a key signed.
func (w *workspace) fetchedAKeyedSite() {
	site := newWorkspace(w.t)
	site.asrun("init", "--bare")
	site.write("r.tap", "1..1\nok 1\n")
	site.asrun("ingest", "r.tap")
	site.want(0, "git", "init", "-q", "--bare", "remote")
	site.asrun("publish", "--push", site.path("remote")+"#asrun-site")
	w.want(0, "git", "fetch", "-q", site.path("remote"), "asrun-site:refs/remotes/origin/asrun-site")
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	actionlint := testenv.Program(t, "actionlint")
	eachForm(t, "github", func(w *workspace) { w.want(0, actionlint) })
}

func TestGitLabsSchemaAcceptsTheWorkflow(t *testing.T) {
	checker := testenv.Program(t, "check-jsonschema")
	eachForm(t, "gitlab", func(w *workspace) {
		w.want(0, checker, "--builtin-schema", "vendor.gitlab-ci", "--regex-variant", "nonunicode", ".gitlab-ci.yml")
	})
}

func TestInitAddsOnlyAWorkflowToAProject(t *testing.T) {
	w := newWorkspace(t)
	w.want(2, "asrun", "init", "--ci", "jenkins")
	w.asrun("init", "--bare")
	done := decodeJSON[struct{ Written []string }](t, w.asrun("init", "--ci", "gitlab", "--json"))
	if len(done.Written) != 1 || done.Written[0] != ".gitlab-ci.yml" {
		t.Errorf("it wrote %q", done.Written)
	}
	for _, want := range []string{"A private repository's Pages site can be public", "move it aside", "only declared suites"} {
		if got := w.asrun("init", "--ci", "github"); !strings.Contains(got, want) {
			t.Errorf("it does not say %q:\n%s", want, got)
		}
	}
}
