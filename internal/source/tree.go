package source

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/git"
)

// A Tree is the files for a test command: the code of one side, and the test files
// of another or of the same. A test file that the tests' side lacks is absent.
// asrun's own files are those of the code's commit.
type Tree struct {
	// Code and Tests may be the same side. Working is the working tree, which is what a mount shows.
	Code, Tests, Working *Side
	// Patterns choose the test files.
	Patterns []string
}

// sides says which side each file comes from.
func (t *Tree) sides() map[string]*Side {
	tests, from := newMatcher(t.Patterns), map[string]*Side{}
	for name := range t.Tests.counted(t.Tests.entries, tests.matches) {
		from[name] = t.Tests
	}
	for name := range t.Code.entries {
		if role := t.Code.Role(name); from[name] == nil && (role == AsCommitted || role == Counted && !tests.matches(name)) {
			from[name] = t.Code
		}
	}
	return from
}

// Files returns, sorted, the files and links in the project's folder.
func (t *Tree) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.sides())), isBeside)
}

// Lazy shows the files, and reads each only when it is asked for. It is for looking at a few.
func (t *Tree) Lazy(ctx context.Context) fs.ReadLinkFS {
	from, shot := t.sides(), newSnapshot()
	for name, side := range from {
		if !isBeside(name) {
			shot.put(name, side.entries[name].Mode.FileMode(), nil)
		}
	}
	return lazySnapshot{shot, func(name string) (err error) {
		if side := from[name]; side != nil && shot[name] != nil {
			err = side.load(ctx, []string{name})
			shot[name].data = side.content[name]
		}
		return err
	}}
}

// Source returns the source that a command would have on the tree. It reads no file.
// outputs are as in a [Selection].
//
// The source is filed under the code's commit, and is dirty only where that code is
// a working tree's and has changes. It is an overlay if its test files are not that
// commit's, unless all of it is the working tree, or if changed code is without its own.
func (t *Tree) Source(outputs ...string) *Source {
	tests := newMatcher(t.Patterns)
	isTest := func(name string) bool { return tests.matches(name) && !slices.Contains(outputs, name) }
	isCode := func(name string) bool { return !tests.matches(name) && !slices.Contains(outputs, name) }
	code, testFiles := t.Code.counted(t.Code.entries, isCode), t.Tests.counted(t.Tests.entries, isTest)
	s := &Source{Patterns: t.Patterns, Code: digests(code), Tests: digests(testFiles)}

	changed := differing(code, t.Code.counted(t.Code.committed, isCode))
	switch otherTests := differing(testFiles, t.Code.counted(t.Code.committed, isTest)); {
	case t.Code.IsWorkingTree() && t.Tests.IsWorkingTree():
		changed = append(changed, otherTests...)
	case len(otherTests) > 0, len(changed) > 0 && !maps.Equal(testFiles, t.Code.counted(t.Code.entries, isTest)):
		s.Overlay = new(evidence.Overlay)
		if len(changed) == 0 {
			s.Overlay.Code = t.Code.Commit.ID
		}
		if maps.Equal(testFiles, t.Tests.counted(t.Tests.committed, isTest)) {
			s.Overlay.Tests = t.Tests.Commit.ID
		}
	}
	for _, name := range changed {
		if t.Code.Tracks(name) {
			s.Changed = append(s.Changed, name)
		} else {
			s.Untracked = append(s.Untracked, name)
		}
	}

	maps.Copy(code, testFiles)
	s.OtherLocks = differing(t.Code.counted(code, isLockFile), t.Working.counted(t.Working.entries, isLockFile))
	return s.settle(t.Code.Commit)
}

func digests(files map[string]git.Entry) (list []evidence.FileDigest) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = append(list, evidence.FileDigest{Path: name, Object: files[name].Object})
	}
	return list
}

// Load reads the files into memory, but for those under mounted, and adds the folder
// dir. Its error wraps [ErrCannotBuild] if they cannot be had whole.
func (t *Tree) Load(ctx context.Context, dir string, mounted []string) (fs.ReadLinkFS, error) {
	if empty := t.Working.emptySubmodules; len(empty) > 0 && (t.Code == t.Working || t.Tests == t.Working) {
		return nil, fmt.Errorf("%s %w: the submodule %s is not checked out; run `git submodule update --init --recursive`", t.Working, ErrCannotBuild, Name(empty))
	}
	tests := newMatcher(t.Patterns)
	if lacking := slices.DeleteFunc(slices.Clone(t.Working.unfetched), func(name string) bool {
		return tests.matches(name) && t.Tests != t.Working || !tests.matches(name) && t.Code != t.Working
	}); len(lacking) > 0 {
		return nil, fmt.Errorf("%s %w: it lacks %s; run `git lfs pull`, or `git sparse-checkout disable`", t.Working, ErrCannotBuild, Name(lacking))
	}
	from, names := t.sides(), map[*Side][]string{}
	maps.DeleteFunc(from, func(name string, _ *Side) bool { return Selection{Mounted: mounted}.mounts(name) })
	sorted := slices.Sorted(maps.Keys(from)) // a file comes before whatever takes it for a folder
	for _, name := range sorted {
		names[from[name]] = append(names[from[name]], name)
	}
	for _, side := range []*Side{t.Code, t.Tests} {
		if err := side.load(ctx, names[side]); err != nil {
			return nil, err
		}
	}
	shot := newSnapshot()
	for _, name := range sorted {
		if side := from[name]; !shot.put(name, side.entries[name].Mode.FileMode(), side.content[name]) {
			return nil, fmt.Errorf("%s %w: %s has %s, but on the other side a file or a link stands for one of its folders", t, ErrCannotBuild, side, name)
		}
	}
	if shot[dir] == nil {
		shot.put(dir, fs.ModeDir|0o755, nil)
	}
	return shot, nil
}

// String names the tree, for a message.
func (t *Tree) String() string {
	if t.Code == t.Tests {
		return t.Code.String()
	}
	return fmt.Sprintf("the code of %s with the tests of %s", t.Code, t.Tests)
}

// Copy is [Checkout.Copy] for a tree. sel.Copied must show what [Tree.Load] returned,
// and the patterns are the tree's own. A mount shows the working tree, so Copy refuses
// one under which that differs from the tree in any file that git lists.
func (t *Tree) Copy(ctx context.Context, sel Selection) (*Copy, error) {
	c, want, seen := t.Working.checkout, map[string]git.Entry{}, map[string]git.Entry{}
	for name, side := range t.sides() {
		if sel.mounts(name) {
			want[name] = side.entries[name]
		}
	}
	// The disk is read again, since an earlier command may have written there.
	mounted, err := c.hashAll(ctx, slices.DeleteFunc(slices.Clone(c.listed), func(name string) bool { return !sel.mounts(name) || c.Role(name) == Hidden }))
	if err != nil {
		return nil, err
	}
	c.store(ctx, mounted)
	if err := c.dropUnfetched(ctx, mounted); err != nil {
		return nil, err
	}
	for _, f := range mounted {
		if f.stored.Object != "" {
			seen[f.name] = f.stored
		}
	}
	if names := differing(want, seen); len(names) > 0 {
		return nil, fmt.Errorf("%s %w: a mount would show the working tree's %s; let `read:` and `write:` name only what git ignores, and have it ignore installed dependencies",
			t, ErrCannotBuild, Name(names))
	}
	return &Copy{Files: sel.Copied, Source: t.Source(sel.Outputs...), checkout: c, mounted: mounted}, nil
}
