package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/internal/memfs"
)

// A Tree is the project's folder as a commit has it: an [fs.FS] that reads from
// git's objects, with no filter applied and no submodule. It follows links
// that stay inside it, is safe for concurrent use, and must be closed.
type Tree struct {
	entries map[string]*entry

	mu       sync.Mutex
	reader   *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

// An entry is a file, link or folder of a [Tree].
type entry struct {
	object   string
	mode     fs.FileMode
	size     int64
	children []fs.DirEntry
}

func (e *entry) info(name string) fs.FileInfo { return memfs.NewInfo(path.Base(name), e.mode, e.size) }

// Tree returns the project's folder at a revision. It is empty where the
// commit has no such folder.
func (r *Repo) Tree(ctx context.Context, rev string) (*Tree, error) {
	c, err := r.readCommit(ctx, rev)
	if err != nil {
		return nil, err
	}
	out, err := r.output(ctx, "", "ls-tree", "-r", "-z", "--long", c.ID)
	if err != nil {
		return nil, err
	}
	t := &Tree{entries: map[string]*entry{".": {mode: fs.ModeDir | 0o755}}}
	for _, record := range records(out) {
		facts, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(facts); len(f) == 4 && Mode(f[0]).FileMode() != 0 && fs.ValidPath(name) {
			size, _ := strconv.ParseInt(f[3], 10, 64) // a partial clone may lack the object
			t.add(name, &entry{object: f[2], mode: Mode(f[0]).FileMode(), size: size})
		}
	}
	t.reader = r.command(ctx, "cat-file", "--batch")
	if t.requests, err = t.reader.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := t.reader.StdoutPipe()
	if err != nil {
		return nil, err
	}
	t.answers = bufio.NewReader(answers)
	if err := t.reader.Start(); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Tree) add(name string, e *entry) {
	t.entries[name] = e
	dir := path.Dir(name)
	if t.entries[dir] == nil {
		t.add(dir, &entry{mode: fs.ModeDir | 0o755})
	}
	t.entries[dir].children = append(t.entries[dir].children, fs.FileInfoToDirEntry(e.info(name)))
}

// Close ends the git process that reads the files.
func (t *Tree) Close() error { return errors.Join(t.requests.Close(), t.reader.Wait()) }

// Files returns the names of all files and links, sorted.
func (t *Tree) Files() []string {
	var names []string
	for name, e := range t.entries {
		if !e.mode.IsDir() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Open implements [fs.FS].
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.find(name, true)
	var content []byte
	if err == nil && !e.mode.IsDir() {
		content, err = t.read(e)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	if e.mode.IsDir() {
		return memfs.OpenDir(e.info(name), e.children), nil
	}
	return memfs.OpenFile(e.info(name), content), nil
}

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	e, err := t.find(name, false)
	if err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return e.info(name), nil
}

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) {
	e, err := t.find(name, false)
	if err == nil && e.mode&fs.ModeSymlink == 0 {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	target, err := t.read(e)
	return string(target), err
}

// find looks a name up through the links in its folders, and through its last
// element too if follow is set.
func (t *Tree) find(name string, follow bool) (*entry, error) {
	const mostLinks = 40
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	at, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		e := t.entries[next]
		if e == nil {
			return nil, fs.ErrNotExist
		}
		if e.mode&fs.ModeSymlink == 0 || len(rest) == 0 && !follow {
			at = next
			continue
		}
		target, err := t.read(e)
		if err != nil {
			return nil, err
		}
		links++
		if links > mostLinks || path.IsAbs(string(target)) {
			return nil, fs.ErrNotExist
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return t.entries[at], nil
}

func (t *Tree) read(e *entry) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := fmt.Fprintln(t.requests, e.object); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	_, _, content, err := readObject(t.answers)
	return content, err
}
