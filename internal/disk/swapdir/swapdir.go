// Package swapdir replaces the files that a program owns in a folder, all at once.
//
// New and changed files are staged beside the folder. Commit completes the
// stage with links to all that stays and exchanges the two, so that a reader,
// or a crash, meets the old content or the new and never a mixture. It then
// brings the original folder up to date and exchanges them back, so that a
// shell or a server that has it open carries on.
//
// Where folders cannot be exchanged (Windows, a mount point), the files are
// replaced one by one.
package swapdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// A Stage collects a folder's next content. Put and Get are safe for
// concurrent use. Two stages of one folder must not exist at once: see [Lock].
type Stage struct {
	dir, work, next string
	owned           func(name string) bool
	// before holds all that dir had when the stage began, by slash-separated name.
	before map[string]fs.FileMode

	mu      sync.Mutex
	changed map[string]bool // of every name put: whether it is in next, or unchanged in dir
	made    map[string]bool // the folders in next
}

// New starts a stage for dir, which need not exist. owned says which of the
// files in dir may be replaced or removed. The caller closes the stage.
func New(dir string, owned func(name string) bool) (*Stage, error) {
	s := &Stage{dir: dir, owned: owned, before: map[string]fs.FileMode{}, changed: map[string]bool{}, made: map[string]bool{}}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			s.before[name] = entry.Type()
		} else if name == "." && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", dir, err)
	}
	s.work = StageBeside(dir)
	_ = removeStages(dir) // only the one beside dir can be in the way, which is checked next
	if err = errors.Join(os.RemoveAll(s.work), os.MkdirAll(s.work, 0o755)); err != nil && len(s.before) > 0 {
		s.work, err = os.MkdirTemp("", tempPrefix(dir))
	}
	if err != nil {
		return nil, err
	}
	s.next = filepath.Join(s.work, "next")
	if err := errors.Join(os.WriteFile(filepath.Join(s.work, ".gitignore"), []byte("*\n"), 0o644), os.Mkdir(s.next, 0o755)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close removes what is left of the stage.
func (s *Stage) Close() error { return os.RemoveAll(s.work) }

// ErrForeign reports a file that is in the way and that the program did not write.
var ErrForeign = errors.New("is in the way, and asrun did not write it")

// Put gives the content of a file. name must satisfy [fs.ValidPath].
func (s *Stage) Put(name string, data []byte) error {
	mode, exists := s.before[name]
	same := exists && mode.IsRegular() && holds(filepath.Join(s.dir, name), data)
	if exists && !same && (mode.IsDir() || !s.owned(name)) {
		return fmt.Errorf("%s %w", filepath.Join(s.dir, name), ErrForeign)
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if mode, exists := s.before[parent]; exists && !mode.IsDir() {
			return fmt.Errorf("%s %w", filepath.Join(s.dir, parent), ErrForeign)
		}
	}
	s.mu.Lock()
	s.changed[name] = !same
	s.mu.Unlock()
	if same {
		return nil
	}
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.next, name), data, 0o644)
}

func holds(file string, data []byte) bool {
	if info, err := os.Stat(file); err != nil || info.Size() != int64(len(data)) {
		return false
	}
	content, err := os.ReadFile(file)
	return err == nil && bytes.Equal(content, data)
}

func (s *Stage) makeFolder(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made[name] {
		return nil
	}
	s.made[name] = true
	return os.MkdirAll(filepath.Join(s.next, name), 0o755)
}

// Get returns a file that was put, or its first limit+1 bytes.
func (s *Stage) Get(name string, limit int64) ([]byte, error) {
	s.mu.Lock()
	changed, ok := s.changed[name]
	s.mu.Unlock()
	if !ok {
		return nil, fs.ErrNotExist
	}
	dir := s.dir
	if changed {
		dir = s.next
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	return data[:min(int64(len(data)), limit+1)], err
}

// Changes are what a commit does to the folder, by file name, sorted.
type Changes struct {
	Written, Removed, Unchanged []string
	// Foreign are the files that stay because they are not the program's.
	Foreign []string
}

func (s *Stage) changes() Changes {
	var c Changes
	for _, name := range slices.Sorted(maps.Keys(s.changed)) {
		if s.changed[name] {
			c.Written = append(c.Written, name)
		} else {
			c.Unchanged = append(c.Unchanged, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.before)) {
		switch _, put := s.changed[name]; {
		case put || s.before[name].IsDir():
		case s.owned(name):
			c.Removed = append(c.Removed, name)
		default:
			c.Foreign = append(c.Foreign, name)
		}
	}
	return c
}
