package gocache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
)

// A source sums up a project's files.
type source struct {
	// all changes with any file, and modules with those that choose the dependencies.
	// They only save work, so a weak sum will do.
	all, modules uint32
	// unseen is a digest of the files that C or assembly code includes and Go's cache
	// does not look at, since they are not its package's. It is nil if there are none.
	unseen []byte
}

func readSource(files fs.FS) (source, error) {
	all, modules := crc32.NewIEEE(), crc32.NewIEEE()
	include := regexp.MustCompile(`#[ \t]*(?:include|import|embed)[ \t]*["<]([^">\n]+)`)
	// Both hold paths by base name: those of the files, and those that would lie beside an includer.
	named, included := map[string][]string{}, map[string][]string{}
	isNative := false
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		fmt.Fprintln(all, name, crc32.ChecksumIEEE(data))
		if slices.Contains([]string{"go.mod", "go.sum", "go.work"}, d.Name()) {
			fmt.Fprintln(modules, name, crc32.ChecksumIEEE(data))
		}
		named[d.Name()] = append(named[d.Name()], name)
		isNative = isNative || path.Ext(name) == ".s" || path.Ext(name) == ".go" && bytes.Contains(data, []byte("\"C\"\n"))
		for _, m := range include.FindAllSubmatch(data, -1) {
			base := path.Base(string(m[1]))
			included[base] = append(included[base], path.Join(path.Dir(name), base))
		}
		return err
	})
	s := source{all: all.Sum32(), modules: modules.Sum32()}
	if err == nil && isNative {
		s.unseen, err = digestUnseen(files, named, included)
	}
	return s, err
}

func digestUnseen(files fs.FS, named, included map[string][]string) (digest []byte, _ error) {
	sum := sha256.New()
	for _, base := range slices.Sorted(maps.Keys(included)) {
		for _, name := range named[base] {
			isBeside := !slices.ContainsFunc(included[base], func(beside string) bool { return beside != name })
			if isBeside && slices.Contains([]string{".c", ".h", ".hh", ".hpp"}, path.Ext(name)) {
				continue
			}
			data, err := fs.ReadFile(files, name)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(data))
			digest = sum.Sum(nil)
		}
	}
	return digest, nil
}
