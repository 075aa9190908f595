package tool

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

var (
	_ = register(&Tool{
		Name: "jest", Toolchain: toolchain.Node, match: isJest, tests: nodeTests,
		detect: detectScript("jest", "jest", "jest"), arm: armJest,
	})
	hookJest = nodeHook("jest.cjs", `/(jest(-cli)?/bin/jest|react-scripts/scripts/test)\.js$`)
)

func isJest(program string, args []string) bool {
	return program == "jest" || program == "react-scripts" && slices.Index(args, "test") == 0
}

func armJest(p *plan.Plan, found Match) {
	hookJest(p, found)
	tellOfCI(p)
	// Jest's own default, whose transformed files are worth having.
	cache, err := filepath.EvalSymlinks(filepath.Join(os.TempDir(), "jest_"+strconv.FormatInt(int64(os.Getuid()), 36)))
	if err == nil && p.Traits.HostPrograms && usesPackage(p.Command, "jest", "react-scripts") {
		const at = sandbox.Tmp + "/jest-cache"
		p.Spec.Mounts = append(p.Spec.Mounts, sandbox.Mount{Host: cache, At: at, Access: sandbox.Cache})
		p.Setenv("ASRUN_JEST_CACHE", at)
	}
}
