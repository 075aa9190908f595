package gocache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/asrun-dev/asrun/internal/disk"
)

const (
	// mostBytes bounds the caches of all projects together.
	mostBytes = 4 << 30
	// keptFor is how long a cache outlasts its last use.
	keptFor = 14 * 24 * time.Hour
	// doneFor is how long a build counts as compiled. It may rest on the host's cache, which Go trims.
	doneFor = 24 * time.Hour
)

func newLock(base string) *flock.Flock { return flock.New(filepath.Join(base, "lock")) }

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func isNewer(path string, age time.Duration) bool { return time.Since(modified(path)) < age }

func storedSize(dir string) int64 {
	text, _ := os.ReadFile(filepath.Join(dir, sizeFile))
	size, _ := strconv.ParseInt(string(text), 10, 64)
	return size
}

// eachFile calls do for the files in one of the cache's folders.
func (c *Cache) eachFile(folder string, do func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(c.path(folder), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			do(path, info)
		}
		return nil
	})
}

// takeStock saves the cache's size, and forgets builds that are no longer done.
func (c *Cache) takeStock() {
	var size int64
	c.eachFile(entriesFolder, func(_ string, info fs.FileInfo) { size += info.Size() })
	_ = os.WriteFile(c.path(sizeFile), strconv.AppendInt(nil, size, 10), 0o644)
	c.eachFile(doneFolder, func(path string, info fs.FileInfo) {
		if time.Since(info.ModTime()) > doneFor {
			_ = os.Remove(path)
		}
	})
}

// refresh keeps the entries' times under an hour old. Go would touch each older one
// that it uses, and so copy it into the throw-away layer on every run.
func (c *Cache) refresh() {
	if now := time.Now(); !isNewer(c.path(entriesFolder), 30*time.Minute) {
		c.eachFile(entriesFolder, func(path string, _ fs.FileInfo) { _ = os.Chtimes(path, now, now) })
		_ = os.Chtimes(c.path(entriesFolder), now, now)
	}
}

// trim removes the caches whose project is gone or long unused, and those that do not
// fit beside the ones used later. It does nothing while any is in use.
func trim(base string, room int64) {
	lock := newLock(base)
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		return
	}
	entries, _ := os.ReadDir(base)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() })
	lastUse := func(e fs.DirEntry) time.Time { return modified(filepath.Join(base, e.Name(), rootFile)) }
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return lastUse(b).Compare(lastUse(a)) })
	for _, e := range entries {
		dir := filepath.Join(base, e.Name())
		root, _ := os.ReadFile(filepath.Join(dir, rootFile))
		if size := storedSize(dir); size <= room && disk.Exists(string(root)) && time.Since(lastUse(e)) < keptFor {
			room -= size
		} else {
			_ = os.RemoveAll(dir)
		}
	}
}
