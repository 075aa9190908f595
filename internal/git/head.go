package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
)

// Head returns the commit that is checked out. It is dirty when any file of
// the repository is changed or untracked, other than the files and folders in
// notDirty, which are absolute or relative to the project's folder, and the
// untracked files that excuse, if set, accepts by their absolute path. On a
// detached head in CI, the branch is the one that the job was started for.
func (r *Repo) Head(ctx context.Context, notDirty []string, excuse func(path string) bool) (*evidence.Commit, error) {
	var c *evidence.Commit
	var status []byte
	var g errgroup.Group
	g.Go(func() (err error) { c, err = r.Commit(ctx, "HEAD"); return err })
	g.Go(func() (err error) {
		status, err = r.output(ctx, "", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
			"--no-renames", "--untracked-files=all", "--ignore-submodules=none")
		return err
	})
	if err := g.Wait(); err != nil {
		return nil, err
	}
	exempt := r.fromTop(notDirty)
	for _, record := range records(status) {
		if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
			c.Branch = strings.ToValidUTF8(branch, "\uFFFD")
		} else if id, ok := strings.CutPrefix(record, "# branch.oid "); ok && id != c.ID {
			c.Dirty = true // HEAD moved between the two questions
		} else if !c.Dirty && record[0] != '#' && !isListed(changedPath(record), exempt) {
			c.Dirty = record[0] != '?' || excuse == nil || !excuse(filepath.Join(r.top, changedPath(record)))
		}
	}
	if job := currentJob(os.Getenv); c.Branch == "" && job != nil && (c.ID == job.commit || c.ID == job.Head) {
		c.Branch = job.branch
	}
	return c, nil
}

// changedPath returns the path in a record of status --porcelain=v2.
func changedPath(record string) string {
	fields := 2
	switch record[0] {
	case '1':
		fields = 9
	case 'u':
		fields = 11
	}
	parts := strings.SplitN(record, " ", fields)
	return strings.TrimSuffix(parts[len(parts)-1], "/")
}

// isListed reports whether paths holds file or a folder above it.
func isListed(file string, paths map[string]bool) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if paths[file] {
			return true
		}
	}
	return false
}

// fromTop names paths from the top of the working tree. It leaves out any that
// holds the whole project, which would call every tree clean.
func (r *Repo) fromTop(paths []string) map[string]bool {
	named := make(map[string]bool, len(paths))
	for _, p := range paths {
		if !filepath.IsAbs(p) {
			p = filepath.Join(r.dir, p)
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(p)); err == nil {
			p = filepath.Join(dir, filepath.Base(p))
		}
		if rel, err := filepath.Rel(r.top, p); err == nil {
			rel = filepath.ToSlash(rel)
			if !strings.HasPrefix(r.prefix+"/", rel+"/") {
				named[rel] = true
			}
		}
	}
	return named
}
