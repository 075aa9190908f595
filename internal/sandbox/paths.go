package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders hold the host's programs and libraries.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/nix/store", "/home/linuxbrew/.linuxbrew",
}

func inSystem(path string) bool {
	return slices.ContainsFunc(systemFolders, func(dir string) bool { return within(path, dir) })
}

// within reports whether the clean path is dir or lies under it.
func within(path, dir string) bool {
	const sep = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, sep)+sep)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
