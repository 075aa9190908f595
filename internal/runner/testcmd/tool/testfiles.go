package tool

import (
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// The patterns for test files are generous. A helper that counted as code would
// let a test that was bent pass for one that was fixed, while code that counts
// as a test only weakens a claim.
var (
	// commonTests are the folders and files that hold tests, helpers, data and snapshots in any language.
	commonTests = []string{
		"**/test/**", "**/tests/**", "**/testing/**", "**/testdata/**", "**/test[-_]*/**", "**/*[-_]test/**", "**/*[-_]tests/**",
		"**/testutil*/**", "**/testhelper*/**", "**/testsuite/**", "**/spec/**", "**/specs/**", "**/e2e/**", "**/fixtures/**", "**/mocks/**",
		"**/snapshots/**", "**/golden/**", "**/cassettes/**", "**/*.snap", "**/*.snapshot", "**/*.golden",
	}
	pythonTests = []string{
		"**/test*.py", "**/*_test.py", "**/*_tests.py", "**/conftest.py", "**/__snapshots__/**", "**/sitecustomize.py",
		"**/*pytest.{ini,toml}", "**/pyproject.toml", "**/setup.cfg", "**/tox.ini", "**/noxfile.py",
	}
	nodeTests = []string{
		"**/*.test.*", "**/*.spec.*", "**/*[-_]test.*", "**/*.test-d.*", "**/test.*", "**/test[-_.A-Z]*.*", "**/setupTests.*", "**/__tests__/**",
		"**/__mocks__/**", "**/__fixtures__/**", "**/__snapshots__/**", "**/jest[.-]*", "**/vitest[.-]*", "**/vite.config.*",
		"**/babel.config.*", "**/.babelrc*", "**/package.json",
	}
	// otherTests are for the runners that are not known, beside all of the above.
	otherTests = []string{
		"**/test*", "**/*_spec.*", "**/*Test.*", "**/*Tests.*", "**/*Spec.*", "**/*IT.java", "**/*Test/**", "**/*Tests/**", "t/**", "**/*.t", "**/*.bats",
		"**/*.feature", "**/features/step*/**", "**/features/support/**", "**/cypress/**", "**/cypress.config.*", "**/playwright.config.*",
		"**/.mocharc*", "**/ava.config.*", "**/karma.conf.*", "**/phpunit.xml*", "**/.rspec", "**/.proverc", "**/nextest.toml", "**/*.runsettings",
		"**/Makefile", "**/CMakeLists.txt", "**/pom.xml", "**/build.gradle*",
	}
)

// Words returns [plan.Inputs.Words]. Of a script that ends in a known tool it takes
// only that tool's arguments, since a linter before it may name the code.
func (m Match) Words(c *plan.Command) []string {
	if m.Tool != nil {
		return slices.Concat(c.Args, m.args)
	}
	script := script(c)
	return append(slices.Clone(c.Args), script)
}

// TestPatterns returns the patterns for the tool's test files, or for any tool's if none was found.
func (m Match) TestPatterns() []string {
	if m.Tool != nil {
		return slices.Concat(commonTests, m.Tool.tests)
	}
	patterns := slices.Concat(commonTests, otherTests)
	for _, t := range all {
		patterns = append(patterns, t.tests...)
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

// CommonTests returns the patterns for test files that hold in any language.
func CommonTests() []string { return slices.Clone(commonTests) }
