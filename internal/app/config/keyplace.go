package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The environment variables that say where the signing key is, and how to decrypt it.
const (
	KeyVariable      = "ASRUN_KEY"
	PasswordVariable = "ASRUN_KEY_PASSWORD"
)

// ErrNoKey reports that there is no signing key where one was looked for.
var ErrNoKey = errors.New("no signing key")

// KeyFolder returns the folder of the user's default key, and of the keys that rotations made.
func KeyFolder() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w; set %s to the path of one", ErrNoKey, err, KeyVariable)
	}
	return filepath.Join(dir, "asrun"), nil
}

// DefaultKey returns the reference that ASRUN_KEY holds, or else the default key's path.
func DefaultKey() (string, error) {
	if ref := os.Getenv(KeyVariable); ref != "" {
		return ref, nil
	}
	dir, err := KeyFolder()
	return filepath.Join(dir, "asrun.key"), err
}

// IsKeyPath reports whether a key reference names a file, and not a variable or a KMS key.
func IsKeyPath(ref string) bool {
	return !strings.Contains(ref, "://") && !strings.Contains(ref, "-----BEGIN")
}

// KeyPaths returns every place on this machine where a signing key may be.
func KeyPaths() []string {
	var paths []string
	if dir, err := KeyFolder(); err == nil {
		paths = append(paths, dir)
	}
	if ref := os.Getenv(KeyVariable); ref != "" && IsKeyPath(ref) {
		if path, err := filepath.Abs(ref); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
