package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/disk"
)

func open(t *testing.T, dir ...string) *Repo {
	t.Helper()
	r, err := Open(filepath.Join(dir...))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func head(t *testing.T, r *Repo) *evidence.Commit {
	t.Helper()
	c, err := r.Head(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOpenSaysWhyThereIsNoCommit(t *testing.T) {
	check := func(dir string, want error) {
		t.Helper()
		if _, err := Open(dir); !errors.Is(err, want) || !errors.Is(err, ErrNoCommit) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	plain := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(plain))
	check(plain, ErrNoRepository)
	g := gittest.New(t)
	check(g.Dir, ErrEmpty)
	g.Write(".gitignore", "scratch/\n")
	g.Write("scratch/project/a", "")
	g.Commit("one")
	check(filepath.Join(g.Dir, "scratch"), ErrIgnored)
	check(filepath.Join(g.Dir, "scratch/project"), ErrIgnored)
	t.Setenv("PATH", plain)
	check(g.Dir, ErrNoGit)
}

func TestHeadInEveryKindOfCheckout(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		g := gittest.New(t, "--object-format="+format)
		g.Write("sub/a", "1")
		first, second := g.Commit("one"), g.Commit("two\n\nbody")
		shallow, worktree := g.Clone("--depth=1"), filepath.Join(t.TempDir(), "w")
		g.Git("worktree", "add", "--detach", worktree)
		for dir, branch := range map[string]string{g.Dir: "main", shallow.Dir: "main", worktree: ""} {
			c := head(t, open(t, dir, "sub"))
			if c.ID != second || !slices.Equal(c.Parents, []string{first}) || c.Subject != "two" || c.Time.IsZero() ||
				c.Branch != branch || c.Dir != "sub" || c.Dirty || c.Remote != "" {
				t.Errorf("%s in %s: got %+v", format, dir, c)
			}
		}
		commits, err := open(t, shallow.Dir).Ancestry(t.Context(), second)
		if err != nil || len(commits) != 1 || !slices.Equal(commits[0].Parents, []string{first}) {
			t.Errorf("%s: the shallow clone's ancestry is %+v, %v", format, commits, err)
		}
	}
}

func TestHeadInAGitHook(t *testing.T) {
	g := gittest.New(t)
	g.Write("sub/a", "1")
	g.Commit("one")
	t.Setenv("GIT_DIR", ".git")
	if c := head(t, open(t, g.Dir, "sub")); c.Dir != "sub" || c.Dirty {
		t.Errorf("got %+v", c)
	}
}

func TestRevParse(t *testing.T) {
	g := gittest.New(t)
	first := g.Commit("one")
	g.Git("tag", "-a", "-m", "tag", "v1")
	g.Git("branch", "other")
	g.Commit("two")
	clone := g.Clone()
	r := open(t, clone.Dir)
	for rev, want := range map[string]string{
		"HEAD~1": first, "v1": first, first[:8]: first, "other": first,
		"": "", "nope": "", "--all": "", "--output=x": "", "HEAD^{tree}": "", "nope\nHEAD": "", "HEAD@{99}": "", "a commit 1": "",
	} {
		if got := r.RevParse(rev); got != want {
			t.Errorf("%q: got %q, want %q", rev, got, want)
		}
	}
	if _, err := r.Ancestry(t.Context(), "--all"); !errors.Is(err, ErrUnknownRev) {
		t.Errorf("an option as an id: got %v", err)
	}
	if (*Repo)(nil).RevParse("HEAD") != "" {
		t.Error("no repository knows a revision")
	}
}

func TestRemoteHoldsNoSecretAndNoPath(t *testing.T) {
	for remote, want := range map[string]string{
		"https://user:secret@host.test/o/r.git?token=secret#secret": "https://host.test/o/r.git",
		"git@host.test:o/r.git":           "ssh://host.test/o/r.git",
		"ssh://me@host.test:22/o/r":       "ssh://host.test:22/o/r",
		"https://user:12/secret@host/o/r": "",
		"user:secret@host.test:o/r":       "",
		"/home/me/r":                      "",
		"../a:b":                          "",
		`C:\r`:                            "",
		"file://host/home/me/r":           "",
		"ext::ssh -i key host":            "",
	} {
		if got := publicAddress(remote); got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
	g := gittest.New(t)
	g.Commit("one")
	g.Git("remote", "add", "fork", "git@host.test:me/r")
	g.Git("remote", "add", "origin", "https://secret@host.test/o/r")
	if got := head(t, open(t, g.Dir)).Remote; got != "https://host.test/o/r" {
		t.Errorf("got %s", got)
	}
}

func TestTree(t *testing.T) {
	g := gittest.New(t)
	g.Write("outside", "secret")
	empty := g.Commit("no project yet")
	g.Write("p/src/a b.js", "old")
	link := func(name, target string) {
		if err := os.Symlink(target, filepath.Join(g.Dir, "p", name)); err != nil {
			t.Skip(err)
		}
	}
	link("src/link", "../src/a b.js")
	sound := g.Commit("one")
	link("up", "../outside")
	link("absolute", "/src/link")
	link("loop", "loop")
	g.Write("p/src/a b.js", "new")
	g.Commit("two")
	treeAt := func(rev string) *Tree {
		tree, err := open(t, g.Dir, "p").Tree(t.Context(), rev)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { tree.Close() })
		return tree
	}
	old := treeAt(sound)
	if err := fstest.TestFS(old, "src/a b.js", "src/link"); err != nil {
		t.Error(err)
	}
	if got, err := fs.ReadFile(old, "src/link"); string(got) != "old" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{"up", "absolute", "loop", "outside", "src/link/x"} {
		if _, err := fs.ReadFile(treeAt("HEAD"), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if files := treeAt(empty).Files(); len(files) > 0 {
		t.Errorf("got %q", files)
	}
}

func TestPullRequestOnGitHub(t *testing.T) {
	g := gittest.New(t)
	merge, a, b := g.Commit("merge"), strings.Repeat("a", 40), strings.Repeat("b", 40)
	g.Git("checkout", "--detach")
	for name, value := range map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://github.com", "GITHUB_REPOSITORY": "o/r",
		"GITHUB_RUN_ID": "5", "GITHUB_RUN_ATTEMPT": "2", "GITHUB_SHA": merge, "GITHUB_REF": "refs/pull/1/merge",
	} {
		t.Setenv(name, value)
	}
	for from, branch := range map[string]string{"o/r": "fix", "fork/r": "fork:fix"} {
		t.Setenv("GITHUB_EVENT_PATH", g.Write(".git/event.json", `{"pull_request": {
			"head": {"sha": "`+a+`", "ref": "fix", "label": "fork:fix", "repo": {"full_name": "`+from+`"}},
			"base": {"sha": "`+b+`", "ref": "main", "repo": {"full_name": "o/r"}}}}`))
		want := evidence.CI{JobURL: "https://github.com/o/r/actions/runs/5/attempts/2", Head: a, Base: b}
		if got := CI(os.Getenv); *got != want {
			t.Errorf("got %+v", got)
		}
		if got := head(t, open(t, g.Dir)).Branch; got != branch {
			t.Errorf("the branch is %q, want %q", got, branch)
		}
	}
	g.Commit("another commit than the job's")
	if got := head(t, open(t, g.Dir)).Branch; got != "" {
		t.Errorf("the branch is %q", got)
	}
}

func TestMergeRequestOnGitLab(t *testing.T) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	env := map[string]string{
		"CI_JOB_URL": "https://gitlab.com/o/r/-/jobs/5", "CI_COMMIT_SHA": a, "CI_MERGE_REQUEST_IID": "1",
		"CI_MERGE_REQUEST_DIFF_BASE_SHA": b, "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "fix",
	}
	getenv := func(name string) string { return env[name] }
	if got := CI(getenv); got != nil {
		t.Errorf("outside CI: got %+v", got)
	}
	env["GITLAB_CI"] = "true"
	if got, want := *currentJob(getenv), (job{CI: evidence.CI{JobURL: env["CI_JOB_URL"], Head: a, Base: b}, commit: a, branch: "fix"}); got != want {
		t.Errorf("got %+v", got)
	}
	env["CI_JOB_URL"], env["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = "javascript:alert(1)", "--all"
	if got := CI(getenv); *got != (evidence.CI{Head: a}) {
		t.Errorf("got %+v", got)
	}
}

func TestARefusedRepositoryIsNotTakenForNone(t *testing.T) {
	g := gittest.New(t)
	g.Write("not a git repository/.git", "gitdir: gone\n")
	dir := filepath.Join(g.Dir, "not a git repository")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(disk.RealPath(dir)))
	if _, err := Open(dir); !errors.Is(err, ErrNoRepository) {
		t.Errorf("a worktree whose repository is gone: %v", err)
	}
	// Git's complaint about this setting quotes it.
	g.Write(".git/config", "[core]\nbare = not a git repository\n")
	if _, err := Open(g.Dir); !errors.Is(err, ErrNoCommit) || errors.Is(err, ErrNoRepository) {
		t.Errorf("a repository with a bad setting: %v", err)
	}
}
