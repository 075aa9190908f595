package tool

import (
	"bytes"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/goargs"
)

func TestAGoTestsEndlessOutputIsNotHeld(t *testing.T) {
	var shown bytes.Buffer
	printer := newGoPrinter(&shown, &shown, goargs.Test{Packages: []string{"p"}})
	event := `{"Action":"output","Package":"p","Test":"T","Output":"` + strings.Repeat("a", 1<<20) + `"}` + "\n"
	evidencetest.Must(printer.Write([]byte(strings.Repeat(event, 5))))
	if shown.Len() != 5<<20 {
		t.Errorf("%d bytes were shown", shown.Len())
	}
}
