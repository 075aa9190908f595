package testcmd

import "slices"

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
	goTests = []string{
		"**/*_test.go", "**/*test/**", "**/testenv/**", "**/testing.go", "**/testutil*.go", "**/test{,_}helper*.go", "**/mock_*.go", "**/*_mock.go",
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

// words returns [Inputs.Words]. Of a script that ends in a known tool it takes
// only that tool's arguments, since a linter before it may name the code.
func (p *plan) words(found toolMatch) []string {
	if found.tool != nil {
		return slices.Concat(p.Args, found.args)
	}
	script, _ := p.script()
	return append(slices.Clone(p.Args), script)
}

// testPatterns returns the patterns for a tool's test files, or for any tool's if it is nil.
func testPatterns(t *tool) []string {
	if t != nil {
		return slices.Concat(commonTests, t.tests)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(commonTests, goTests, pythonTests, nodeTests, otherTests))))
}
