package swapdir

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stage puts files, of which those that start with "own" belong to the program.
func stage(t *testing.T, dir string, files map[string]string) *Stage {
	t.Helper()
	s, err := New(dir, func(name string) bool { return strings.HasPrefix(name, "own") })
	must(t, err)
	t.Cleanup(func() { s.Close() })
	for name, text := range files {
		must(t, s.Put(name, []byte(text)))
	}
	return s
}

func commit(t *testing.T, dir string, files map[string]string) Changes {
	t.Helper()
	s := stage(t, dir, files)
	changes, err := s.Commit()
	must(t, errors.Join(err, s.Close()))
	return changes
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func TestCommitChangesOnlyWhatIsItsOwn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "deep", "site")
	commit(t, dir, map[string]string{"own/same": "1", "own/changed": "1", "own/old/gone": "1", ".git/HEAD": "ref", "CNAME": "example.com"})
	must(t, os.Mkdir(filepath.Join(dir, ".git", "refs"), 0o755))
	folder, _ := os.Stat(dir)
	same, _ := os.Stat(filepath.Join(dir, "own/same"))

	changes := commit(t, dir, map[string]string{"own/same": "1", "own/changed": "2", "own/new/file": "2"})
	want := map[string]string{"own/same": "1", "own/changed": "2", "own/new/file": "2", ".git/HEAD": "ref", "CNAME": "example.com"}
	if got := contents(t, dir); !maps.Equal(got, want) || !slices.Equal(changes.Written, []string{"own/changed", "own/new/file"}) {
		t.Errorf("the folder holds %v after %+v", got, changes)
	}
	folderNow, _ := os.Stat(dir)
	sameNow, _ := os.Stat(filepath.Join(dir, "own/same"))
	if !os.SameFile(folder, folderNow) || !os.SameFile(same, sameNow) {
		t.Error("the folder, or a file that did not change, is another one now")
	}
	_, errKept := os.Stat(filepath.Join(dir, ".git", "refs"))
	_, errGone := os.Stat(filepath.Join(dir, "own", "old"))
	if beside, _ := os.ReadDir(filepath.Dir(dir)); errKept != nil || errGone == nil || len(beside) != 1 {
		t.Errorf("git's empty folder: %v; our empty folder: %v; beside the site: %v", errKept, errGone, beside)
	}
}

func TestNothingChangesBeforeCommit(t *testing.T) {
	dir := t.TempDir()
	before := map[string]string{"own": "1", "theirs": "1"}
	commit(t, dir, before)
	must(t, os.Symlink(t.TempDir(), filepath.Join(dir, "link")))
	before["link"] = ""
	s := stage(t, dir, map[string]string{"own": "2"})
	for _, name := range []string{"theirs", "theirs/file", "link/file"} {
		if err := s.Put(name, []byte("2")); !errors.Is(err, ErrForeign) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if got := contents(t, dir); !maps.Equal(got, before) {
		t.Errorf("the folder holds %v", got)
	}
}

// A reader who finds the first file new must find the last one new too.
func TestReadersNeverSeeAMixture(t *testing.T) {
	dir := t.TempDir()
	version := func(text string) map[string]string {
		files := map[string]string{}
		for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
			files["own-"+string(letter)] = text
		}
		return files
	}
	commit(t, dir, version(""))
	done := make(chan struct{})
	mixed := make(chan bool)
	go func() {
		for seen := false; ; {
			first, _ := os.ReadFile(filepath.Join(dir, "own-a"))
			last, err := os.ReadFile(filepath.Join(dir, "own-z"))
			seen = seen || err == nil && len(last) < len(first)
			select {
			case <-done:
				mixed <- seen
				return
			default:
			}
		}
	}()
	for n := range 40 {
		commit(t, dir, version(strings.Repeat("x", n+1)))
	}
	if close(done); <-mixed && runtime.GOOS != "windows" {
		t.Error("a reader saw files of two versions")
	}
}
