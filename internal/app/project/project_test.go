package project_test

import (
	"os"
	"slices"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
)

func TestOpenLooksUpwardAndNeverInASite(t *testing.T) {
	p := projecttest.New(t)
	p.Git.Write("download/"+evidence.ManifestPath, "{}")
	p.Git.Write("download/asrun.yaml", "sandbox: none")
	p.Git.Write("download/runs/asrun.yaml", "sandbox: none")
	p.Git.Write("inner/asrun.yaml", "{}")
	for dir, want := range map[string]string{"src/deep": ".", "download": ".", "download/runs": ".", "inner/src": "inner"} {
		if got := evidencetest.Must(project.Open(p.Path(dir), project.Host{})).Dir; got != p.Path(want) {
			t.Errorf("from %s the project is %s, want %s", dir, got, p.Path(want))
		}
	}
}

func TestOpenIfAnyExcusesOnlyAMissingProject(t *testing.T) {
	repo := gittest.At(t, t.TempDir())
	if p, err := project.OpenIfAny(repo.Dir, project.Host{}); p != nil || err != nil {
		t.Errorf("outside a project it gave %v, %v", p, err)
	}
	repo.Write("asrun.yaml", "signer: []")
	_, err := project.OpenIfAny(repo.Dir, project.Host{})
	projecttest.WantError(t, err, "unknown key")
}

func TestWhatIsOwn(t *testing.T) {
	p := projecttest.New(t)
	t.Setenv(config.KeyVariable, p.Git.Write("ci.key", "secret"))
	p.Git.Write("public/"+evidence.ManifestBundlePath, "{}") // even a damaged site counts
	evidencetest.Must(0, os.Symlink(p.Path(".git"), p.Path("link")))
	for name, want := range map[string]project.Own{
		p.Key.Ref: project.OwnSecrets, "ci.key": project.OwnSecrets, ".asrun/ledger.db": project.OwnSecrets,
		".git/config": project.OwnSecrets, "link/config": project.OwnSecrets,
		"public/index.html": project.OwnSites, "notes/a.md": project.OwnNotes,
		"asrun.pub": 0, "notes.txt": 0, "publication/a": 0, "src/notes/a.md": 0,
	} {
		for _, kind := range []project.Own{project.OwnSecrets, project.OwnSites, project.OwnNotes} {
			if got := p.IsOwn(p.Path(name), kind); got != (kind == want) {
				t.Errorf("IsOwn(%s, %d) = %t", name, kind, got)
			}
		}
	}
	files := []string{"ci.key", "notes.txt", "notes/a.md", "public/index.html"}
	if got := p.Without(files, project.OwnAll); !slices.Equal(got, []string{"notes.txt"}) {
		t.Errorf("the project's own code is %q", got)
	}
}

func TestAFolderIsOwnOnlyWhileItHoldsASite(t *testing.T) {
	p := projecttest.New(t)
	evidencetest.Must(p.Writable(t.Context()))
	if p.IsOwn(p.Git.Write("public/index.html", "the app"), project.OwnAll) {
		t.Error("the app's public folder was taken for a site")
	}
	manifest := p.Git.Write("out/"+evidence.ManifestPath, "{}")
	evidencetest.Must(0, p.AddSitePlace(p.Path("out")))
	if !p.IsOwn(p.Path("out/index.html"), project.OwnSites) {
		t.Error("a folder that was published to is not asrun's own")
	}
	evidencetest.Must(0, os.Remove(manifest))
	if p.IsOwn(p.Path("out/index.html"), project.OwnSites) {
		t.Error("a folder is still asrun's own after its site has gone")
	}
}

func TestOnlyCodeMakesTheTreeDirty(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		dirty   bool
	}{
		"notes/a.md":                      {"text", false},
		"public/" + evidence.ManifestPath: {"{}", false},
		"junit.xml":                       {`<testsuite name="s"><testcase name="a"/></testsuite>`, false},
		"pom.xml":                         {"<project/>", true},
		"public/app.js":                   {"code", true},
	} {
		p := projecttest.New(t)
		p.Git.Write(name, c.content)
		if got := evidencetest.Must(p.Head(t.Context())).Dirty; got != c.dirty {
			t.Errorf("with %s, dirty is %t", name, got)
		}
	}
}

func TestListedFilesWithoutGitSkipsDependencies(t *testing.T) {
	p := projecttest.New(t)
	evidencetest.Must(0, os.RemoveAll(p.Path(".git")))
	for _, name := range []string{"src/a.js", "node_modules/b.js", "env/pyvenv.cfg", "old/" + evidence.ManifestPath} {
		p.Git.Write(name, "")
	}
	p.Reopen()
	if got := evidencetest.Must(p.ListedFiles(t.Context())); !slices.Equal(got, []string{".gitignore", "asrun.pub", "asrun.yaml", "src/a.js"}) {
		t.Errorf("the files are %q", got)
	}
}

func TestReadingMakesNoLedger(t *testing.T) {
	p := projecttest.New(t)
	if len(p.Runs()) > 0 || p.Has(project.StateDir) {
		t.Error("reading made a ledger")
	}
}
