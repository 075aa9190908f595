package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// hiddenFromFixtures is what a variant's code never sees. Sites and notes show expected values.
const hiddenFromFixtures = project.OwnAll

// Code is a tree to take variants from, and its commit, if any. It must be closed.
type Code struct {
	Tree   runner.Tree
	Commit *evidence.Commit
	io.Closer
}

// Tasks reads the code of every variant that is to be run.
func Tasks(ctx context.Context, p *project.Project, fixtures []*runner.Fixture, opts RunOptions) ([]Task, error) {
	chosen, err := chooseVariants(fixtures, opts.Variants)
	if err != nil {
		return nil, err
	}
	fixtures = opts.Shard.take(fixtures, func(f *runner.Fixture) int { return len(chosen[f]) })
	byRev := map[string]*Code{}
	var tasks []Task
	for _, f := range fixtures {
		for _, v := range chosen[f] {
			rev := cmp.Or(v.Rev, opts.At)
			if byRev[rev] == nil {
				if byRev[rev], err = codeAt(ctx, p, rev, slices.ContainsFunc(fixtures, (*runner.Fixture).HasInputs)); err != nil {
					if v.Rev != "" {
						err = fmt.Errorf("%s:%d: %w", f.Path, v.Line, err)
					}
					return nil, err
				}
				defer byRev[rev].Close()
			}
			job, err := f.Job(v, byRev[rev].Tree)
			if err != nil && rev != "" {
				err = fmt.Errorf("at %s: %w", rev, err)
			}
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, Task{job, byRev[rev].Commit})
		}
	}
	if len(tasks) == 0 {
		p.Warnf("shard %d/%d has no fixture to run", opts.Shard.Index, opts.Shard.Count)
	}
	return tasks, nil
}

func chooseVariants(fixtures []*runner.Fixture, names []string) (map[*runner.Fixture][]runner.Variant, error) {
	chosen := map[*runner.Fixture][]runner.Variant{}
	var known []string
	for _, f := range fixtures {
		for _, v := range f.Variants {
			known = append(known, v.Name)
			if len(names) == 0 || slices.Contains(names, v.Name) {
				chosen[f] = append(chosen[f], v)
			}
		}
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no variant is named %q; %s", name, yamlfile.Suggest(name, slices.Compact(known)))
		}
	}
	return chosen, nil
}

// codeAt returns the project's folder at a revision, or the working tree for "".
func codeAt(ctx context.Context, p *project.Project, rev string, list bool) (*Code, error) {
	if rev == "" {
		return WorkingCode(ctx, p, list)
	}
	repo, err := p.Repo()
	if err != nil {
		return nil, fmt.Errorf("cannot take code from %s: %w", rev, err)
	}
	commit, err := repo.Commit(ctx, rev)
	if err != nil {
		return nil, err
	}
	tree, err := repo.Tree(ctx, commit.ID)
	if err != nil {
		return nil, err
	}
	return &Code{runner.Tree{FS: tree, Files: p.Without(tree.Files(), hiddenFromFixtures), Past: true}, commit, tree}, nil
}

// WorkingCode returns the working tree. It lists the files only if list is set,
// since without git that means walking the folder.
func WorkingCode(ctx context.Context, p *project.Project, list bool) (*Code, error) {
	commit, err := p.Head(ctx)
	var files []string
	if err == nil && list {
		files, err = p.ListedFiles(ctx)
	}
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.Dir) // no link leads out of it
	if err != nil {
		return nil, err
	}
	return &Code{runner.Tree{FS: root.FS(), Files: p.Without(files, hiddenFromFixtures)}, commit, root}, nil
}
