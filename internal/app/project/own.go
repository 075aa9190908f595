package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/disk"
)

// Own is a set of kinds of asrun's own files, as opposed to the project's code.
type Own uint

// The kinds.
const (
	// OwnKeys are the signing keys.
	OwnKeys Own = 1 << iota
	// ownStores are the ledger's folder and git's.
	ownStores
	// OwnSites are the folders that hold a published site.
	OwnSites
	// OwnNotes are the notes, with their images and pins.
	OwnNotes

	// OwnSecrets are the signing keys, the ledger's folder and git's.
	OwnSecrets = OwnKeys | ownStores
	// OwnAll is every kind.
	OwnAll = OwnSecrets | OwnSites | OwnNotes
)

// OwnPaths returns the absolute paths of the files and folders of these kinds.
// It is the one definition of what is asrun's own.
func (p *Project) OwnPaths(kinds Own) []string {
	var paths []string
	if kinds&OwnKeys != 0 {
		paths = config.KeyPaths()
	}
	if kinds&ownStores != 0 {
		paths = append(paths, p.Path(StateDir))
		// The repository may begin above the project.
		for dir := p.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			paths = append(paths, filepath.Join(dir, ".git"))
		}
	}
	if kinds&OwnSites != 0 {
		// Many projects have a public/ folder of their own, which is not a site.
		paths = append(paths, slices.DeleteFunc(p.SitePlaces(), func(dir string) bool { return !isSite(dir) })...)
	}
	if kinds&OwnNotes != 0 {
		paths = append(paths, p.Path(NotesDir))
	}
	return paths
}

// IsOwn reports whether a path is or lies under one of [Project.OwnPaths], links resolved.
func (p *Project) IsOwn(path string, kinds Own) bool {
	path = disk.RealPath(path)
	return slices.ContainsFunc(p.OwnPaths(kinds), func(own string) bool {
		return disk.IsUnder(disk.RealPath(own), path) || isSameFile(own, path)
	})
}

// isSameFile catches another name for a file, such as a hard link.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Without returns the files that are not asrun's own of these kinds. Their names
// are relative to the project's folder.
func (p *Project) Without(files []string, kinds Own) []string {
	files = slices.Clone(files)
	for _, path := range p.OwnPaths(kinds) {
		if dir, inside := p.NameOf(path); inside {
			files = slices.DeleteFunc(files, func(name string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
		}
	}
	return files
}

// IsGeneratedFolder reports whether a folder holds what asrun, git or npm made,
// for this project or another, so that a search for its files or reports skips it.
func IsGeneratedFolder(dir string) bool {
	return slices.Contains([]string{".git", StateDir, "node_modules"}, filepath.Base(dir)) || isSite(dir)
}

// isSite reports whether dir is the top of a published site, even a damaged one.
func isSite(dir string) bool {
	return slices.ContainsFunc([]string{evidence.ManifestPath, evidence.ManifestBundlePath}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// inSite reports whether dir is part of a published site. Trust and sandbox
// settings never come from one, so an asrun.yaml there makes no project.
func inSite(dir string) bool {
	return isSite(dir) || dir != filepath.Dir(dir) && inSite(filepath.Dir(dir))
}

// sitesFile lists the folders, other than the default, that were published to.
const sitesFile = StateDir + "/sites"

// SitePlaces returns the site's default folder, and any other folder that the
// project published to and that still holds a site.
func (p *Project) SitePlaces() []string {
	text, _ := os.ReadFile(p.Path(sitesFile)) // most projects have none
	others := slices.DeleteFunc(strings.Split(string(text), "\n"), func(dir string) bool { return dir == "" || !isSite(dir) })
	return append([]string{p.Path(SiteDir)}, others...)
}

// AddSitePlace remembers that a site was published to dir.
func (p *Project) AddSitePlace(dir string) error {
	known := p.SitePlaces()
	if slices.Contains(known, dir) {
		return nil
	}
	return os.WriteFile(p.Path(sitesFile), []byte(strings.Join(append(known[1:], dir), "\n")+"\n"), 0o600)
}

// PinnedSuffix ends the name of the export that `note pin` writes beside a note.
const PinnedSuffix = ".evidence"

// Pins returns the paths of the notes' exports.
func (p *Project) Pins() []string {
	entries, _ := os.ReadDir(p.Path(NotesDir)) // a project need have no notes
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), PinnedSuffix) {
			files = append(files, filepath.Join(p.Path(NotesDir), entry.Name()))
		}
	}
	return files
}
