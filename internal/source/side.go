package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/git"
)

// ErrCannotBuild is wrapped by every error that says why some revision's files cannot be had whole.
var ErrCannotBuild = errors.New("cannot be built")

// A Side is a project's files at one revision: a commit, or the working tree as it
// was when the side was made. It reads their content when a [Tree] first needs it,
// and keeps it. It is not safe for concurrent use.
type Side struct {
	// Commit is the side's own, or the one that is checked out. It is never dirty, and nil where there is none.
	Commit *evidence.Commit
	// Role gives each file's role. At first it is the checkout's. It may be replaced until the side is used.
	Role func(name string) Role

	checkout *Checkout
	// entries are the side's files as git would store them, and committed those of its commit.
	entries, committed map[string]git.Entry
	modules            []*module
	// onDisk is nil for a commit. For the working tree it describes the bytes that were hashed.
	onDisk map[string]*file
	// These are what the working tree should have, and git has not put there.
	unfetched, emptySubmodules []string
	// lacking are a commit's submodules that no local repository has, and why each cannot be built.
	lacking map[string]error
	content map[string][]byte
	// These are made when they are first needed.
	source, sourceInCommit, own listing
}

// Now returns the working tree as a side. It hashes every file.
func (c *Checkout) Now(ctx context.Context) (*Side, error) {
	files, err := c.hashAll(ctx, c.visible())
	if err != nil {
		return nil, err
	}
	if _, err := c.store(ctx, files); err != nil {
		return nil, err
	}
	return c.sideOf(ctx, files)
}

// visible returns the listed files that are not hidden.
func (c *Checkout) visible() []string {
	return slices.DeleteFunc(slices.Clone(c.listed), func(name string) bool { return c.Role(name) == Hidden })
}

// sideOf makes the working tree's side of its visible files.
func (c *Checkout) sideOf(ctx context.Context, files []*file) (*Side, error) {
	s := &Side{
		Commit: c.Commit, Role: c.Role, checkout: c, committed: c.committed, modules: c.modules,
		entries: make(map[string]git.Entry, len(files)), onDisk: make(map[string]*file, len(files)), content: map[string][]byte{},
	}
	if err := c.dropUnfetched(ctx, files); err != nil {
		return nil, err
	}
	overlooked := map[string]bool{}
	for _, m := range c.modules {
		for _, name := range m.unwatched {
			overlooked[m.prefix+name] = true
		}
	}
	for _, f := range files {
		s.onDisk[f.name] = f
		switch {
		case c.Role(f.name) != Counted:
		case f.stored.Object != "":
			s.entries[f.name] = f.stored
		case f.isPointer || overlooked[f.name]:
			s.unfetched = append(s.unfetched, f.name)
		}
	}
	for name, e := range c.committed {
		if c.Role(name) == AsCommitted && e.Mode != git.Submodule {
			s.entries[name] = e
		}
	}
	for _, name := range c.submodules {
		if m := c.moduleOf(name + "/"); m.prefix != name+"/" && c.Role(name) == Counted {
			s.emptySubmodules = append(s.emptySubmodules, name)
		}
	}
	return s, ctx.Err()
}

// At returns a revision as a side, with the files of its submodules. It reads no
// file. The checkout must have a commit.
func (c *Checkout) At(ctx context.Context, rev string) (*Side, error) {
	s, err := c.partlyAt(ctx, rev)
	if err != nil {
		return nil, err
	}
	return s, s.checkSubmodules(anyName)
}

// checkSubmodules returns an error if the clone lacks a submodule that is needed.
func (s *Side) checkSubmodules(isNeeded func(name string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(s.lacking)) {
		if isNeeded(name) {
			return s.lacking[name]
		}
	}
	return nil
}

// partlyAt is [Checkout.At], but leaves out the submodules that the clone lacks.
func (c *Checkout) partlyAt(ctx context.Context, rev string) (*Side, error) {
	repo := c.modules[0].repo
	if rev == c.Commit.ID && !c.hasSubmodules() { // its files have been listed
		commit, modules := *c.Commit, []*module{{repo: repo, commit: rev}}
		commit.Branch = ""
		return &Side{Commit: &commit, Role: c.Role, checkout: c, entries: c.committed, committed: c.committed, modules: modules, content: map[string][]byte{}}, nil
	}
	commit, err := repo.Commit(ctx, rev)
	if err != nil {
		return nil, err
	}
	s := &Side{Commit: commit, Role: c.Role, checkout: c, entries: map[string]git.Entry{}, lacking: map[string]error{}, content: map[string][]byte{}}
	s.committed = s.entries
	return s, s.add(ctx, &module{repo: repo, commit: commit.ID}, c.folders...)
}

func (c *Checkout) hasSubmodules() bool {
	for _, e := range c.committed {
		if e.Mode == git.Submodule {
			return true
		}
	}
	return len(c.modules) > 1
}

func (s *Side) add(ctx context.Context, m *module, folders ...string) error {
	entries, err := m.repo.Entries(ctx, m.commit, folders...)
	if err != nil {
		return err
	}
	s.modules = append(s.modules, m)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		if e.Mode != git.Submodule {
			s.entries[m.prefix+name] = e
			continue
		}
		repo, err := m.repo.Submodule(ctx, m.commit, name, e)
		if err != nil {
			return err
		}
		if repo == nil {
			s.lacking[m.prefix+name] = fmt.Errorf("%s %w: this clone lacks commit %s of the submodule %s; run `git submodule update --init --recursive`, and `git fetch` in it",
				s, ErrCannotBuild, evidence.Short(e.Object), m.prefix+name)
			continue
		}
		if err := s.add(ctx, &module{repo: repo, prefix: m.prefix + name + "/", commit: e.Object}, "."); err != nil {
			return err
		}
	}
	return nil
}

// IsWorkingTree reports whether the side is not a commit.
func (s *Side) IsWorkingTree() bool { return s.onDisk != nil }

// String names the side, for a message.
func (s *Side) String() string {
	if s.IsWorkingTree() {
		return "the working tree"
	}
	return "commit " + evidence.Short(s.Commit.ID)
}

// Tracks reports whether the side's commit has a file of this name.
func (s *Side) Tracks(name string) bool {
	_, ok := s.committed[name]
	return ok
}

// IsStray reports whether a file lies in the working tree without having been added to git.
func (s *Side) IsStray(name string) bool {
	m := moduleOf(s.modules, name)
	return m != nil && slices.Contains(m.others, strings.TrimPrefix(name, m.prefix))
}

// Committed returns a file's bytes as the side's commit has them, with no filter applied.
func (s *Side) Committed(ctx context.Context, name string) ([]byte, error) {
	if !s.Tracks(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return moduleOf(s.modules, name).repo.Content(ctx, s.committed[name])
}

// Content returns a file as a sandbox would get it, or nil if the side has none of that name.
func (s *Side) Content(ctx context.Context, name string) ([]byte, error) {
	if _, has := s.entries[name]; !has {
		return nil, nil
	}
	err := s.load(ctx, []string{name})
	return append([]byte{}, s.content[name]...), err
}

// counted returns the side's files that are source.
func (s *Side) counted() listing {
	if s.source == nil {
		s.source = listingOf(s.entries, s.counts, s.checkout.listed...)
	}
	return s.source
}

// asCommitted returns the side's files that are asrun's own.
func (s *Side) asCommitted() listing {
	if s.own == nil {
		own := map[string]git.Entry{}
		for name, e := range s.entries {
			if s.Role(name) == AsCommitted {
				own[name] = e
			}
		}
		s.own = listingOf(own, anyName)
	}
	return s.own
}

// countedInCommit returns the files of the side's commit that are source.
func (s *Side) countedInCommit() listing {
	if !s.IsWorkingTree() {
		return s.counted()
	}
	if s.sourceInCommit == nil {
		s.sourceInCommit = listingOf(s.committed, s.counts, s.checkout.listed...)
	}
	return s.sourceInCommit
}

func (s *Side) counts(name string) bool { return s.Role(name) == Counted }

// Differing returns, sorted, the files of the source that only one side has, or
// whose content or mode differs.
func Differing(a, b *Side) []string { return differing(a.counted(), b.counted(), anyName) }

// load reads those of the files that it has not read yet.
func (s *Side) load(ctx context.Context, names []string) error {
	ofGit := map[*module][]string{}
	for _, name := range names {
		var err error
		switch _, loaded := s.content[name]; {
		case loaded:
		case s.onDisk[name] != nil && s.onDisk[name].stored == s.entries[name]:
			err = s.loadFromDisk(name)
		case s.entries[name].Mode == git.Link:
			s.content[name], err = s.Committed(ctx, name)
		default:
			m := moduleOf(s.modules, name)
			ofGit[m] = append(ofGit[m], strings.TrimPrefix(name, m.prefix))
		}
		if err != nil {
			delete(s.content, name)
			return err
		}
	}
	for m, names := range ofGit {
		if err := s.loadFromGit(ctx, m, names); err != nil {
			return err
		}
	}
	return nil
}

func (s *Side) loadFromDisk(name string) error {
	c, hashed := s.checkout, s.onDisk[name].raw
	n := node{mode: hashed.Mode.FileMode() & fs.ModeSymlink}
	err := n.read(os.DirFS(c.dir), name, func(int64) bool { return true })
	if err == nil && objectID(c.commitOf(name), n.data) != hashed.Object || isGone(err) {
		return fmt.Errorf("%s changed while asrun was using the working tree: run the command again", name)
	}
	s.content[name] = n.data
	return err
}

func (s *Side) loadFromGit(ctx context.Context, m *module, names []string) error {
	files, unfetched, err := m.repo.CheckOut(ctx, m.commit, names)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if disk.IsFull(err) { // it says nothing about the commit
		return err
	}
	if err != nil {
		return fmt.Errorf("%s %w: %w", s, ErrCannotBuild, err)
	}
	for name, data := range files {
		s.content[m.prefix+name] = data
	}
	if len(unfetched) == 0 {
		return nil
	}
	where := ""
	if m.prefix != "" {
		where = " in " + m.prefix
	}
	slices.Sort(unfetched)
	return fmt.Errorf("%s %w: Git LFS has not fetched %s; run `git lfs fetch origin %s`%s", s, ErrCannotBuild, ListNames(unfetched), m.commit, where)
}
