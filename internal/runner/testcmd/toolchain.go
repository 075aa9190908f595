package testcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
)

// A toolchain is a language's programs, dependencies and caches.
type toolchain int

const (
	toolchainGo toolchain = iota + 1
	toolchainPython
	toolchainNode
)

// addToolchains brings in the toolchain of the command's tool, and those that
// the project's files speak of, since one suite often drives another language.
func (p *plan) addToolchains(ctx context.Context, found toolMatch) error {
	program := programName(p.Args[0])
	wanted := func(t toolchain, named bool, files ...string) bool {
		return found.tool != nil && found.tool.toolchain == t || named || slices.ContainsFunc(files, func(name string) bool {
			_, ok := p.nearest(name)
			return ok
		})
	}
	runtimes := map[toolchain]string{}
	if wanted(toolchainGo, program == "go", "go.mod", "go.work") {
		var err error
		if runtimes[toolchainGo], err = p.addGo(ctx); err != nil && program == "go" {
			return &sandbox.RefusedError{Err: err}
		}
	}
	if wanted(toolchainNode, slices.Contains([]string{"node", "npm", "npx"}, program), "package.json") {
		runtimes[toolchainNode] = p.addNode(ctx)
	}
	if p.traits.HostPrograms && !p.addVirtualenv() && wanted(toolchainPython, isPython(program), "pyproject.toml", "requirements.txt", "setup.py") {
		p.addUserPackages()
	}
	if found.tool != nil {
		p.runtime = runtimes[found.tool.toolchain]
	}
	p.addProgram(found)
	return nil
}

// addProgram asks the sandbox for the command's program, unless the project has it.
func (p *plan) addProgram(found toolMatch) {
	names := []string{p.Args[0]}
	if programName(p.Args[0]) == "env" && found.tool != nil {
		first := slices.IndexFunc(p.Args[1:], func(word string) bool { return !strings.Contains(word, "=") && !strings.HasPrefix(word, "-") })
		names = append(names, p.Args[first+1])
	}
	for _, name := range names {
		onOurPath := slices.ContainsFunc(p.spec.Path, func(dir string) bool {
			return disk.Exists(filepath.Join(strings.Replace(dir, sandbox.Work, p.Root, 1), name))
		})
		if filepath.IsAbs(name) || !strings.ContainsAny(name, `/\`) && !onOurPath {
			p.spec.Programs = slices.Insert(p.spec.Programs, 0, name)
		}
	}
}

// addGo mounts the toolchain that the project's go.mod selects, the module cache
// and the build cache. It returns Go's version.
func (p *plan) addGo(ctx context.Context) (string, error) {
	// -count=1 turns off cached test results; commands without that flag ignore it.
	defer p.extendEnv("GOFLAGS", " ", "-count=1")
	if !p.traits.Mounts {
		return "", nil
	}
	// The build cache is warm only under the settings that filled it.
	settings := []string{"GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_LDFLAGS", "GOAMD64", "GOARM64"}
	cmd := exec.CommandContext(ctx, "go", append([]string{"env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOCACHE"}, settings...)...)
	cmd.Dir, cmd.Env = p.host(p.Dir), append(os.Environ(), "GOPROXY=off") // never fetch a toolchain
	var stderr strings.Builder
	cmd.Stderr = &stderr
	var env map[string]string
	printed, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(printed, &env)
	}
	if err != nil && p.traits.HostPrograms {
		return "", fmt.Errorf("`go env` failed: %s\nInstall the Go that the project needs, and run the tests once outside asrun", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	if !p.Network {
		p.setEnv("GOPROXY", "off")
	}
	if modules := env["GOMODCACHE"]; disk.Exists(modules) {
		p.mount(modules, sandbox.Read)
		p.setEnv("GOMODCACHE", modules)
	}
	if !p.traits.HostPrograms {
		return "", nil
	}
	p.mount(env["GOROOT"], sandbox.Read)
	p.spec.Path = append(p.spec.Path, filepath.Join(env["GOROOT"], "bin"))
	p.setEnv("GOTOOLCHAIN", "local")
	for _, name := range settings {
		if env[name] != "" {
			p.setEnv(name, env[name])
		}
	}
	p.setEnv("GOCACHE", sandbox.Tmp+"/go-build")
	if cache := env["GOCACHE"]; disk.Exists(cache) {
		p.spec.Mounts = append(p.spec.Mounts, sandbox.Mount{Host: cache, At: p.env("GOCACHE"), Access: sandbox.Cache})
	}
	return "go " + strings.TrimPrefix(env["GOVERSION"], "go"), nil
}

// addNode mounts every node_modules that the project's files can reach. It
// returns Node's version, where the host's is used.
func (p *plan) addNode(ctx context.Context) string {
	p.setEnv("npm_config_update_notifier", "false")
	if !p.Network {
		p.setEnv("npm_config_offline", "true")
	}
	if !p.traits.Mounts {
		return ""
	}
	packages := []string{"."}
	for _, name := range p.Files {
		if path.Base(name) == "package.json" && name != "package.json" && !strings.Contains("/"+name, "/node_modules/") {
			packages = append(packages, path.Dir(name))
		}
	}
	for _, dir := range slices.Backward(packages) {
		if modules := p.host(dir, "node_modules"); disk.Exists(modules) {
			p.mount(modules, sandbox.Dependencies)
			if dir == "." || strings.HasPrefix(p.Dir+"/", dir+"/") {
				p.spec.Path = append(p.spec.Path, path.Join(sandbox.Work, dir, "node_modules/.bin"))
			}
		}
	}
	if !p.traits.HostPrograms {
		return ""
	}
	// A workspace hoists packages above the project.
	for dir := filepath.Dir(p.Root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if modules := filepath.Join(dir, "node_modules"); disk.Exists(modules) {
			p.mount(modules, sandbox.Read)
			p.spec.Path = append(p.spec.Path, filepath.Join(modules, ".bin"))
		}
	}
	node, err := hostenv.FindProgram(ctx, "node", p.Root)
	if err != nil {
		return "" // a command that needs it will say so
	}
	p.spec.Programs = append(p.spec.Programs, node.Path)
	version, err := exec.CommandContext(ctx, node.Path, "--version").Output()
	if err != nil {
		return ""
	}
	return "node " + strings.TrimSpace(string(version))
}

// addVirtualenv activates the virtualenv that the command's program lies in, or
// else the active one, or else the project's. It reports whether there is one.
func (p *plan) addVirtualenv() bool {
	var candidates []string
	if program := p.Args[0]; filepath.IsAbs(program) {
		candidates = append(candidates, filepath.Join(program, "../.."))
	} else if strings.ContainsAny(program, `/\`) {
		candidates = append(candidates, p.host(p.Dir, program, "../.."))
	}
	candidates = append(candidates, os.Getenv("VIRTUAL_ENV"))
	for _, name := range []string{".venv", "venv", "env"} {
		candidates = append(candidates, p.host(p.Dir, name), p.host(name))
	}
	i := slices.IndexFunc(candidates, func(dir string) bool { return filepath.IsAbs(dir) && disk.Exists(filepath.Join(dir, "pyvenv.cfg")) })
	if i < 0 {
		return false
	}
	venv := candidates[i]
	bin := filepath.Join(venv, "bin")
	if scripts := filepath.Join(venv, "Scripts"); disk.Exists(scripts) {
		bin = scripts
	}
	p.mount(venv, sandbox.Read)
	p.sitePackages = packageFolders(venv, "python*")
	p.setEnv("VIRTUAL_ENV", venv)
	p.spec.Path = append(p.spec.Path, bin)
	if python := filepath.Join(bin, "python"); disk.Exists(python) {
		p.spec.Programs = append(p.spec.Programs, python) // and with it the installation behind it
	}
	if !p.traits.WorkAt {
		p.redirectEditables(venv)
	}
	return true
}

// redirectEditables makes an editable install of the project lead to the copy,
// where the copy cannot be at the project's own path.
func (p *plan) redirectEditables(venv string) {
	files, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages", "*.pth"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			line = strings.TrimSpace(line)
			if rel, ok := p.inProject(line); ok || line == p.Root {
				p.addPythonPath(path.Join(sandbox.Work, rel))
			}
		}
	}
}

// addUserPackages mounts what `pip install --user` installed.
func (p *plan) addUserPackages() {
	home, err := os.UserHomeDir()
	if err != nil {
		return
	}
	base := cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local"))
	folders, _ := filepath.Glob(filepath.Join(base, "lib", "python*", "site-packages"))
	for _, folder := range folders {
		p.mount(folder, sandbox.Read)
		p.sitePackages = append(p.sitePackages, folder)
		p.setEnv("PYTHONUSERBASE", base)
	}
}
