package guest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

const shimsFolder = "out/shims"

// shimArgs returns the command that stands in for a program.
func (s *supervisor) shimArgs(sc *scratch, name string) []string {
	self := s.setup.Self
	if s.setup.ShimSelf != "" {
		self = []string{sc.expand(s.setup.ShimSelf)}
	}
	return slices.Concat(self, []string{wire.ShimCommand, sc.dir(shimsFolder), name})
}

// writeShims writes a script for each shim. It needs no variable, since a wrapper may clear them.
func (s *supervisor) writeShims(sc *scratch) error {
	for _, name := range s.setup.Shims {
		args := s.shimArgs(sc, name)
		script := `@"` + strings.Join(args, `" "`) + "\" %*\r\n"
		if runtime.GOOS == "windows" {
			name += ".cmd"
		} else {
			for i, arg := range args {
				args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
			}
			script = "#!/bin/sh\nexec " + strings.Join(args, " ") + " \"$@\"\n"
		}
		if err := os.MkdirAll(sc.dir(shimsFolder), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(sc.dir(shimsFolder), name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	return nil
}
