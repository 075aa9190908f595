package format_test

import (
	"slices"
	"testing"

	"github.com/asrun-dev/asrun/ingest/internal/format"
)

func TestExtendPathLeavesTheSharedPathAlone(t *testing.T) {
	shared := append(make([]string, 0, 4), "suite")
	a, b := format.ExtendPath(shared, " ", "\x1b[1ma"), format.ExtendPath(shared, "b")
	if !slices.Equal(a, []string{"suite", "a"}) || !slices.Equal(b, []string{"suite", "b"}) {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestWithDetail(t *testing.T) {
	for _, c := range [][3]string{{"no", "Error: no\n at a", "Error: no\n at a"}, {"no", "", "no"}, {"no\r\n", "at a", "no\nat a"}} {
		if got := format.WithDetail(c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
