// Package disk writes files whole or not at all, and compares paths.
package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Create writes a file that must not exist yet, and leaves none if it fails.
func Create(path string, data []byte, mode fs.FileMode) error {
	return CreateWith(path, mode, bytesTo(data))
}

func bytesTo(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// CreateWith is [Create] for content that write produces.
func CreateWith(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Replace writes a file whole or not at all.
func Replace(path string, data []byte) error { return ReplaceWith(path, 0o644, bytesTo(data)) }

// ReplaceWith is [Replace] for content that write produces.
func ReplaceWith(path string, mode fs.FileMode, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file; name one", path)
	}
	temp := filepath.Join(filepath.Dir(path), tempPrefix(path)+rand.Text()[:tempLetters])
	if err := CreateWith(temp, mode, write); err != nil {
		if fault, ok := errors.AsType[*fs.PathError](err); ok && fault.Path == temp {
			return fmt.Errorf("cannot write %s: %w", path, fault.Err)
		}
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

// A replacement is written under tempPrefix and so many random letters, and then renamed.
const tempLetters = 8

func tempPrefix(path string) string { return "." + filepath.Base(path) + ".asrun-" }

// RemoveLeftovers removes what killed calls of [ReplaceWith] left beside path,
// which must be free of links. A call that is still at work then fails.
func RemoveLeftovers(path string) error {
	entries, err := os.ReadDir(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), tempPrefix(path)); ok && len(rest) == tempLetters && entry.Type().IsRegular() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(filepath.Dir(path), entry.Name())))
		}
	}
	return err
}

// Exists reports whether path leads to a file or folder that can be examined.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// RealPath makes a path absolute, and resolves links as far as it exists.
func RealPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// IsUnder reports whether path is dir or lies under it. It looks only at the
// names, so both must be absolute, or both relative, and free of links.
func IsUnder(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
