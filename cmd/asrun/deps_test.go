package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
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

// An import can put the supervisor behind the heavy packages, and every sandbox would then start more slowly.
func TestTheSupervisorStartsBeforeTheHeavyPackages(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.env = append(w.env, "GODEBUG=inittrace=1")
	command, supervisor := w.try("asrun", "--version").stderr, w.try("asrun", wire.Command).stderr
	for _, heavy := range []string{"modernc.org/sqlite", "github.com/sigstore/sigstore-go", "github.com/yuin/goldmark"} {
		if !strings.Contains(command, "init "+heavy) || strings.Contains(supervisor, "init "+heavy) {
			t.Errorf("%s must be initialised for a command, and not for the supervisor", heavy)
		}
	}
}
