package verify

import (
	"fmt"
	"strconv"

	"github.com/asrun-dev/asrun/evidence/archive"
)

// rendererNumber reads a renderer's name, which has one spelling for each number. It returns 0 for any other text.
func rendererNumber(name string) int {
	n, err := strconv.ParseInt(name, 10, 32)
	if err != nil || n < 1 || strconv.FormatInt(n, 10) != name {
		return 0
	}
	return int(n)
}

// checkRenderer returns an error for a name that no honest site has. Pages by
// another renderer go unchecked, so a forger would pick one. earlier may be nil.
func checkRenderer(a *archive.Archive, earlier *state) error {
	var seen int
	if earlier != nil {
		seen = rendererNumber(earlier.Renderer)
	}
	name := a.Renderer()
	switch n := rendererNumber(name); {
	case name == "" && seen > 0 && !a.CanList():
		// A folder or an export can be seen to hold no pages. A server cannot.
		return fmt.Errorf("names no renderer and lists no pages, but the saved state has seen pages by renderer %d", seen)
	case name == "":
	case n == 0:
		return fmt.Errorf("names the renderer %.40q, which is no version number", name)
	case n < a.Version():
		return fmt.Errorf("names renderer %d, which is older than its own format, version %d", n, a.Version())
	case n < seen:
		return fmt.Errorf("names renderer %d, but the saved state has seen renderer %d", n, seen)
	}
	return nil
}

// checkFormat returns an error for a manifest that went back to older, weaker rules. earlier may be nil.
func checkFormat(a *archive.Archive, earlier *state) error {
	if earlier != nil && a.Version() < earlier.Manifest {
		return fmt.Errorf("has format version %d, but the saved state has seen version %d", a.Version(), earlier.Manifest)
	}
	return nil
}
