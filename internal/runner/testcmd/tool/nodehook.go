package tool

import (
	"embed"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// nodeFiles all go into the sandbox, side by side in [nodeFolder].
//
//go:embed plugins/node
var nodeFiles embed.FS

const (
	nodeFolder    = sandbox.Out + "/node"
	preloadOption = `--require "` + nodeFolder + `/preload.cjs"`
	// preloadVariable keeps preloadOption, with the sandbox's real path, for [restorePreload].
	preloadVariable = "ASRUN_NODE_OPTIONS"
)

// nodeHooks holds the pattern of each hook's script, by the hook's file.
var nodeHooks = map[string]string{
	"wrapper.cjs": `/(yarn(pkg)?(-[^/]*)?|corepack)(\.c?js)?$|/node_modules/(yarn|cross-env|env-cmd|dotenv-cli)/`,
}

// nodeHook returns the arm of a runner that Node runs. Before a script whose real path
// matches the JavaScript pattern, the preload calls start(path) of the file in plugins/node.
func nodeHook(file, pattern string) func(*plan.Plan, Match) {
	nodeHooks[file] = pattern
	return armNode
}

func armNode(p *plan.Plan, _ Match) {
	if strings.Contains(p.Getenv("NODE_OPTIONS"), preloadOption) {
		return
	}
	p.ExtendEnv("NODE_OPTIONS", " ", preloadOption)
	p.Setenv(preloadVariable, preloadOption)
	p.Setenv("ASRUN_ROOT", sandbox.Work)
	entries, _ := nodeFiles.ReadDir("plugins/node") // they are embedded
	for _, entry := range entries {
		source, _ := nodeFiles.ReadFile("plugins/node/" + entry.Name())
		p.AddSupport(path.Join(path.Base(nodeFolder), entry.Name()), source)
	}
	hooks, _ := json.Marshal(nodeHooks, json.Deterministic(true)) // strings always encode
	p.AddSupport(path.Join(path.Base(nodeFolder), "settings.cjs"), fmt.Appendf(nil, "module.exports = { hooks: %s, values: %t };\n", hooks, p.Values))
}

// restorePreload adds the preload, inside the sandbox, to the NODE_OPTIONS that a script has set.
func restorePreload() {
	if options, ours := os.Getenv("NODE_OPTIONS"), os.Getenv(preloadVariable); !strings.Contains(options, ours) {
		_ = os.Setenv("NODE_OPTIONS", strings.TrimSpace(options+" "+ours)) // the name is valid
	}
}
