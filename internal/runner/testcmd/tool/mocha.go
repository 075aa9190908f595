package tool

import (
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{
	Name: "mocha", Toolchain: toolchain.Node, match: named("mocha", "_mocha"),
	tests:  slices.Concat(nodeTests, []string{"**/.mocharc*", "**/mocha[.-]*", "**/*[-_]spec.*", "**/*{Test,Spec}.*"}),
	detect: detectScript("mocha", "mocha", "mocha"),
	arm:    nodeHook("mocha.cjs", `/mocha/(bin/_?mocha|lib/cli/cli)(\.c?js)?$`),
})
