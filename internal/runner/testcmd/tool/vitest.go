package tool

import (
	"os"
	"path"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

var (
	_ = register(&Tool{
		Name: "vitest", Toolchain: toolchain.Node, match: named("vitest"), tests: nodeTests,
		detect: detectScript("vitest", "vitest", "vitest", "run"), arm: armVitest,
	})
	hookVitest = nodeHook("vitest.cjs", `/vitest/vitest\.mjs$`)
)

func armVitest(p *plan.Plan, found Match) {
	hookVitest(p, found)
	p.AddSupport(path.Join(path.Base(nodeFolder), vitestPlugin.File), vitestPlugin.Source())
	p.Setenv("ASRUN_DIR", path.Join(sandbox.Work, p.Dir))
	if found.Tool != nil {
		p.Setenv("ASRUN_NAMED", found.Tool.Name)
	}
	tellOfCI(p)
}

// tellOfCI keeps a missing snapshot a failure where it is one outside the sandbox.
// Without the host's CI variable, Vitest and Jest would write it and pass.
func tellOfCI(p *plan.Plan) {
	if ci := os.Getenv("CI"); ci != "" && ci != "false" && p.Getenv("CI") == "" {
		p.Setenv("ASRUN_CI", "1")
	}
}
