package git

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// An entry is a file, link or folder of a [Tree], and its own [fs.FileInfo].
type entry struct {
	name     string
	object   string
	mode     fs.FileMode
	size     int64
	children []fs.DirEntry
}

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return e.size }
func (e *entry) Mode() fs.FileMode  { return e.mode }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.mode.IsDir() }
func (e *entry) Sys() any           { return nil }

// A file is an open entry.
type file struct {
	entry   *entry
	content *strings.Reader
	listed  int
}

func (f *file) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f *file) Close() error               { return nil }

func (f *file) Read(buf []byte) (int, error) {
	if f.entry.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: f.entry.name, Err: errors.New("is a folder")}
	}
	return f.content.Read(buf)
}

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	if !f.entry.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: f.entry.name, Err: errors.New("is not a folder")}
	}
	rest := f.entry.children[f.listed:]
	if n > 0 && len(rest) == 0 {
		return nil, io.EOF
	}
	if n > 0 {
		rest = rest[:min(n, len(rest))]
	}
	f.listed += len(rest)
	return append([]fs.DirEntry{}, rest...), nil
}
