package testcmd

import (
	"fmt"
	"io/fs"
	"os"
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

// copied returns the files for the sandbox's work folder, and the links that it leaves out.
func (p *plan) copied() (_ fs.FS, links []string) {
	l := listedFS{os.DirFS(p.Root).(fs.ReadLinkFS), map[string]bool{}}
	for _, name := range p.Files {
		if p.isMounted(name) {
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

func (p *plan) isMounted(name string) bool {
	return slices.ContainsFunc(p.mounted, func(dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
}

func (l listedFS) show(name string) {
	for ; name != "." && !l.shown[name]; name = path.Dir(name) {
		l.shown[name] = true
	}
}

// mount makes a host path visible at its own path. One inside the project also
// takes its place in the copy, which not every sandbox can put at the project's path.
func (p *plan) mount(host string, access sandbox.Access) {
	if rel, ok := p.inProject(host); ok {
		p.mounted = append(p.mounted, rel)
		p.spec.Mounts = append(p.spec.Mounts, sandbox.Mount{Host: host, At: sandbox.Work + "/" + rel, Access: access})
		if p.traits.WorkAt || access == sandbox.Dependencies {
			return
		}
	}
	p.spec.Mounts = append(p.spec.Mounts, sandbox.Mount{Host: host, Access: access})
}

// inProject names a host path from Root, if it lies below it.
func (c *Command) inProject(host string) (string, bool) {
	rel, err := filepath.Rel(c.Root, host)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

// host returns the host's path for names from Root.
func (c *Command) host(names ...string) string {
	return filepath.Join(c.Root, filepath.FromSlash(path.Join(names...)))
}

func (p *plan) env(name string) string {
	for _, pair := range p.spec.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (p *plan) setEnv(name, value string) {
	p.spec.Env = slices.DeleteFunc(p.spec.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	p.spec.Env = append(p.spec.Env, name+"="+value)
}

// extendEnv adds to a variable that holds a list.
func (p *plan) extendEnv(name, separator, value string) {
	if before := p.env(name); before != "" {
		value = before + separator + value
	}
	p.setEnv(name, value)
}

func matches(pattern, name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
