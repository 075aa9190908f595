package project

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/git"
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

// Head returns the commit that a run made now belongs to. Where there is none
// it warns why, and returns nil. The tree does not count as dirty because of
// asrun's own files, the given reports, or any other untracked report.
func (p *Project) Head(ctx context.Context, reports ...string) (*evidence.Commit, error) {
	repo, err := p.Repo()
	var commit *evidence.Commit
	if err == nil {
		commit, err = repo.Head(ctx, append(p.OwnPaths(OwnAll), reports...), IsReport)
	}
	if errors.Is(err, git.ErrNoCommit) {
		p.Warnf("runs are recorded with no commit: %v", err)
		return nil, nil
	}
	return commit, err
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
