package source

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/git"
)

// A Role is the part that a file plays in a run.
type Role int

// The roles.
const (
	// Counted files enter a sandbox as they are, and are the source.
	Counted Role = iota
	// AsCommitted files enter as the commit has them, or not at all, and are in no digest.
	AsCommitted
	// Hidden files never enter.
	Hidden
)

// A Checkout is a project's working tree, and the commit that it is compared
// with. The commit is fixed when the checkout is opened, so HEAD may move.
//
// A name starts at the project's folder and has slashes. Submodules count as
// folders, and one that is not checked out as a missing file.
type Checkout struct {
	// Commit is nil where there is none. It is never dirty.
	Commit *evidence.Commit
	// Role gives each file's role. At first all are Counted.
	Role func(name string) Role
	// Warn is told when git cannot say how it would store a file.
	Warn func(text string)
	// HashCache is the path of the file in which [Checkout.Glance] keeps hashes, or "".
	HashCache string

	dir string
	// folders are those that were listed: the project's, and any beside it.
	folders   []string
	listed    []string
	committed map[string]git.Entry
	// modules are the repository and then its submodules, each after the one that holds it.
	modules []*module
	// submodules are all that an index has, checked out or not.
	submodules []string
}

// A module is the repository or one of its submodules.
type module struct {
	repo *git.Repo
	// prefix is "" or the submodule's name and a slash.
	prefix string
	// commit is what it is compared with, or "" for a submodule that the commit lacks.
	commit            string
	unwatched, others []string
}

// Plain returns a folder that has no commit, with these files.
func Plain(dir string, files []string) *Checkout {
	return &Checkout{Role: func(string) Role { return Counted }, Warn: func(string) {}, dir: disk.RealPath(dir), listed: slices.Compact(slices.Sorted(slices.Values(files)))}
}

// Folders returns the names of what [Open] lists. Host paths that give the same ones give the same checkout.
func Folders(repo *git.Repo, beside ...string) []string {
	folders := []string{"."}
	for _, host := range beside {
		if disk.IsUnder(disk.RealPath(host), repo.Top()) {
			host = repo.Top()
		}
		if name, inside := repo.NameOf(host); inside && !fs.ValidPath(name) {
			folders = append(folders, name)
		}
	}
	return folders
}

// Open lists the project's folder, and any of the host paths in beside that lie
// elsewhere in its repository. It reads no file.
func Open(ctx context.Context, repo *git.Repo, dir string, beside ...string) (*Checkout, error) {
	c, folders := Plain(dir, nil), Folders(repo, beside...)
	c.folders = folders
	var listing git.Listing
	var g errgroup.Group
	g.Go(func() (err error) { listing, err = repo.List(ctx, folders...); return err })
	g.Go(func() (err error) { c.Commit, c.committed, err = repo.HeadWithEntries(ctx, folders...); return err })
	if err := g.Wait(); err != nil {
		return nil, err
	}
	err := c.add(ctx, &module{repo: repo, commit: c.Commit.ID}, listing)
	slices.Sort(c.listed)
	c.listed = slices.Compact(c.listed)
	return c, err
}

func (c *Checkout) add(ctx context.Context, m *module, listing git.Listing) error {
	c.modules, m.unwatched, m.others = append(c.modules, m), listing.Unwatched, listing.Others
	for _, name := range listing.Files {
		if !strings.HasSuffix(name, "/") { // a repository of its own, and no submodule
			c.listed = append(c.listed, m.prefix+name)
		}
	}
	for _, name := range slices.Compact(listing.Submodules) {
		c.submodules = append(c.submodules, m.prefix+name)
		if err := c.addSubmodule(ctx, m.prefix+name); err != nil {
			return err
		}
	}
	return nil
}

// addSubmodule puts a submodule's files in the place of its entry. They are those
// of the commit that the entry names, whichever is checked out.
func (c *Checkout) addSubmodule(ctx context.Context, name string) error {
	dir := c.host(name)
	if !disk.Exists(filepath.Join(dir, ".git")) || disk.RealPath(dir) != dir {
		return nil
	}
	repo, err := git.Open(dir)
	if err != nil {
		return err
	}
	m := &module{repo: repo, prefix: name + "/"}
	// A submodule that lacks the commit keeps its entry, and so counts as changed.
	if e := c.committed[name]; e.Mode == git.Submodule && repo.RevParse(e.Object) != "" {
		entries, err := repo.Entries(ctx, e.Object, ".")
		if err != nil {
			return err
		}
		m.commit = e.Object
		delete(c.committed, name)
		for inner, e := range entries {
			c.committed[m.prefix+inner] = e
		}
	}
	listing, err := repo.List(ctx, ".")
	if err != nil {
		return err
	}
	return c.add(ctx, m, listing)
}

func (c *Checkout) host(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

func (c *Checkout) moduleOf(name string) *module { return moduleOf(c.modules, name) }

func moduleOf(modules []*module, name string) *module {
	for _, m := range slices.Backward(modules) {
		if strings.HasPrefix(name, m.prefix) {
			return m
		}
	}
	return nil
}

// Files returns, sorted, the files and links in the project's folder that may
// enter a sandbox: those that git lists and that are there, less the hidden ones.
func (c *Checkout) Files() []string {
	// Reading each folder once takes far fewer calls than examining each file.
	present, read := make(map[string]bool, len(c.listed)), map[string]bool{}
	return slices.DeleteFunc(slices.Clone(c.listed), func(name string) bool {
		if isBeside(name) || c.Role(name) == Hidden {
			return true
		}
		if dir := name[:strings.LastIndexByte(name, '/')+1]; !read[dir] {
			read[dir] = true
			entries, _ := os.ReadDir(c.host(dir)) // if it is gone, so are its files
			for _, e := range entries {
				present[dir+e.Name()] = !e.IsDir()
			}
		}
		if isFile, known := present[name]; known {
			return !isFile
		}
		info, err := os.Lstat(c.host(name)) // the disk may spell it otherwise
		return err != nil || info.IsDir()
	})
}

// isBeside reports whether a name lies outside the project's folder.
func isBeside(name string) bool { return strings.HasPrefix(name, "../") }

// Tracks reports whether the commit has a file of this name.
func (c *Checkout) Tracks(name string) bool {
	_, ok := c.committed[name]
	return ok
}

// Committed returns a file's bytes as the commit has them.
func (c *Checkout) Committed(ctx context.Context, name string) ([]byte, error) {
	if !c.Tracks(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return c.moduleOf(name).repo.Content(ctx, c.committed[name])
}

// Changes compares the tree with its commit where no file is copied, as for a
// report that was made elsewhere. It reads only the files whose size or time has
// changed, and those that git was told to overlook. What was never fetched, a
// submodule or a file in LFS, is no change here.
func (c *Checkout) Changes(ctx context.Context) (Changes, error) {
	suspects := map[string]bool{}
	for _, m := range c.modules {
		if m.commit == "" {
			continue
		}
		touched, err := m.repo.Touched(ctx, m.commit)
		if err != nil {
			return Changes{}, err
		}
		for _, name := range slices.Concat(touched, m.unwatched) {
			suspects[m.prefix+name] = true
		}
	}
	var s Source
	var names []string
	for _, name := range c.listed {
		if c.Tracks(name) || c.Role(name) != Counted {
			continue
		}
		if info, err := os.Lstat(c.host(name)); err == nil && !info.IsDir() {
			s.Untracked = append(s.Untracked, name)
		}
	}
	for name, e := range c.committed {
		if (suspects[name] || e.Mode == git.Submodule && disk.Exists(c.host(path.Join(name, ".git")))) && c.Role(name) == Counted {
			names = append(names, name)
		}
	}
	files, err := c.hashAll(ctx, names)
	if err != nil {
		return Changes{}, err
	}
	if _, err := c.store(ctx, files); err != nil {
		return Changes{}, err
	}
	for _, f := range files {
		if f.stored != c.committed[f.name] {
			s.Changed = append(s.Changed, f.name)
		}
	}
	return s.withCommit(c.Commit).Changes, ctx.Err()
}
