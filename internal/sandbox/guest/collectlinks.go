package guest

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// mostLinks keeps the end of a case small.
const mostLinks = 20

// hidesMatch reports whether a link stands for a file that pattern would match,
// and that is neither the case's input nor matched under its own name.
func (sc *scratch) hidesMatch(pattern, link string) bool {
	target, info := sc.resolve(link)
	if info == nil {
		return doublestar.MatchUnvalidated(pattern, link)
	}
	hides := false
	_ = fs.WalkDir(sc.root.FS(), target, func(name string, d fs.DirEntry, _ error) error { // what cannot be read cannot be collected
		if d == nil || !d.Type().IsRegular() || doublestar.MatchUnvalidated(pattern, name) ||
			!doublestar.MatchUnvalidated(pattern, link+strings.TrimPrefix(name, target)) {
			return nil
		}
		if info, err := d.Info(); err == nil && !info.ModTime().Equal(sc.stamp) {
			hides = true
			return fs.SkipAll
		}
		return nil
	})
	return hides
}

// resolve returns what a link leads to, or no info if that is not among the case's files.
func (sc *scratch) resolve(name string) (string, fs.FileInfo) {
	for range 8 {
		info, err := sc.root.Lstat(name)
		if err != nil || slices.Contains(sc.mounted, name) {
			break
		}
		if info.Mode().Type() != fs.ModeSymlink {
			return name, info
		}
		target, err := sc.root.Readlink(name)
		if rest, inside := strings.CutPrefix(target, sc.work+"/"); inside {
			name = path.Join("work", rest)
		} else if err == nil && !path.IsAbs(target) {
			name = path.Join(path.Dir(name), target)
		} else {
			break
		}
	}
	return "", nil
}

// noteLink adds a link to those of a case's end, if it hides a match.
func (sc *scratch) noteLink(end *wire.End, pattern, link string) {
	name, inWork := strings.CutPrefix(link, "work/")
	if inWork && len(end.Links) < mostLinks && sc.hidesMatch(pattern, link) {
		end.Links = append(end.Links, wire.SkippedLink{Path: name, Pattern: strings.TrimPrefix(pattern, "work/")})
	}
}
