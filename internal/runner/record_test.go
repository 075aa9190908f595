package runner

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

func TestACutLeavesNoHalfOfAWord(t *testing.T) {
	out := Output(sandbox.Result{Stdout: sandbox.Output{Head: []byte("the first line\nghp_ab"), Tail: []byte("yz\nthe last line"), Size: 999}})
	if *out.Stdout != "the first line\n…\nthe last line" || out.Altered["stdout"].CutFrom != 999 {
		t.Errorf("got %q, %+v", *out.Stdout, out.Altered)
	}
}
