package testcmd

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// A tool is a test program that can be asked for a report.
type tool struct {
	name      string
	toolchain toolchain
	// match reports whether a program with these arguments is the tool, and how
	// many of them must come before any of ours.
	match func(program string, args []string) (skip int, ok bool)
	// ask makes the tool write a report, and has it collected.
	ask func(*plan, toolMatch)
	// tests match its test files, beside [commonTests].
	tests []string
}

const toolGoTest = "go test"

func tools() []*tool {
	return []*tool{
		{toolGoTest, toolchainGo, matchGoTest, askGoTest, goTests},
		{"pytest", toolchainPython, named("pytest", "py.test", "pytest-3"), askPytest, pythonTests},
		{"node --test", toolchainNode, matchNodeTest, askNodeTest, nodeTests},
		{"vitest", toolchainNode, named("vitest"), askVitest, nodeTests},
		{"jest", toolchainNode, named("jest"), askJest, nodeTests},
	}
}

func named(names ...string) func(string, []string) (int, bool) {
	return func(program string, _ []string) (int, bool) { return 0, slices.Contains(names, program) }
}

// collect returns a guest path for a report, away from the project's files.
func (p *plan) collect(name string) string {
	p.process.Collect = []string{sandbox.Out + "/" + name}
	return p.process.Collect[0]
}

// matchGoTest allows for -C, which must be the first flag, before or after "test".
func matchGoTest(program string, args []string) (int, bool) {
	skip := 0
	skipChdir := func() {
		if skip < len(args) && strings.HasPrefix(args[skip], "-C=") {
			skip++
		} else if skip+1 < len(args) && args[skip] == "-C" {
			skip += 2
		}
	}
	if skipChdir(); program != "go" || skip >= len(args) || args[skip] != "test" {
		return 0, false
	}
	skip++
	skipChdir()
	return skip, true
}

func askGoTest(p *plan, found toolMatch) {
	if found.count("-json")+found.count("--json") > 0 {
		return
	}
	p.add(found, "-json")
	verbose := found.count("-v") > 0
	p.show = func(w io.Writer) io.WriteCloser { return &goPrinter{to: w, verbose: verbose} }
}

func askPytest(p *plan, found toolMatch) {
	p.spec.Support = pytestPlugin.support()
	p.addPythonPath(sandbox.Out)
	p.add(found, "-p", strings.TrimSuffix(pytestPlugin.File, ".py"), "--asrun-report="+p.collect("pytest.json"))
}

func (p *plan) addPythonPath(dir string) {
	separator := ":"
	if p.traits.HostPrograms {
		separator = string(os.PathListSeparator)
	}
	p.extendEnv("PYTHONPATH", separator, dir)
}

func matchNodeTest(program string, args []string) (int, bool) {
	return 0, (program == "node" || program == "tsx") && slices.Contains(args, "--test")
}

// askNodeTest goes through NODE_OPTIONS, because node takes no option after a
// file's name, which is where a package script would put it.
func askNodeTest(p *plan, found toolMatch) {
	options := `--test-reporter=tap --test-reporter-destination="` + p.collect("node-test.tap") + `"`
	switch {
	case found.count("--test-reporter") == 0:
		options += " --test-reporter=spec --test-reporter-destination=stdout"
	case found.count("--test-reporter-destination") == 0:
		options += " --test-reporter-destination=stdout"
	}
	p.extendEnv("NODE_OPTIONS", " ", options)
}

func askVitest(p *plan, found toolMatch) {
	p.spec.Support = vitestPlugin.support()
	p.setEnv("ASRUN_REPORT", p.collect("vitest.json"))
	args := []string{"--reporter=" + sandbox.Out + "/" + vitestPlugin.File}
	if found.count("--reporter") == 0 {
		args = append(args, "--reporter=default")
	}
	if found.count("--run") == 0 {
		args = append(args, "--run") // some versions watch even without a terminal
	}
	// Last, so that a subcommand such as "run" stays first.
	found.at = len(p.Args)
	p.add(found, args...)
}

func askJest(p *plan, found toolMatch) {
	args := []string{"--outputFile=" + p.collect("jest.json")}
	if found.count("--json") == 0 {
		args = append(args, "--json")
	}
	args = append(args, "--testLocationInResults", "--watchman=false")
	// Jest's own default, whose transformed files are worth having.
	cache := filepath.Join(os.TempDir(), "jest_"+strconv.FormatInt(int64(os.Getuid()), 36))
	if p.traits.HostPrograms && disk.Exists(cache) && found.count("--cacheDirectory") == 0 {
		p.spec.Mounts = append(p.spec.Mounts, sandbox.Mount{Host: cache, At: sandbox.Tmp + "/jest-cache", Access: sandbox.Cache})
		args = append(args, "--cacheDirectory="+sandbox.Tmp+"/jest-cache")
	}
	p.add(found, args...)
}
