package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// A forge is a bare repository and a stand-in for its CI service, which runs the
// scripts of the workflow that init wrote, each job in a new workspace.
type forge struct {
	t      *testing.T
	remote string
	secret string
	// pages is the folder that was last deployed.
	pages string
}

// An event starts a pipeline. Its request is set for a pull or merge request.
type event struct {
	commit  string
	request bool
}

// A pipeline is how its jobs ended, by their kind: test, compare or publish.
// Of a matrix it has the worst leg.
type pipeline map[string]ended

func (p pipeline) add(job string, e ended) {
	if p[job].code == 0 {
		p[job] = e
	}
}

func (p pipeline) want(t *testing.T, codes map[string]int) {
	t.Helper()
	for job, code := range codes {
		if got, ran := p[job]; !ran || got.code != code || len(p) != len(codes) {
			t.Fatalf("job %s of %d: ran %v, exit code %d, want %d\n%s%s", job, len(p), ran, got.code, code, got.stdout, got.stderr)
		}
	}
}

// preparesMachine reports whether a command is one that a test must not run.
func preparesMachine(command string) bool {
	return strings.Contains(command, "go install") || strings.Contains(command, "sudo") || strings.Contains(command, "apt-get")
}

// checkout detaches a workspace at a commit, as both services do.
func (f *forge) checkout(w *workspace, commit string, whole bool) {
	w.want(0, "git", "init", "-q")
	w.want(0, "git", "remote", "add", "origin", "file://"+f.remote)
	if whole {
		w.want(0, "git", "fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*", commit)
	} else {
		w.want(0, "git", "fetch", "-q", "--depth=1", "origin", commit)
	}
	w.want(0, "git", "checkout", "-q", "--detach", commit)
}

func readWorkflow[T any](f *forge, commit, name string) (workflow T) {
	text := newWorkspace(f.t).want(0, "git", "-C", f.remote, "show", commit+":"+name).stdout
	if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
		f.t.Fatal(err)
	}
	return workflow
}

const echoFixture = `mode: command
command: [sh, "{file}"]
assertions:
  - {name: greets, expected: {stdout: "hello\n"}}
`

func TestThreeDeploys(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bash")
	for _, service := range []struct {
		name, dir string
		run       func(*forge, event) pipeline
	}{{"github", "a/project", (*forge).github}, {"gitlab", ".", (*forge).gitlab}} {
		t.Run(service.name, func(t *testing.T) {
			t.Parallel()
			f, dev := &forge{t: t, remote: t.TempDir()}, newWorkspace(t)
			dev.want(0, "git", "init", "-q", "--bare", "-b", "main", f.remote)
			dev.want(0, "git", "init", "-q", "-b", "main")
			dev.asrun("init", service.dir, "--bare", "--ci", service.name)
			dev.dir = dev.path(service.dir)
			f.secret = setUpCIKey(dev)
			for _, name := range []string{"one", "two"} {
				dev.write("fixtures/"+name+".yaml", "name: "+name+"\nfile: "+name+".sh\n"+echoFixture)
				dev.write(name+".sh", "echo hello")
			}
			dev.write("notes/works.md", "---\ntitle: It works\ndate: 2027-01-02\n---\n```evidence\nruns: [two]\n```\n```claims\n- {say: It greets., run: two, verdict: passed}\n```\n")
			push := func(code, ref string) event {
				dev.write("two.sh", code)
				dev.want(0, "git", "add", "--all", ":/")
				dev.want(0, "git", "commit", "-q", "--allow-empty", "-m", code)
				dev.want(0, "git", "push", "-q", "--force", f.remote, "HEAD:"+ref)
				return event{strings.TrimSpace(dev.want(0, "git", "rev-parse", "HEAD").stdout), ref != "main"}
			}
			const request = "refs/pull/1/head"
			service.run(f, push("echo hello", request)).want(t, map[string]int{"test": 0, "compare": 0})

			auditor := newWorkspace(t)
			auditor.write("ci.pub", dev.read("ci.pub"))
			service.run(f, push("echo hello", "main")).want(t, map[string]int{"test": 0, "publish": 0})
			auditor.asrun("verify", f.pages, "--key", "ci.pub", "--save", "state")
			// The note's claim is now false, and the runs are logged all the same.
			service.run(f, push("echo broken", "main")).want(t, map[string]int{"test": 1, "publish": 1})
			service.run(f, push("echo hello", "main")).want(t, map[string]int{"test": 0, "publish": 0})
			audit := decodeJSON[struct{ Runs int }](t, auditor.asrun("verify", f.pages, "--key", "ci.pub", "--since", "state", "--strict", "--json"))
			if _, err := os.Stat(filepath.Join(f.pages, ".git")); audit.Runs != 6 || err == nil {
				t.Errorf("the site has %d runs, want 6; looking for .git in it: %v", audit.Runs, err)
			}
			if manifest, err := os.ReadFile(filepath.Join(f.pages, "evidence/manifest.json")); err != nil || strings.Contains(string(manifest), `"gaps"`) {
				t.Errorf("the main line has gaps, or the manifest is unreadable: %v", err)
			}

			compared := service.run(f, push("echo @everyone", request))
			compared.want(t, map[string]int{"test": 1, "compare": 1})
			if text := compared["compare"].stdout; !strings.Contains(text, "1 regressed, 1 unchanged") {
				t.Errorf("the comparison says:\n%s", text)
			}

			// A log that cannot be restored is never replaced by a new one.
			damaged := f.damageSite()
			service.run(f, push("echo hello", "main")).want(t, map[string]int{"test": 0, "publish": 1})
			if now := dev.want(0, "git", "-C", f.remote, "rev-parse", "asrun-site").stdout; now != damaged {
				t.Error("the branch was changed")
			}
		})
	}
}

// setUpCIKey follows docs/ci.md, and returns the secret.
func setUpCIKey(dev *workspace) string {
	key := filepath.Join(dev.t.TempDir(), "ci.key")
	dev.write("ci.pub", dev.asrun("key", "generate", "--out", key))
	dev.asrun("key", "add", "ci.pub", "--name", "ci")
	secret, err := os.ReadFile(key)
	if err != nil {
		dev.t.Fatal(err)
	}
	return string(secret)
}

// damageSite removes the checkpoint from the site's branch, and returns the new commit.
func (f *forge) damageSite() string {
	w := newWorkspace(f.t)
	w.want(0, "git", "clone", "-q", "--branch", "asrun-site", f.remote, ".")
	w.want(0, "git", "rm", "-q", "evidence/log/checkpoint")
	w.want(0, "git", "commit", "-q", "-m", "damage")
	w.want(0, "git", "push", "-q")
	return w.want(0, "git", "rev-parse", "HEAD").stdout
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	actionlint, w := testenv.Program(t, "actionlint"), newWorkspace(t)
	w.want(0, "git", "init", "-q", "-b", "trunk")
	w.asrun("init", "--ci", "github")
	if got := w.try(actionlint, ".github/workflows/asrun.yml"); got.code != 0 {
		t.Error(cmp.Or(got.stdout, got.stderr))
	}
	if !strings.Contains(w.read(".github/workflows/asrun.yml"), `branches: ["trunk"]`) {
		t.Error("the workflow does not name the repository's branch")
	}
}

func TestGitLabsSchemaAcceptsTheWorkflow(t *testing.T) {
	checker, w := testenv.Program(t, "check-jsonschema"), newWorkspace(t)
	w.asrun("init", "--bare", "--ci", "gitlab")
	w.want(0, checker, "--builtin-schema", "vendor.gitlab-ci", "--regex-variant", "nonunicode", ".gitlab-ci.yml")
}

func TestInitAddsOnlyAWorkflowToAProject(t *testing.T) {
	w := newWorkspace(t)
	w.want(2, "asrun", "init", "--ci", "jenkins")
	w.asrun("init", "--bare")
	done := decodeJSON[struct{ Written []string }](t, w.asrun("init", "--ci", "gitlab", "--json"))
	if len(done.Written) != 1 || done.Written[0] != ".gitlab-ci.yml" {
		t.Errorf("it wrote %q", done.Written)
	}
}
