package project

import (
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// StarterNote is the note that `init` writes about its starter fixture.
const StarterNote = "exit-0-is-not-a-pass.md"

const (
	starterSuite = "user-id"
	// starterDigest is of that note's text, less its date.
	starterDigest = "a8eb26468e20f4075b1db053f94de297af5a7e6c49e7b445b436015f80e7c1b2"
)

// starterWaits reports whether the starter's note is as `init` wrote it, in a
// project that has recorded other runs and none of the starter.
func starterWaits(notes fs.FS, runs evidence.Catalog) bool {
	text, err := fs.ReadFile(notes, StarterNote)
	if err != nil || evidence.Digest(regexp.MustCompile(`(?m)^date: .*\n|\r`).ReplaceAll(text, nil)) != starterDigest {
		return false
	}
	all, err := runs.Series()
	return err == nil && len(all) > 0 && !slices.ContainsFunc(all, func(s evidence.Series) bool { return s.Suite == starterSuite })
}

type withoutStarter struct{ fs.FS }

func (w withoutStarter) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return path.Join(dir, e.Name()) == StarterNote }), err
}
