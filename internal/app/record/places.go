package record

import (
	"context"
	"maps"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// repositoryFiles lists a commit, or the working tree if git has no such commit.
// Where git cannot say there are none, and reports are taken at their word.
func repositoryFiles(ctx context.Context, p *project.Project, commit *evidence.Commit) []string {
	repo, err := p.Repo()
	if err != nil {
		return nil
	}
	top, ok := repo.NameOf(repo.Top())
	if !ok {
		return nil
	}
	if commit != nil && !commit.Dirty {
		if entries, err := repo.Entries(ctx, commit.ID, top); err == nil {
			return slices.Collect(maps.Keys(entries))
		}
	}
	listing, _ := repo.List(ctx, top)
	return listing.Files
}
