package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
)

func TestNoTestCodeIsLinkedIn(t *testing.T) {
	t.Parallel()
	// This library has a test in a file whose name does not end in _test.go.
	const excused = "github.com/digitorus/pkcs7 imports testing"
	const format = `{{range .Imports}}{{$.ImportPath}} imports {{.}}{{"\n"}}{{end}}`
	for line := range strings.SplitSeq(sandboxtest.Output(t, exec.Command("go", "list", "-deps", "-f", format, ".")), "\n") {
		_, imported, _ := strings.Cut(line, " imports ")
		isTestCode := strings.HasPrefix(imported+"/", "testing/") || strings.HasPrefix(imported, "github.com/asrun-dev/asrun/internal/dev/")
		if isTestCode && line != excused {
			t.Error(line)
		}
	}
}
