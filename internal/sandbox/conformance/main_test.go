package conformance_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
	"github.com/asrun-dev/asrun/internal/sandbox/vercel"
)

// Short names for the helpers that nearly every line here uses.
var (
	open       = sandboxtest.Open
	run        = sandboxtest.Run
	sh         = sandboxtest.Shell
	prints     = sandboxtest.Prints
	folder     = sandboxtest.Folder
	must       = sandboxtest.Must
	eventually = sandboxtest.Eventually
)

func TestMain(m *testing.M) {
	backends.Init()
	if len(os.Args) > 3 && os.Args[1] == sandbox.ShimCommand {
		fmt.Printf("%q\n", os.Args[3:])
		os.Exit(0)
	}
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(play(role))
	}
	os.Exit(m.Run())
}

// each runs test on backends of those kinds, or of all. The ones that need no
// variables run side by side.
func each(t *testing.T, test func(*testing.T, sandbox.Backend), kinds ...sandbox.Kind) {
	if runtime.GOOS == "windows" {
		t.Skip("the cases are shell scripts")
	}
	if kinds == nil {
		kinds = backends.Kinds()
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			if kind != vercel.Kind {
				t.Parallel()
			}
			test(t, sandboxtest.Backend(t, kind))
		})
	}
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
