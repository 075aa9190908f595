package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/git"
)

// ListedFiles returns, sorted, the files that git lists, with those of
// submodules. Without git it returns all but installed dependencies.
func (p *Project) ListedFiles(ctx context.Context) ([]string, error) {
	repo, err := p.Repo()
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
			if isVirtualenv := err == nil; isVirtualenv || d.Name() == "__pycache__" || IsGeneratedFolder(filepath.Join(dir, name)) {
				return fs.SkipDir
			}
		case d.Type().IsRegular() || d.Type() == fs.ModeSymlink:
			files = append(files, name)
		}
		return err
	})
	return files, err
}
