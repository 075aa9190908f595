package memfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"
)

// NewInfo describes a file, link or folder that has no modification time. With
// [OpenFile] and [OpenDir], it serves file systems that fetch content on demand.
func NewInfo(name string, mode fs.FileMode, size int64) fs.FileInfo { return info{name, mode, size} }

type info struct {
	name string
	mode fs.FileMode
	size int64
}

func (i info) Name() string      { return i.name }
func (i info) Size() int64       { return i.size }
func (i info) Mode() fs.FileMode { return i.mode }
func (i info) IsDir() bool       { return i.mode.IsDir() }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }

// OpenFile returns an open file that reads data.
func OpenFile(info fs.FileInfo, data []byte) fs.File { return &openFile{info, bytes.NewReader(data)} }

type openFile struct {
	info fs.FileInfo
	*bytes.Reader
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*openFile) Close() error                 { return nil }

func (f *openFile) ReadDir(int) ([]fs.DirEntry, error) {
	return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: errors.New("is not a folder")}
}

// OpenDir returns an open folder that lists entries.
func OpenDir(info fs.FileInfo, entries []fs.DirEntry) fs.File { return &openDir{info, entries} }

type openDir struct {
	info     fs.FileInfo
	unlisted []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (*openDir) Close() error                 { return nil }

func (d *openDir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.info.Name(), Err: errors.New("is a folder")}
}

func (d *openDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.unlisted) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unlisted) {
		n = len(d.unlisted)
	}
	entries := append([]fs.DirEntry{}, d.unlisted[:n]...)
	d.unlisted = d.unlisted[n:]
	return entries, nil
}
