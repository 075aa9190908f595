package source

import (
	"fmt"
	"testing"

	"github.com/asrun-dev/asrun/internal/git"
)

func TestAListingHasEveryFileWhateverWasSortedBefore(t *testing.T) {
	files := map[string]git.Entry{"a": {Object: "1"}, "b": {Object: "2"}, "c": {Object: "3"}, "left out": {}}
	for _, sorted := range [][]string{nil, {"a", "c", "gone", "left out"}, {"a", "b", "c", "gone", "left out"}} {
		got := listingOf(files, func(name string) bool { return name != "left out" }, sorted...)
		if fmt.Sprint(got) != "[{a {1 }} {b {2 }} {c {3 }}]" {
			t.Errorf("with %q: %v", sorted, got)
		}
	}
}
