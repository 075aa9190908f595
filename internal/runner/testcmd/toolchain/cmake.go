package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// CMake is CMake, with the compilers and build programs that it drives.
var CMake = register(&Toolchain{Name: "cmake", Programs: []string{"cmake", "ctest"}, Files: []string{"CMakeLists.txt"}, add: addCMake})

func addCMake(ctx context.Context, p *plan.Plan) (string, error) {
	if !p.Traits.HostPrograms {
		return "", nil
	}
	for _, name := range []string{"CC", "CXX", "FC"} {
		if words := strings.Fields(os.Getenv(name)); len(words) > 0 {
			p.Setenv(name, os.Getenv(name))
			addFound(ctx, p, words...)
		}
	}
	addFound(ctx, p, "cmake", "ctest", "make", "ninja", "cc", "c++", "pkg-config")
	if generator := os.Getenv("CMAKE_GENERATOR"); generator != "" {
		p.Setenv("CMAKE_GENERATOR", generator)
	}
	for _, name := range []string{"CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH"} {
		for _, dir := range filepath.SplitList(os.Getenv(name)) {
			if mountOutside(p, dir) {
				p.ExtendEnv(name, p.ListSeparator(), dir)
			}
		}
	}
	return "", nil
}
