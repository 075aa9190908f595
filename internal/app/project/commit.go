package project

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/git"
	"github.com/asrun-dev/asrun/internal/source"
)

// RevParse is an [evidence.RevParser] for the project's repository. A nil
// Project knows no revision.
func (p *Project) RevParse(rev string) string {
	if p == nil {
		return ""
	}
	repo, _ := p.Repo() // a nil Repo knows no revision
	return repo.RevParse(rev)
}

// Head returns the commit that a report made now belongs to. Where there is none
// it warns why, and returns nil.
func (p *Project) Head(ctx context.Context, reports ...string) (*evidence.Commit, error) {
	commit, _, err := p.HeadChanges(ctx, reports...)
	return commit, err
}

// HeadChanges is [Project.Head], and also says what makes the commit dirty: any
// file of the repository but asrun's own, the given reports, and other untracked reports.
func (p *Project) HeadChanges(ctx context.Context, reports ...string) (*evidence.Commit, source.Changes, error) {
	repo, err := p.Repo()
	if errors.Is(err, git.ErrNoCommit) {
		p.warnOfNoCommit(err)
		return nil, source.Changes{}, nil
	}
	if err != nil {
		return nil, source.Changes{}, err
	}
	c, err := p.Checkout(ctx, repo.Top())
	if err != nil {
		return nil, source.Changes{}, err
	}
	changes, err := c.Changes(ctx)
	given := map[string]bool{}
	for _, report := range reports {
		name, _ := repo.NameOf(p.Path(report))
		given[name] = true
	}
	changes.Changed = slices.DeleteFunc(changes.Changed, func(name string) bool { return given[name] })
	changes.Untracked = slices.DeleteFunc(changes.Untracked, func(name string) bool { return given[name] || IsReport(p.Path(name)) })
	c.Commit.Dirty = changes.Any()
	return c.Commit, changes, err
}

// IsReport reports whether a path is a regular file that begins as a report.
func IsReport(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && ingest.IsReport(FileInput(path, path))
}

// FileInput returns the file at path as a report with this name.
func FileInput(name, path string) ingest.Input {
	return ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}
