package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/git"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// code is a tree to take variants from, and its commit, if any. It must be closed.
type code struct {
	tree   runner.Tree
	commit *evidence.Commit
	io.Closer
}

// tasks reads the code of every variant that is to be run.
func (p *Project) tasks(ctx context.Context, fixtures []*runner.Fixture, opts RunOptions) ([]task, error) {
	chosen, err := chooseVariants(fixtures, opts.Variants)
	if err != nil {
		return nil, err
	}
	fixtures = opts.Shard.take(fixtures, func(f *runner.Fixture) int { return len(chosen[f]) })
	byRev := map[string]*code{}
	var tasks []task
	for _, f := range fixtures {
		for _, v := range chosen[f] {
			rev := cmp.Or(v.Rev, opts.At)
			if byRev[rev] == nil {
				if byRev[rev], err = p.codeAt(ctx, rev, slices.ContainsFunc(fixtures, (*runner.Fixture).HasInputs)); err != nil {
					if v.Rev != "" {
						err = fmt.Errorf("%s:%d: %w", f.Path, v.Line, err)
					}
					return nil, err
				}
				defer byRev[rev].Close()
			}
			job, err := f.Job(v, byRev[rev].tree)
			if err != nil && rev != "" {
				err = fmt.Errorf("at %s: %w", rev, err)
			}
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, task{job, byRev[rev].commit})
		}
	}
	if len(tasks) == 0 {
		p.warnf("shard %d/%d has no fixture to run", opts.Shard.Index, opts.Shard.Count)
	}
	return tasks, nil
}

func chooseVariants(fixtures []*runner.Fixture, names []string) (map[*runner.Fixture][]runner.Variant, error) {
	chosen := map[*runner.Fixture][]runner.Variant{}
	var known []string
	for _, f := range fixtures {
		for _, v := range f.Variants {
			if known = append(known, v.Name); len(names) == 0 || slices.Contains(names, v.Name) {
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
// That one's files are listed only on request, which without git means a walk.
func (p *Project) codeAt(ctx context.Context, rev string, list bool) (*code, error) {
	if rev == "" {
		return p.workingCode(ctx, list)
	}
	repo, err := p.repo()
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
	return &code{runner.Tree{FS: tree, Files: p.without(tree.Files(), p.Path(NotesDir)), Past: true}, commit, tree}, nil
}

func (p *Project) workingCode(ctx context.Context, list bool) (*code, error) {
	commit, err := p.Head(ctx)
	var files []string
	if err == nil && list {
		files, err = p.listedFiles(ctx)
	}
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.Dir) // no link leads out of it
	if err != nil {
		return nil, err
	}
	return &code{runner.Tree{FS: root.FS(), Files: p.without(files, p.Path(NotesDir))}, commit, root}, nil
}

// without returns files less those under the given paths, and less what no
// sandbox may hold: the ledger, the keys, and sites, which show expected values.
func (p *Project) without(files []string, paths ...string) []string {
	paths = slices.Concat(paths, p.hidden(), p.siteFolders())
	// Many projects have a folder of this name that is no site.
	if _, err := os.Stat(filepath.Join(p.Path(SiteDir), evidence.ManifestPath)); err == nil {
		paths = append(paths, p.Path(SiteDir))
	}
	files = slices.Clone(files)
	for _, path := range paths {
		if dir, inside := p.nameOf(path); inside {
			files = slices.DeleteFunc(files, func(name string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
		}
	}
	return files
}

// listedFiles returns, sorted, the files that git lists, with those of
// submodules. Without git it returns all but installed dependencies.
func (p *Project) listedFiles(ctx context.Context) ([]string, error) {
	repo, err := p.repo()
	var files []string
	if errors.Is(err, git.ErrNoCommit) {
		files, err = walkFiles(p.Dir)
	} else if err == nil {
		files, err = gitFiles(ctx, repo, p.Dir)
	}
	slices.Sort(files)
	return files, err
}

func gitFiles(ctx context.Context, repo *git.Repo, dir string) ([]string, error) {
	files, err := repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	modules, _ := os.ReadFile(filepath.Join(dir, ".gitmodules")) // most projects have none
	for line := range strings.Lines(string(modules)) {
		key, name, _ := strings.Cut(line, "=")
		name = strings.Trim(name, " \t\r\n\"")
		sub := filepath.Join(dir, name)
		isBelow := fs.ValidPath(name) && name != "." && disk.RealPath(sub) == filepath.Join(disk.RealPath(dir), name)
		if _, err := os.Stat(filepath.Join(sub, ".git")); err != nil || strings.TrimSpace(key) != "path" || !isBelow {
			continue // another key, or a submodule that is not checked out
		}
		repo, err := git.Open(sub)
		if err != nil {
			return nil, err
		}
		inner, err := gitFiles(ctx, repo, sub)
		if err != nil {
			return nil, err
		}
		for _, file := range inner {
			files = append(files, name+"/"+file)
		}
	}
	return files, nil
}

func walkFiles(dir string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case d.IsDir():
			_, err := os.Stat(filepath.Join(dir, name, "pyvenv.cfg"))
			if isVirtualenv := err == nil; isVirtualenv || slices.Contains([]string{".git", "node_modules", "__pycache__", StateDir}, d.Name()) {
				return fs.SkipDir
			}
		case d.Type().IsRegular() || d.Type() == fs.ModeSymlink:
			files = append(files, name)
		}
		return err
	})
	return files, err
}
