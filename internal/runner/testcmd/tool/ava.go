package tool

import (
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{
	Name: "ava", Toolchain: toolchain.Node, match: named("ava"),
	tests:  slices.Concat(nodeTests, []string{"**/ava.config.*"}),
	detect: detectScript("ava", "ava", "ava"),
	arm:    nodeHook("ava.cjs", `/ava/(entrypoints/)?cli\.m?js$`),
})
