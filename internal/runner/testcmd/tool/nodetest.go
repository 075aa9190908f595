package tool

import (
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{Name: "node --test", Toolchain: toolchain.Node, match: matchNodeTest, tests: nodeTests, arm: armNodeTest})

func matchNodeTest(program string, args []string) bool {
	return (program == "node" || program == "tsx") && slices.Contains(args, "--test")
}

// armNodeTest goes through NODE_OPTIONS, because node takes no option after a
// file's name, which is where a package script would put it.
func armNodeTest(p *plan.Plan, found Match) {
	if !found.is("node --test") {
		return
	}
	options := `--test-reporter=tap --test-reporter-destination="` + Reports + `/0-0-node-test.tap"`
	switch {
	case count(found.args, "--test-reporter") == 0:
		options += " --test-reporter=spec --test-reporter-destination=stdout"
	case count(found.args, "--test-reporter-destination") == 0:
		options += " --test-reporter-destination=stdout"
	}
	p.ExtendEnv("NODE_OPTIONS", " ", options)
}
