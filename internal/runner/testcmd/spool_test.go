package testcmd

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

func TestStdoutThatCannotBeKeptIsAProblem(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	out := &Outcome{command: new(Command), stdout: spool{room: 100}}
	defer out.Close()
	evidencetest.Must(out.stdout.Write([]byte("1..1\nok 1\n")))
	if out.gather(nil, tool.Match{}); len(out.Reports) > 0 || !strings.Contains(strings.Join(out.Problems, ";"), "stdout could not be kept") {
		t.Errorf("%d reports, and the problems %q", len(out.Reports), out.Problems)
	}
}
