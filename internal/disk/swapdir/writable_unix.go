//go:build unix

package swapdir

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// writable keeps an exchange from getting around a folder's being read-only.
func writable(dir string) error {
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return &fs.PathError{Op: "write", Path: dir, Err: err}
	}
	return nil
}
