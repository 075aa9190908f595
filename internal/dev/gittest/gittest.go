// Package gittest makes git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Repo is a repository in a test's temporary folder.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository on the branch main. The flags go to git init.
func New(t testing.TB, flags ...string) *Repo {
	t.Helper()
	r := At(t, t.TempDir())
	r.Git(append([]string{"init", "--quiet", "--initial-branch=main"}, flags...)...)
	return r
}

// At returns the repository that is in dir, or is about to be.
func At(t testing.TB, dir string) *Repo { return &Repo{Dir: dir, t: t} }

// Git runs git with none of the user's settings, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write writes a file of the working tree, and returns its path.
func (r *Repo) Write(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// Commit commits the whole working tree, and returns the commit's id.
func (r *Repo) Commit(subject string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", subject)
	return r.Git("rev-parse", "HEAD")
}

// Clone clones the repository into a new folder. The flags go to git clone.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := At(r.t, r.t.TempDir())
	clone.Git(append(append([]string{"clone", "--quiet", "--no-local"}, flags...), r.Dir, ".")...)
	return clone
}
