package project

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// NotesHoldCode reports whether the notes folder of the project in dir also has
// files that are not asrun's own, as a package of that name has.
func NotesHoldCode(dir string) bool {
	found := false
	_ = fs.WalkDir(os.DirFS(dir), NotesDir, func(name string, d fs.DirEntry, err error) error { // there may be no such folder
		if err == nil && d.Type().IsRegular() && !strings.HasPrefix(d.Name(), ".") && !strings.HasSuffix(name, "~") && !IsNoteFile(name) {
			found = true
			return fs.SkipAll
		}
		return err
	})
	return found
}

// Notes returns the notes folder. Where that also holds code, Markdown with no
// front matter, such as a README, is passed over and not taken for a broken note.
// So is the starter's note, while it is untouched and runs has none of its runs.
func (p *Project) Notes(runs evidence.Catalog) fs.FS {
	folder := os.DirFS(p.Path(NotesDir))
	p.warnOfMisnamedNotes(folder)
	if starterWaits(folder, runs) {
		p.WarnOnce(path.Join(NotesDir, StarterNote) + " is left out, since the starter fixture has not run: `asrun run " + starterSuite + "` runs it, or delete the note")
		folder = withoutStarter{folder}
	}
	if !NotesHoldCode(p.Dir) {
		return folder
	}
	return sharedNotes{folder, p}
}

// warnOfMisnamedNotes points out Markdown that is not taken for a note because of its name.
func (p *Project) warnOfMisnamedNotes(folder fs.FS) {
	entries, _ := fs.ReadDir(folder, ".") // there may be no such folder
	for _, e := range entries {
		extension := path.Ext(e.Name())
		isMarkdown := slices.Contains([]string{".md", ".markdown", ".mdown", ".mkd"}, strings.ToLower(extension))
		if isMarkdown && extension != ".md" && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			name := path.Join(NotesDir, e.Name())
			p.WarnOnce(name + " is not taken for a note: to check and publish it, rename it to " + strings.TrimSuffix(name, extension) + ".md")
		}
	}
}

type sharedNotes struct {
	fs.FS
	project *Project
}

func (s sharedNotes) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		if path.Ext(e.Name()) != ".md" {
			return false
		}
		text, err := fs.ReadFile(s.FS, path.Join(dir, e.Name()))
		// With claims it is meant as a note, and they must not go unchecked.
		if err != nil || bytes.HasPrefix(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("---")) || bytes.Contains(text, []byte("```claims")) {
			return false
		}
		s.project.WarnOnce(path.Join(NotesDir, dir, e.Name()) + " has no front matter, so it is not taken for a note")
		return true
	}), err
}
