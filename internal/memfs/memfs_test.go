package memfs_test

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/internal/memfs"
)

func TestFS(t *testing.T) {
	files := memfs.FS{"a": {Data: []byte("one"), Mode: 0o755}, "ab/c/d": {Data: []byte("two")}, "ab/empty": {}}
	if err := errors.Join(fstest.TestFS(files, "a", "ab/c/d", "ab/empty"), fstest.TestFS(memfs.FS{})); err != nil {
		t.Error(err)
	}
	if data, err := fs.ReadFile(files, "ab/c/d"); string(data) != "two" || err != nil {
		t.Errorf("read %q, %v", data, err)
	}
	if info, err := fs.Stat(files, "a"); err != nil || info.Mode() != 0o755 || info.Size() != 3 {
		t.Errorf("got %v, %v", info, err)
	}
	for _, name := range []string{"b", "a/b", "ab/c/", "../a"} {
		if _, err := files.Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnInvalidNameIsNotSkipped(t *testing.T) {
	for _, name := range []string{"../a", "/a", "a//b", ""} {
		if _, err := fs.ReadDir(memfs.FS{name: {}}, "."); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
