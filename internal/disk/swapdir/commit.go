package swapdir

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Commit makes the folder hold what was put, and whatever is not the program's.
func (s *Stage) Commit() (Changes, error) {
	c := s.changes()
	switch {
	case len(s.before) == 0:
		return c, os.Rename(s.next, s.dir)
	case len(c.Written)+len(c.Removed) == 0:
		return c, nil
	}
	if err := writable(s.dir); err != nil {
		return c, err
	}
	if s.complete(c) != nil || exchange(s.next, s.dir) != nil {
		return c, apply(c, s.next, s.dir)
	}
	// The new content is in place, so what follows may fail without harm.
	if apply(c, s.dir, s.next) == nil {
		_ = exchange(s.next, s.dir)
	}
	return c, nil
}

// complete links into the stage all that stays as it is.
func (s *Stage) complete(c Changes) error {
	for name, mode := range s.before {
		if mode.IsDir() {
			if err := s.makeFolder(name); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Concat(c.Unchanged, c.Foreign) {
		if err := link(filepath.Join(s.dir, name), filepath.Join(s.next, name), s.before[name]); err != nil {
			return err
		}
	}
	for _, name := range c.Removed {
		removeEmptyParents(s.next, name)
	}
	return nil
}

func link(from, to string, mode fs.FileMode) error {
	if mode&fs.ModeSymlink == 0 {
		return os.Link(from, to)
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// apply makes the changes in the folder to, one file at a time.
func apply(c Changes, from, to string) error {
	for _, name := range c.Written {
		if err := replace(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	for _, name := range c.Removed {
		if err := os.Remove(filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		removeEmptyParents(to, name)
	}
	return nil
}

// replace never writes into a file that is there, which may be linked elsewhere.
func replace(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil || os.Link(from, to) == nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o644)
}

func removeEmptyParents(dir, name string) {
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if os.Remove(filepath.Join(dir, parent)) != nil {
			return
		}
	}
}
