package tool

import (
	"embed"
)

//go:embed plugins/asrun-vitest.mjs
var pluginFiles embed.FS

// A Plugin is a file that makes a test tool write harness JSON.
type Plugin struct {
	Tool string
	// File is the name that it must be saved under.
	File string
	// Usage is a command that uses it, from the folder that holds it.
	Usage string
}

var (
	pytestPlugin = Plugin{"pytest", "pytest_asrun.py", "python -m pytest -p pytest_asrun --asrun-report=report.json"}
	vitestPlugin = Plugin{"vitest", "asrun-vitest.mjs", "ASRUN_REPORT=report.json npx vitest run --reporter=default --reporter=./asrun-vitest.mjs"}
)

// Plugins returns every plug-in.
func Plugins() []Plugin { return []Plugin{pytestPlugin, vitestPlugin} }

// Source returns the file's content.
func (p Plugin) Source() []byte {
	if p == pytestPlugin {
		return pythonFile("asrun_hook/" + p.File)
	}
	source, _ := pluginFiles.ReadFile("plugins/" + p.File) // it is embedded
	return source
}
