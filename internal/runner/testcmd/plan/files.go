package plan

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// listedFS shows only some of a folder's files.
type listedFS struct {
	fs.ReadLinkFS
	// shown holds the files and the folders above them.
	shown map[string]bool
}

func (l listedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(l.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !l.shown[path.Join(name, e.Name())] }), err
}

// Copied returns the files for the sandbox's work folder, and the links that it leaves out.
func (p *Plan) Copied() (_ fs.FS, links []string) {
	l := listedFS{p.tree(), map[string]bool{}}
	for _, name := range p.Files {
		if p.IsMounted(name) {
			continue
		}
		if target, err := l.ReadLink(name); err == nil && (filepath.IsAbs(target) || !fs.ValidPath(path.Join(path.Dir(name), target))) {
			p.Warn(fmt.Sprintf("%s is not copied into the sandbox: it is a link to %s, outside the copy", name, target))
			links = append(links, name)
			continue
		}
		if _, stale := slices.BinarySearch(p.Stale, name); stale {
			name = path.Dir(name)
		}
		l.show(name)
	}
	l.show(path.Clean(p.Dir)) // the command needs its folder, even with no file in it
	return l, links
}

// IsMounted reports whether a name, from Root, lies in a folder that is mounted.
func (p *Plan) IsMounted(name string) bool {
	return slices.ContainsFunc(p.Mounted, func(dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
}

func (l listedFS) show(name string) {
	for ; name != "." && !l.shown[name]; name = path.Dir(name) {
		l.shown[name] = true
	}
}

// Mount makes a host path visible at its own path. One inside the project also
// takes its place in the copy, which not every sandbox can put at the project's path.
func (p *Plan) Mount(host string, access sandbox.Access) {
	if rel, ok := p.InProject(host); ok {
		p.Mounted = append(p.Mounted, rel)
		p.Spec.Mounts = append(p.Spec.Mounts, sandbox.Mount{Host: host, At: sandbox.Work + "/" + rel, Access: access})
		if p.Traits.WorkAt || access == sandbox.Dependencies {
			return
		}
	}
	p.Spec.Mounts = append(p.Spec.Mounts, sandbox.Mount{Host: host, Access: access})
}

// Matches reports whether a name matches a doublestar pattern.
func Matches(pattern, name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
