// Package place finds where in the repository a test is written. It gives no
// answer rather than a guess.
package place

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// longest bounds the work for one name. No system has longer paths.
const longest = 4 << 10

// An Index knows a repository's files. All names start at the project's folder,
// and begin with "../" for a file elsewhere in the repository. A nil Index knows none.
type Index struct {
	dir  string
	list func() []string
	// files has each name, and endings the one file that ends so, or "" if several do.
	files   map[string]bool
	endings map[string]string
	// modules has the folder of each Go module, or "" if several have its path.
	modules map[string]string
}

// New returns the index for the project in dir. list may be nil, and is called
// once, when it is first needed.
func New(dir string, list func() []string) *Index { return &Index{dir: dir, list: list} }

// Known reports whether there are files to look among.
func (x *Index) Known() bool {
	if x == nil {
		return false
	}
	if x.files == nil && x.list != nil {
		x.files, x.endings = map[string]bool{}, map[string]string{}
		for _, file := range x.list() {
			x.add(file)
		}
	}
	return len(x.files) > 0
}

func (x *Index) add(file string) {
	if x.files[file] {
		return
	}
	x.files[file] = true
	for ending, more := file, true; more; _, ending, more = strings.Cut(ending, "/") {
		if _, taken := x.endings[ending]; taken {
			x.endings[ending] = ""
		} else {
			x.endings[ending] = file
		}
	}
}

// IsAbsolute knows the paths of every system.
func IsAbsolute(file string) bool {
	return strings.HasPrefix(file, "/") || strings.HasPrefix(file, `\`) || len(file) > 2 && file[1] == ':'
}

// Has reports whether a name is exactly that of a file.
func (x *Index) Has(file string) bool { return x.Known() && x.files[file] }

// Find returns the one file that a tool may mean by a name, or "". The tool may
// have named it from a folder of its own choice, or in another checkout.
func (x *Index) Find(name string) string {
	if x.Has(name) {
		return name
	}
	if !x.Known() || len(name) > longest {
		return ""
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	switch {
	case x.files[name]:
		return name
	case IsAbsolute(name):
		return x.inCheckout(name)
	}
	file := x.endings[name]
	if file != "" && x.dir != "" {
		// A file that git does not have, such as a generated one, is not its namesake in another folder.
		if _, err := os.Lstat(filepath.Join(x.dir, filepath.FromSlash(name))); err == nil {
			return ""
		}
	}
	return file
}

// Ending returns the one file whose name ends so, or "".
func (x *Index) Ending(name string) string {
	if !x.Known() {
		return ""
	}
	return x.endings[name]
}

// inCheckout returns the longest ending of a path that is a whole name, from the
// project's folder or from one above it.
func (x *Index) inCheckout(name string) string {
	for ending, more := name, true; more; _, ending, more = strings.Cut(ending, "/") {
		if folder, _, _ := strings.Cut(ending, "/"); slices.Contains(installed, folder) {
			return ""
		}
		file, ok := x.endings[ending]
		if !ok {
			continue
		}
		if x.files[ending] {
			return ending
		}
		if strings.TrimLeft(strings.TrimSuffix(file, ending), "./") == "" {
			return file
		}
		return ""
	}
	return ""
}

// installed are the folders that hold other projects' files.
var installed = []string{"node_modules", "site-packages", "dist-packages", "vendor"}

// InPackage returns a file of the Go package with an import path, or "".
func (x *Index) InPackage(pkg, base string) string {
	if !x.Known() || len(pkg) > longest {
		return ""
	}
	if x.modules == nil {
		x.readModules()
	}
	for module := pkg; module != "." && module != "/"; module = path.Dir(module) {
		if dir, ok := x.modules[module]; ok {
			if file := path.Join(dir, pkg[len(module):], base); dir != "" && x.files[file] {
				return file
			}
			break
		}
	}
	return ""
}

func (x *Index) readModules() {
	x.modules = map[string]string{}
	for file := range x.files {
		if path.Base(file) != "go.mod" {
			continue
		}
		module := modulePath(filepath.Join(x.dir, filepath.FromSlash(file)))
		if _, taken := x.modules[module]; taken {
			x.modules[module] = ""
		} else {
			x.modules[module] = path.Dir(file)
		}
	}
}

// modulePath returns "" for a file that cannot be read, whose packages then have no place.
func modulePath(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 64<<10))
	return modfile.ModulePath(head)
}
