package chart

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
)

func TestOneFailureInAMillionShows(t *testing.T) {
	bar := CountsBar(evidence.Counts{Total: 1_000_000, Passed: 999_999, Failed: 1}, "")
	if last := bar.Shapes[len(bar.Shapes)-1]; last.Class != string(view.Fail) || last.D != "M0 0h8v40h-8z" {
		t.Errorf("got %+v", bar.Shapes)
	}
}
