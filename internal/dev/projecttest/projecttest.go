// Package projecttest makes real projects for tests, each with a key and a git
// repository, and keeps the tests away from the user's own keys and settings.
package projecttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/disk"
)

// Isolate gives the test an empty home folder, and unsets the key's variables.
// The test cannot run in parallel afterwards.
func Isolate(t testing.TB) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{config.KeyVariable, config.PasswordVariable} {
		t.Setenv(name, "") // restores the value when the test ends
		evidencetest.Must(0, os.Unsetenv(name))
	}
}

// A Project is an open project in a temporary folder, with one commit.
type Project struct {
	*project.Project
	Git *gittest.Repo
	// Key is listed under `signers:` as "ci", and PublicKey is the path of its public half.
	Key       keys.Key
	PublicKey string

	t        testing.TB
	mu       sync.Mutex
	warnings []string
}

// New makes a project whose asrun.yaml ends with the given lines. It calls
// [Isolate], and makes the key the user's default one. The project opens that key
// at once, so it keeps working after the test has made another project.
func New(t testing.TB, settings ...string) *Project {
	t.Helper()
	Isolate(t)
	p := &Project{t: t, Git: gittest.New(t), Key: evidencetest.Must(keys.Generate(project.Host{}, "", false))}
	p.Git.Dir = disk.RealPath(p.Git.Dir)
	p.PublicKey = p.Git.Write("asrun.pub", p.Key.Signer.Public().PEM())
	p.Git.Write(config.File, "signers:\n  - {name: ci, key: asrun.pub}\n"+strings.Join(settings, "\n")+"\n")
	p.Git.Write(".gitignore", "/.asrun/\n")
	p.Git.Commit("Start")
	p.Reopen()
	evidencetest.Must(keys.Keeper(t.Context(), p.Project))
	return p
}

// Reopen opens the project again, as a new command would.
func (p *Project) Reopen() {
	opened := evidencetest.Must(project.Open(p.Git.Dir, project.Host{Warn: func(text string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.warnings = append(p.warnings, text)
	}}))
	p.t.Cleanup(func() { opened.Close() })
	p.Project = opened
}

// Warned reports whether the project has given a warning that contains text.
func (p *Project) Warned(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.warnings, func(warning string) bool { return strings.Contains(warning, text) })
}

// Add records a run of a suite on the commit that is checked out. Its one
// assertion, "adds up", passes or fails.
func (p *Project) Add(suite string, passes bool) evidence.Summary {
	return p.AddRun(evidence.Run{Series: evidence.Series{Suite: suite}}, passes)
}

// AddRun is [Project.Add] for a run with more in its header.
func (p *Project) AddRun(header evidence.Run, passes bool) evidence.Summary {
	ctx, actual := p.t.Context(), evidence.Value("2")
	if !passes {
		actual = "3"
	}
	header.Commit = evidencetest.Must(p.Head(ctx))
	draft := evidencetest.Draft(header, evidencetest.Judged("adds up", "2", actual))
	keeper := evidencetest.Must(keys.Keeper(ctx, p.Project))
	record := evidencetest.Must(keeper.Sign(evidencetest.Must(draft.Seal(p.Now()))))
	return evidencetest.Must(keys.Append(ctx, p.Project, keeper, evidencetest.Records(record)))[0].Summary
}

// Runs returns the ledger's runs, the newest first.
func (p *Project) Runs() []evidence.Summary {
	view := evidencetest.Must(p.View(p.t.Context()))
	defer view.Close()
	return evidencetest.Must(view.Find(evidence.Query{Proofs: true}))
}

// Has reports whether the project's folder has a file or folder of this name.
func (p *Project) Has(name string) bool {
	_, err := os.Stat(filepath.Join(p.Dir, name))
	return err == nil
}

// WantError fails the test unless err has text in its message.
func WantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
