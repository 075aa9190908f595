package testcmd

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

func TestStdoutThatCannotBeKeptIsAProblem(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	out := &Outcome{command: new(Command), stdout: keptStdout{room: 100}}
	defer out.Close()
	evidencetest.Must(out.stdout.Write([]byte("1..1\nok 1\n")))
	if out.gather(nil, tool.Match{}); len(out.Reports) > 0 || !strings.Contains(strings.Join(out.Problems, ";"), "stdout could not be kept") {
		t.Errorf("%d reports, and the problems %q", len(out.Reports), out.Problems)
	}
}

func TestAPathIsScrubbedAcrossPieces(t *testing.T) {
	text := iotest.OneByteReader(strings.NewReader("/a/b/c /a/bc /a/b//a/b/ /a/b"))
	if got := evidencetest.Must(io.ReadAll(rewrite(text, reportScrubber("/a/b")))); string(got) != "[sandbox]/c /a/bc [sandbox]/[sandbox]/ /a/b" {
		t.Errorf("got %s", got)
	}
}
