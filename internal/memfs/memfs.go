// Package memfs presents bytes in memory as a read-only [fs.FS]. Unlike
// testing/fstest, it may be linked into the binary.
package memfs

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// FS holds regular files by their slash-separated paths, which must satisfy
// [fs.ValidPath]. Folders are implied by the paths.
type FS map[string]File

// File is the content and the permission bits of a file.
type File struct {
	Data []byte
	Mode fs.FileMode
}

const dirMode = fs.ModeDir | 0o555

// Open implements [fs.FS].
func (f FS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if file, ok := f[name]; ok {
		return OpenFile(file.info(path.Base(name)), file.Data), nil
	}
	entries, err := f.list(name)
	if err != nil {
		return nil, err
	}
	return OpenDir(NewInfo(path.Base(name), dirMode, 0), entries), nil
}

func (f File) info(name string) fs.FileInfo { return NewInfo(name, f.Mode.Perm(), int64(len(f.Data))) }

// list returns the entries of a folder, sorted by name.
func (f FS) list(dir string) ([]fs.DirEntry, error) {
	prefix := dir + "/"
	if dir == "." {
		prefix = ""
	}
	children := map[string]fs.FileInfo{}
	for name, file := range f {
		rest, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		if !fs.ValidPath(name) || name == "." {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
		}
		child, _, nested := strings.Cut(rest, "/")
		if !nested {
			children[child] = file.info(child)
		} else if children[child] == nil {
			children[child] = NewInfo(child, dirMode, 0)
		}
	}
	if len(children) == 0 && dir != "." {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(children)) {
		entries = append(entries, fs.FileInfoToDirEntry(children[name]))
	}
	return entries, nil
}
