package testcmd

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// A toolMatch says where in a command a known tool was found.
type toolMatch struct {
	// tool is nil if no tool was found.
	tool *tool
	// args are the tool's own arguments.
	args []string
	// at is where further arguments go in the command.
	at int
	// separator must come before them, to get them through a package manager.
	separator []string
}

// detect looks for a known tool in the command, or in the package script that it runs.
func (p *plan) detect() toolMatch {
	if found := findTool(p.Args); found.tool != nil {
		return found
	}
	script, isNPM := p.script()
	// Arguments reach only the last command of a script.
	last := script[strings.LastIndex(script, "&")+1:]
	found := findTool(strings.Fields(last))
	if found.tool == nil || found.tool.toolchain != toolchainNode || strings.ContainsAny(script, "|;<>#\n") {
		return toolMatch{}
	}
	found.args, found.at = slices.Concat(found.args, p.Args[1:]), len(p.Args)
	if isNPM && !slices.Contains(p.Args, "--") {
		found.separator = []string{"--"}
	}
	return found
}

// findTool looks for a known tool in args, past launchers such as npx that hand
// their arguments on.
func findTool(args []string) toolMatch {
	launchers := []string{"env", "cross-env", "npx", "npm", "pnpm", "yarn", "exec", "node", "coverage"}
	for i, word := range args {
		name := programName(word)
		for t := range slices.Values(tools()) {
			if skip, ok := t.match(name, args[i+1:]); ok {
				return toolMatch{tool: t, args: args[i+1+skip:], at: i + 1 + skip}
			}
		}
		isOption := i > 0 && strings.HasPrefix(word, "-") && word != "-c"
		isCoverageRun := name == "run" && i > 0 && args[i-1] == "coverage"
		if !isOption && !isCoverageRun && !strings.Contains(word, "=") && !slices.Contains(launchers, name) && !isPython(name) {
			break
		}
	}
	return toolMatch{}
}

// programName is the name of a program without its folder and its extension.
func programName(word string) string {
	name := path.Base(filepath.ToSlash(word))
	for _, extension := range []string{".exe", ".cmd", ".js", ".mjs"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }

// script returns the package.json script that the command runs, or "".
func (p *plan) script() (script string, isNPM bool) {
	manager := programName(p.Args[0])
	words := slices.DeleteFunc(slices.Clone(p.Args[1:]), func(word string) bool { return word == "-s" || word == "--silent" })
	if len(words) > 0 && (words[0] == "run" || words[0] == "run-script") {
		words = words[1:]
	} else if len(words) > 0 && words[0] == "t" {
		words[0] = "test"
	}
	dir, ok := p.nearest("package.json")
	if !ok || len(words) == 0 || !slices.Contains([]string{"npm", "pnpm", "yarn"}, manager) {
		return "", false
	}
	// npm keeps options before "--" for itself, and some, such as --workspaces, run other scripts.
	if manager == "npm" && len(words) > 1 && strings.HasPrefix(words[1], "-") && words[1] != "--" {
		return "", false
	}
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	data, err := os.ReadFile(p.host(dir, "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return "", false // the package manager will say what is wrong with it
	}
	return manifest.Scripts[words[0]], manager == "npm"
}

// add gives the tool more arguments.
func (p *plan) add(found toolMatch, args ...string) {
	p.process.Args = slices.Insert(p.process.Args, found.at, slices.Concat(found.separator, args)...)
}

// count returns how often the tool was given an option.
func (m toolMatch) count(option string) int {
	n := 0
	for _, word := range m.args {
		if word == option || strings.HasPrefix(word, option+"=") {
			n++
		}
	}
	return n
}
