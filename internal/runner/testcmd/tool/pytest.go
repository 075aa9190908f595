package tool

import (
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{Name: "pytest", Toolchain: toolchain.Python, match: matchPytest, tests: pythonTests, detect: detectPytest, arm: armPytest})

func armPytest(p *plan.Plan, found Match) {
	if p.KeepGoing {
		p.ExtendEnv("PYTEST_ADDOPTS", " ", "--continue-on-collection-errors")
	}
	armPython(p, found)
}

func isPytest(program string) bool {
	return slices.Contains([]string{"pytest", "py.test", "pytest-3"}, program)
}

func matchPytest(program string, args []string) bool {
	return isPytest(program) || runsUnderManager(program, args, matchPytest)
}

func detectPytest(c *plan.Command) []string {
	s := readPythonSuite(c)
	if !s.isPytest() {
		return nil
	}
	python := s.python()
	own, _ := exec.LookPath(python[0])
	// A pytest from another folder may be unknown to that Python. It does not import from the working folder, as -m does.
	if pytest, err := exec.LookPath("pytest"); err == nil && s.venv == "" && filepath.Dir(pytest) != filepath.Dir(own) {
		return s.command([]string{"."}, "pytest")
	}
	return s.command(nil, append(python, "-m", "pytest")...)
}
