package tool

import (
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

var _ = register(&Tool{Name: "pytest", Toolchain: toolchain.Python, match: named("pytest", "py.test", "pytest-3"), tests: pythonTests, arm: armPytest})

func armPytest(p *plan.Plan, found Match) {
	if !found.is("pytest") {
		return
	}
	p.AddSupport(pytestPlugin.File, pytestPlugin.Source())
	p.ExtendEnv("PYTHONPATH", p.ListSeparator(), sandbox.Out)
	found.add(p, "-p", strings.TrimSuffix(pytestPlugin.File, ".py"), "--asrun-report="+Reports+"/0-0-pytest.json")
}
