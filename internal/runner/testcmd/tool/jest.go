package tool

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

var _ = register(&Tool{Name: "jest", Toolchain: toolchain.Node, match: named("jest"), tests: nodeTests, arm: armJest})

func armJest(p *plan.Plan, found Match) {
	if !found.is("jest") {
		return
	}
	args := []string{"--outputFile=" + Reports + "/0-0-jest.json"}
	if count(found.args, "--json") == 0 {
		args = append(args, "--json")
	}
	args = append(args, "--testLocationInResults", "--watchman=false")
	// Jest's own default, whose transformed files are worth having.
	cache := filepath.Join(os.TempDir(), "jest_"+strconv.FormatInt(int64(os.Getuid()), 36))
	if p.Traits.HostPrograms && disk.Exists(cache) && count(found.args, "--cacheDirectory") == 0 {
		p.Spec.Mounts = append(p.Spec.Mounts, sandbox.Mount{Host: cache, At: sandbox.Tmp + "/jest-cache", Access: sandbox.Cache})
		args = append(args, "--cacheDirectory="+sandbox.Tmp+"/jest-cache")
	}
	found.add(p, args...)
}
