package tool

import (
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{Name: "vitest", Toolchain: toolchain.Node, match: named("vitest"), tests: nodeTests, arm: armVitest})

func armVitest(p *plan.Plan, found Match) {
	if !found.is("vitest") {
		return
	}
	p.Setenv("ASRUN_REPORT", Reports+"/0-0-vitest.json")
	args := []string{"--reporter=" + p.AddSupport(vitestPlugin.File, vitestPlugin.Source())}
	if count(found.args, "--reporter") == 0 {
		args = append(args, "--reporter=default")
	}
	if count(found.args, "--run") == 0 {
		args = append(args, "--run") // some versions watch even without a terminal
	}
	found.add(p, args...)
}
