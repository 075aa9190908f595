package tool

import (
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{
	Name: "unittest", Toolchain: toolchain.Python, match: matchUnittest, detect: detectUnittest, arm: armPython,
	tests: append([]string{"**/runtests.py", "**/run_tests.py", "**/manage.py"}, pythonTests...),
})

func matchUnittest(program string, args []string) bool {
	isDjango := func(args []string) bool {
		return len(args) > 1 && path.Base(args[0]) == "manage.py" && args[1] == "test"
	}
	return program == "unittest" || isDjango(append([]string{program}, args...)) || runsUnderManager(program, args, matchUnittest)
}

func detectUnittest(c *plan.Command) []string {
	s := readPythonSuite(c)
	if s.isPytest() || !s.says(s.tests, unittestSigns) {
		return nil
	}
	if s.has("manage.py") {
		return s.command(nil, append(s.python(), "manage.py", "test")...)
	}
	tests := slices.DeleteFunc(slices.Clone(s.tests), func(name string) bool { return !s.says([]string{name}, unittestSigns) })
	var options []string
	// Discovery goes only through packages, so it must start in the last folder that is none.
	if !slices.ContainsFunc(tests, func(name string) bool { return s.importRoot(name) == "." }) {
		options = append(options, "-s", s.importRoot(slices.MinFunc(tests, func(a, b string) int { return testFolderRank(a) - testFolderRank(b) })))
	}
	if !slices.ContainsFunc(tests, func(name string) bool { return strings.HasPrefix(path.Base(name), "test") }) {
		options = append(options, "-p", "*_test.py")
	}
	if len(options) > 0 {
		options = slices.Insert(options, 0, "discover")
	}
	return s.command(nil, slices.Concat(s.python(), []string{"-m", "unittest"}, options)...)
}

// testFolderRank puts the usual folders for tests first, and then shallow ones.
func testFolderRank(file string) int {
	if plan.Matches("{test,tests}/**", file) {
		return strings.Count(file, "/")
	}
	return 100 + strings.Count(file, "/")
}

// importRoot returns the nearest folder above a file that is no package.
func (s pythonSuite) importRoot(file string) string {
	dir := path.Dir(file)
	for dir != "." && s.c.Has(path.Join(s.c.Dir, dir, "__init__.py")) {
		dir = path.Dir(dir)
	}
	return dir
}
