package project

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/git"
)

// RevParse is an [evidence.RevParser] for the project's repository. A nil
// Project knows no revision.
func (p *Project) RevParse(rev string) string {
	if p == nil {
		return ""
	}
	repo, _ := p.repo() // a nil Repo knows no revision
	return repo.RevParse(rev)
}

// Head returns the commit that a run made now belongs to. Where there is none
// it warns why, and returns nil. Neither reports, nor any other untracked file
// that is a report, make the tree dirty.
func (p *Project) Head(ctx context.Context, reports ...string) (*evidence.Commit, error) {
	repo, err := p.repo()
	var commit *evidence.Commit
	if err == nil {
		commit, err = repo.Head(ctx, slices.Concat([]string{NotesDir, StateDir, SiteDir}, p.siteFolders(), reports), isReport)
	}
	if errors.Is(err, git.ErrNoCommit) {
		p.warnf("runs are recorded with no commit: %v", err)
		return nil, nil
	}
	return commit, err
}

// sitesFile lists the folders, other than the default, that were published to.
const sitesFile = StateDir + "/sites"

func (p *Project) siteFolders() []string {
	text, _ := os.ReadFile(p.Path(sitesFile)) // most projects have none
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(dir string) bool {
		_, err := os.Stat(dir + "/" + evidence.ManifestPath)
		return dir == "" || err != nil
	})
}

// noteSiteFolder keeps a site from making the tree dirty.
func (p *Project) noteSiteFolder(dir string) error {
	known := p.siteFolders()
	if dir == p.Path(SiteDir) || slices.Contains(known, dir) {
		return nil
	}
	return os.WriteFile(p.Path(sitesFile), []byte(strings.Join(append(known, dir), "\n")+"\n"), 0o600)
}
