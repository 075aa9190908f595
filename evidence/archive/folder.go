package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/asrun-dev/asrun/evidence"
)

// OpenFolder opens the site in dir. It follows no link out of dir.
func OpenFolder(dir string) (*Archive, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", dir, ErrNotArchive, errors.Unwrap(err))
	}
	a, err := Open(folder{root})
	if errors.Is(err, ErrMissing) {
		if _, statErr := root.Lstat("evidence"); statErr != nil {
			err = fmt.Errorf("%s: %w: it has no %s", dir, ErrNotArchive, evidence.ManifestPath)
		}
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return a, nil
}

// ErrNotArchive reports a place that holds no site or export at all, as
// opposed to a damaged one.
var ErrNotArchive = errors.New("not a site or an export")

type folder struct{ *os.Root }

func (f folder) Get(path string, limit int64) ([]byte, error) {
	// Opening a pipe would hang, and a link can be aimed elsewhere afterwards.
	info, err := f.Lstat(path)
	if err != nil {
		return nil, folderError(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("is not a regular file")
	}
	file, err := f.Open(path)
	if err != nil {
		return nil, folderError(err)
	}
	defer file.Close()
	return readLimited(file, info.Size(), limit)
}

func folderError(err error) error {
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return fs.ErrNotExist
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: %w", evidence.ErrUnreachable, fs.ErrPermission)
	}
	return err
}

// readLimited reads as [Files.Get] must. size is a hint, or negative.
func readLimited(r io.Reader, size, limit int64) ([]byte, error) {
	var data bytes.Buffer
	data.Grow(int(max(0, min(size, limit, largestChunk))) + bytes.MinRead)
	_, err := data.ReadFrom(io.LimitReader(r, limit+1))
	return data.Bytes(), err
}

// list leaves out the top .git, since a site is often a branch's checkout.
func (f folder) list() ([]string, error) {
	var paths []string
	err := fs.WalkDir(f.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return folderError(err)
		case path == ".git" && entry.IsDir():
			return fs.SkipDir
		case path != ".git" && !entry.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}
