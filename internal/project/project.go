// Package project is a folder with an asrun.yaml, and the use cases that join
// asrun's other packages: record, publish, verify, import, replay and the rest.
// It prints nothing and knows no flags.
package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/git"
	"github.com/asrun-dev/asrun/ledger"
)

// The fixed names in a project's folder.
const (
	ConfigFile  = "asrun.yaml"
	StateDir    = ".asrun"
	NotesDir    = "notes"
	FixturesDir = "fixtures"
	SiteDir     = "public"
)

// A Host is how use cases reach the person who runs them. Any field may be nil.
type Host struct {
	// Warn takes text that may hold control characters.
	Warn func(text string)
	// Password asks for the password of a key. It is nil without a terminal.
	Password func(prompt string) ([]byte, error)
	// Progress is told how much of a long task is done.
	Progress func(task string, done, total int64)
}

func (h Host) warnf(format string, args ...any) {
	if h.Warn != nil {
		h.Warn(fmt.Sprintf(format, args...))
	}
}

func (h Host) progress(task string, done, total int64) {
	if h.Progress != nil {
		h.Progress(task, done, total)
	}
}

// A Project opens its ledger, key and repository when they are first needed.
// It is safe for concurrent use, and must be closed.
type Project struct {
	// Dir is absolute.
	Dir    string
	Config Config
	Host
	Now func() time.Time

	repo     func() (*git.Repo, error)
	redactor *ingest.Redactor

	mu     sync.Mutex
	ledger *ledger.Ledger

	keeperMu sync.Mutex
	keeper   *ledger.Keeper
}

// ErrNoProject reports that no folder from the given one upward has an asrun.yaml.
var ErrNoProject = errors.New("no " + ConfigFile)

// Open finds the project that dir lies in.
func Open(dir string, host Host) (*Project, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		data, err := os.ReadFile(filepath.Join(dir, ConfigFile))
		if err == nil && !inSite(dir) {
			return load(dir, data, host)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%w in %s or above it: run `asrun init`, or name the project with -C DIR", ErrNoProject, start)
		}
	}
}

// inSite reports whether dir is part of a published site. Trust and sandbox
// settings never come from one, so an asrun.yaml there makes no project.
func inSite(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, evidence.ManifestBundlePath)); err == nil {
		return true
	}
	return dir != filepath.Dir(dir) && inSite(filepath.Dir(dir))
}

func load(dir string, config []byte, host Host) (p *Project, err error) {
	p = &Project{Dir: dir, Host: host, Now: time.Now}
	if p.Config, err = parseConfig(config); err != nil {
		return nil, err
	}
	if p.redactor, err = ingest.NewRedactor(slices.Concat(os.Environ(), p.Config.Exec.Env.given(), p.Config.Explore.Env.given()), p.Config.Redact.texts()); err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	p.repo = sync.OnceValues(func() (*git.Repo, error) { return git.Open(dir) })
	return p, nil
}

// Close closes the ledger, if it was opened. A nil Project is fine.
func (p *Project) Close() error {
	if p == nil || p.ledger == nil {
		return nil
	}
	return p.ledger.Close()
}

// Path returns the place of a file that asrun.yaml or a fixture names.
func (p *Project) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, filepath.FromSlash(name))
}

// LedgerPath returns the place of the ledger's main file.
func (p *Project) LedgerPath() string { return filepath.Join(p.Dir, StateDir, "ledger.db") }

// writable returns the ledger, and makes it if need be.
func (p *Project) writable(ctx context.Context) (*ledger.Ledger, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if p.ledger == nil {
		p.ledger, err = ledger.Open(ctx, p.LedgerPath())
	}
	return p.ledger, err
}

// A View is a project's ledger as it stood at one moment. It must be closed.
type View struct {
	*ledger.Snapshot
	project *Project
	own     *ledger.Ledger
}

// View starts a read of the ledger. Where there is none it is empty, and no file is made.
func (p *Project) View(ctx context.Context) (*View, error) { return openView(ctx, p, p.LedgerPath()) }

func openView(ctx context.Context, p *Project, path string) (*View, error) {
	l, err := ledger.OpenExisting(ctx, path)
	if err != nil {
		return nil, err
	}
	snapshot, err := l.Snapshot(ctx)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &View{snapshot, p, l}, nil
}

// Close ends the read.
func (v *View) Close() error { return errors.Join(v.Snapshot.Close(), v.own.Close()) }

// Select resolves a RUN selector, as [evidence.Select] does.
func (v *View) Select(selector string) ([]evidence.Summary, error) {
	return evidence.Select(v, selector, v.project.RevParse)
}

// SelectOne resolves a RUN selector to one run.
func (v *View) SelectOne(selector string) (evidence.Summary, error) {
	return evidence.SelectOne(v, selector, v.project.RevParse)
}

// Reindex rebuilds the ledger's query tables, and returns the size of its log.
func (p *Project) Reindex(ctx context.Context) (int64, error) {
	l, err := p.writable(ctx)
	if err != nil {
		return 0, err
	}
	return l.Reindex(ctx)
}
