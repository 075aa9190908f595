package project

import (
	"cmp"
	"runtime/debug"
)

// version is set by the linker in release builds.
var version string

// Version returns asrun's own version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
