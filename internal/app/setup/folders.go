package setup

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/git"
)

// chooseSite finds a folder for the site that the project does not use, and sets it
// in the asrun.yaml among files. It returns the ignore rule for it, if it may have one.
func (done *Initialized) chooseSite(ctx context.Context, files map[string][]byte, host project.Host) []string {
	done.Site = config.DefaultSiteDir
	data, err := os.ReadFile(filepath.Join(done.Dir, config.File))
	if err != nil {
		for n := 1; done.isTaken(ctx, done.Site); n++ {
			done.Site = strings.TrimSuffix(fmt.Sprint("asrun-public-", n), "-1")
		}
		if done.Site != config.DefaultSiteDir {
			files[config.File] = bytes.Replace(files[config.File], []byte("\nsite:\n"), []byte("\nsite:\n  dir: "+done.Site+"\n"), 1)
		}
	} else if settings, err := config.Parse(data); err == nil {
		done.Site = filepath.ToSlash(filepath.Clean(settings.Site.Dir))
	}
	switch {
	case !filepath.IsLocal(done.Site):
		return nil
	case done.isTaken(ctx, done.Site):
		host.Warnf("the project uses %s for files of its own: set site.dir in %s to a folder for the site alone", done.Site, config.File)
		return nil
	case git.Tracks(ctx, filepath.Join(done.Dir, done.Site)):
		return nil // a site that is committed on purpose
	}
	return []string{"/" + done.Site + "/"}
}

// isTaken reports whether a name is in use for something other than a site.
func (done *Initialized) isTaken(ctx context.Context, name string) bool {
	dir := filepath.Join(done.Dir, name)
	_, err := os.Lstat(dir)
	return !project.IsSite(dir) && (err == nil || git.Tracks(ctx, dir))
}

// leaveNotesAlone takes the starter's note out of files where the notes folder holds code.
func (done *Initialized) leaveNotesAlone(files map[string][]byte, host project.Host) {
	before := len(files)
	if project.NotesHoldCode(done.Dir) {
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return project.IsNoteFile(name) })
	}
	if len(files) < before {
		host.Warnf("%s holds files of the project, so the starter's note was not written there", project.NotesDir)
	}
}
