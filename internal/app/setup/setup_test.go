package setup

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/disk/swapdir"
	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

func TestEveryExampleIsAProjectThatTrustsItsKey(t *testing.T) {
	projecttest.Isolate(t)
	for i, example := range Examples() {
		done := evidencetest.Must(Init(t.Context(), filepath.Join(t.TempDir(), `a: "name"`), InitOptions{Example: example}, project.Host{}))
		p := evidencetest.Must(project.Open(done.Dir, project.Host{}))
		if signers := evidencetest.Must(keys.Signers(p)); len(signers) != 1 || signers[0].Key.ID() != done.KeyID || done.NewKey != (i == 0) {
			t.Errorf("%s gave %+v, with the signers %+v", example, done, signers)
		}
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	p := projecttest.New(t, "# mine")
	p.Git.Write(".gitignore", "public")
	before := evidencetest.Must(os.ReadFile(p.Path(config.File)))
	done := evidencetest.Must(Init(t.Context(), p.Dir, InitOptions{Bare: true}, p.Host))
	if done.NewKey || !slices.Equal(done.Written, []string{".gitignore"}) || !bytes.Equal(before, evidencetest.Must(os.ReadFile(p.Path(config.File)))) {
		t.Errorf("got %+v", done)
	}
	if got := string(evidencetest.Must(os.ReadFile(p.Path(".gitignore")))); got != "public\n/.asrun/\n.*.asrun-tmp-*\n.*.asrun-stage/\n" {
		t.Errorf(".gitignore is %q", got)
	}
}

func TestInitLeavesTheIgnoreRulesOfRelease1Alone(t *testing.T) {
	p := projecttest.New(t)
	p.Git.Write(".gitignore", "/.asrun/\n/public/\n")
	if done := evidencetest.Must(Init(t.Context(), p.Dir, InitOptions{Bare: true}, p.Host)); len(done.Written) > 0 {
		t.Errorf("it wrote %q, so the next run would be dirty", done.Written)
	}
}

func TestGitIgnoresWhatAKillLeaves(t *testing.T) {
	p := projecttest.New(t)
	evidencetest.Must(Init(t.Context(), p.Dir, InitOptions{Bare: true}, p.Host))
	p.Git.Commit("Set up")
	p.Git.Write("notes/.keep", "")
	left, file, err := tempfile.NewBeside(p.Path("notes/a.md"), 0o644)
	evidencetest.Must(0, errors.Join(err, file.Close()))
	defer left.Close()
	p.Git.Write(filepath.Join(swapdir.StageBeside("docs/site"), "index.html"), "half a site")
	p.Git.Write(".env.asrun-ci", "the user's own")
	if got := strings.Fields(p.Git.Git("ls-files", "--others", "--exclude-standard")); !slices.Equal(got, []string{".env.asrun-ci", "notes/.keep"}) {
		t.Errorf("git would add %q", got)
	}
}

func TestInitClearsTheCopyOfAKeyThatAKillLeft(t *testing.T) {
	p := projecttest.New(t)
	left := filepath.Join(filepath.Dir(p.Key.Ref), ".asrun.key.asrun-tmp-KILLED22")
	evidencetest.Must(0, os.Link(p.Key.Ref, left))
	done := evidencetest.Must(Init(t.Context(), p.Dir, InitOptions{Bare: true}, p.Host))
	if disk.Exists(left) || done.KeyID != p.Key.Signer.Public().ID() {
		t.Errorf("the copy is there: %t, and the key is %s", disk.Exists(left), done.KeyID)
	}
}

func TestBadOptionsMakeNoFileAndNoKey(t *testing.T) {
	projecttest.Isolate(t)
	for opts, want := range map[InitOptions]string{
		{Example: "common"}:         "unknown example",
		{Example: "sh", Bare: true}: "--bare writes no example",
		{Bare: true, CI: "jenkins"}: "there is no workflow",
	} {
		dir := t.TempDir()
		_, err := Init(t.Context(), dir, opts, project.Host{})
		projecttest.WantError(t, err, want)
		if _, err := os.Stat(evidencetest.Must(config.DefaultKey())); err == nil || len(evidencetest.Must(os.ReadDir(dir))) > 0 {
			t.Errorf("%+v left a file or a key", opts)
		}
	}
}

func TestAWorkflowGoesToTheTopOfTheRepository(t *testing.T) {
	p := projecttest.New(t)
	p.Git.Write("apps/shop/asrun.yaml", "{}")
	done := evidencetest.Must(Init(t.Context(), p.Path("apps/shop"), InitOptions{CI: "github"}, p.Host))
	workflow := string(evidencetest.Must(os.ReadFile(p.Path(".github/workflows/asrun.yml"))))
	if done.Example != "" || !strings.Contains(workflow, `"apps/shop"`) || strings.Contains(workflow, "{{version}}") {
		t.Errorf("got %+v and the workflow:\n%s", done, workflow)
	}
}
