package hostenv_test

import (
	"slices"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
)

func TestAProgramInTheHomeFolderDoesNotBringItAlong(t *testing.T) {
	home := sandboxtest.Folder(t, map[string]string{"bin/tool": "", "lib/x": "", ".local/bin/tool": "", ".local/lib/x": "", ".local/share/keys": ""})
	t.Setenv("HOME", home)
	for _, prefix := range []string{home, home + "/.local"} {
		program, err := hostenv.FindProgram(t.Context(), prefix+"/bin/tool", "")
		if want := []string{prefix + "/bin/tool", prefix + "/lib"}; err != nil || !slices.Equal(program.Needs, want) {
			t.Errorf("needs %q, %v; want %q", program.Needs, err, want)
		}
	}
}
