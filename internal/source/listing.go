package source

import (
	"maps"
	"slices"

	"github.com/asrun-dev/asrun/internal/git"
)

// A listing is files sorted by name.
type listing []listed

type listed struct {
	name string
	git.Entry
}

// listingOf lists the files that keep accepts. It need not sort them if they
// are all among sorted, which must have no name twice.
func listingOf(files map[string]git.Entry, keep func(name string) bool, sorted ...string) listing {
	l := make(listing, 0, len(files))
	for _, name := range sorted {
		if e, ok := files[name]; ok {
			l = append(l, listed{name, e})
		}
	}
	if len(l) < len(files) {
		return listingOf(files, keep, slices.Sorted(maps.Keys(files))...)
	}
	return slices.DeleteFunc(l, func(f listed) bool { return !keep(f.name) })
}

func anyName(string) bool { return true }

// differing returns, sorted, those of the files that only one listing has, or that differ, which keep accepts.
func differing(a, b listing, keep func(name string) bool) (names []string) {
	for len(a)+len(b) > 0 {
		var name string
		switch {
		case len(a) > 0 && len(b) > 0 && a[0].name == b[0].name:
			same := a[0] == b[0]
			if name, a, b = a[0].name, a[1:], b[1:]; same {
				continue
			}
		case len(b) == 0 || len(a) > 0 && a[0].name < b[0].name:
			name, a = a[0].name, a[1:]
		default:
			name, b = b[0].name, b[1:]
		}
		if keep(name) {
			names = append(names, name)
		}
	}
	return names
}
