package testcmd

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

func TestStdoutThatCannotBeKeptIsAProblem(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	out := &Outcome{ReportOnStdout: true, command: new(Command), stdout: spool{room: 100}}
	defer out.Close()
	must[int](t)(out.stdout.Write([]byte("1..1\nok 1\n")))
	if out.gather(nil); len(out.Reports) > 0 || !strings.Contains(strings.Join(out.Problems, ";"), "stdout could not be kept") {
		t.Errorf("%d reports, and the problems %q", len(out.Reports), out.Problems)
	}
}

func TestAGoTestsEndlessOutputIsNotHeld(t *testing.T) {
	var shown bytes.Buffer
	printer := &goPrinter{to: &shown}
	event := `{"Action":"output","Package":"p","Test":"T","Output":"` + strings.Repeat("a", 1<<20) + `"}` + "\n"
	must[int](t)(printer.Write([]byte(strings.Repeat(event, 5))))
	if shown.Len() != 5<<20 {
		t.Errorf("%d bytes were shown", shown.Len())
	}
}
