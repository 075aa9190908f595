package tool

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
)

// oldBuild returns a file under dir that matches pattern and was there before the
// command began, or "". All files of the copy have one time, so a build program
// that goes by times takes an old build for current.
func oldBuild(call *shim.Call, dir, pattern string) string {
	began, err := os.Stat(call.Dir) // the shims are written last
	if err != nil {
		return ""
	}
	var found string
	eachFile(dir, pattern, func(name string, info fs.FileInfo) {
		if found == "" && info.ModTime().Before(began.ModTime()) {
			found = name
		}
	})
	return found
}

// eachFile visits the regular files whose names below dir match pattern.
func eachFile(dir, pattern string, visit func(name string, info fs.FileInfo)) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // what cannot be read, the runner cannot have used
		case entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.Type().IsRegular() && plan.Matches(pattern, name):
			if info, err := entry.Info(); err == nil {
				visit(filepath.Join(dir, name), info)
			}
		}
		return nil
	})
}
