package tool

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

var (
	_ = register(&Tool{
		Name: "playwright", Toolchain: toolchain.Node, match: isPlaywright,
		tests: append([]string{
			"**/playwright[.-]*", "**/playwright/**", "**/*-snapshots/**", "**/__screenshots__/**", "**/*.e2e.*", "**/*.setup.*", "**/*.teardown.*",
			"**/global[-_.]{setup,teardown}.*", "**/*.aria.yml", "**/*.har",
		}, nodeTests...),
		detect: detectScript("playwright", "@playwright/test", "playwright", "test"), arm: armPlaywright,
	})
	hookPlaywright = nodeHook("playwright.cjs", `/(playwright|@playwright/[^/]+)/cli\.js$`)
)

func isPlaywright(program string, args []string) bool {
	return program == "playwright" && slices.Index(args, "test") == 0
}

// armPlaywright also mounts the browsers, which other runners drive through Playwright too.
func armPlaywright(p *plan.Plan, found Match) {
	hookPlaywright(p, found)
	if !p.Traits.HostPrograms || !usesPackage(p.Command, "playwright") {
		return
	}
	const variable = "PLAYWRIGHT_BROWSERS_PATH"
	caches, _ := os.UserCacheDir() // without one, nothing is found
	browsers := cmp.Or(p.Getenv(variable), os.Getenv(variable), filepath.Join(caches, "ms-playwright"))
	if browsers == "0" { // they are in node_modules
		p.Setenv(variable, browsers)
		return
	}
	if !filepath.IsAbs(browsers) {
		browsers = filepath.Join(p.Host(p.Dir), browsers)
	}
	if disk.Exists(browsers) {
		p.Mount(browsers, sandbox.Read)
		p.Setenv(variable, browsers)
	}
}

// usesPackage reports whether the command, or any package.json of the project, speaks of one of the names.
func usesPackage(c *plan.Command, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(c.Args, name) || slices.ContainsFunc(c.Files, func(file string) bool {
			return path.Base(file) == "package.json" && bytes.Contains(c.ReadFile(file), []byte(name))
		})
	})
}
