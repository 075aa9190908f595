package toolchain

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
)

// Python is Python's toolchain.
var Python = register(&Toolchain{
	Name: "python", Programs: []string{"python", "python[0-9]*", "uv", "poetry"},
	Files: []string{"pyproject.toml", "requirements.txt", "*.py"}, add: addPython,
})

// IsPython reports whether a program's name is that of a Python.
func IsPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }

func addPython(ctx context.Context, p *plan.Plan) (string, error) {
	if !p.Traits.HostPrograms {
		return "", nil
	}
	var wrapped []string
	if venv := Virtualenv(p.Command); venv != "" {
		addVirtualenv(p, venv)
	} else {
		addUserPackages(p)
		wrapped = []string{"python3", "python", "pytest", "coverage"}
	}
	if !p.Traits.WorkAt {
		redirectEditables(p)
	}
	if mayWrapPython(p) {
		addWrapped(ctx, p, append(wrapped, PythonManagers(p.Command)...))
	}
	if !p.Network {
		p.Setenv("UV_OFFLINE", "1")
	}
	return "", nil
}

// mayWrapPython reports whether the command could start one of Python's programs by name.
// Finding those can take a version manager a while, which a stray script is not worth.
func mayWrapPython(p *plan.Plan) bool {
	program := ProgramName(p.Args[0])
	if IsPython(program) || program == "pytest" {
		return false
	}
	_, declared := p.Nearest("pyproject.toml")
	_, required := p.Nearest("requirements.txt")
	return declared || required || !slices.Contains([]string{"go", "cargo", "node", "npx", "npm", "pnpm", "yarn"}, program)
}

// addWrapped asks the sandbox for those of the programs that the host has.
func addWrapped(ctx context.Context, p *plan.Plan, names []string) {
	// A folder on PATH brings all that is in it, and so does the one behind a folder of shims.
	bins := map[string]string{}
	for _, name := range names {
		onPath, err := exec.LookPath(name)
		if bin := bins[filepath.Dir(onPath)]; err != nil || bin != "" && disk.Exists(filepath.Join(bin, name)) {
			continue
		}
		program, err := hostenv.FindProgram(ctx, name, p.Root)
		if err != nil {
			continue // the wrapper will say so, if it needs the program
		}
		p.Spec.Programs = append(p.Spec.Programs, name)
		if slices.Contains(program.Needs, filepath.Dir(program.Bins[0])) && IsPython(name) {
			bins[filepath.Dir(onPath)] = program.Bins[0]
		}
	}
}

// addVirtualenv activates a virtualenv, which uv and Poetry then use as it is.
func addVirtualenv(p *plan.Plan, venv string) {
	p.Setenv("UV_PROJECT_ENVIRONMENT", venv)
	p.Setenv("UV_NO_SYNC", "1")
	bin := filepath.Join(venv, "bin")
	if scripts := filepath.Join(venv, "Scripts"); disk.Exists(scripts) {
		bin = scripts
	}
	p.Mount(venv, sandbox.Read)
	p.SitePackages = packageFolders(venv, "python*")
	p.Setenv("VIRTUAL_ENV", venv)
	p.Spec.Path = append(p.Spec.Path, bin)
	if python := filepath.Join(bin, "python"); disk.Exists(python) {
		p.Spec.Programs = append(p.Spec.Programs, python) // and with it the installation behind it
	}
}

// redirectEditables makes an editable install of the project lead to the copy,
// where the copy cannot be at the project's own path.
func redirectEditables(p *plan.Plan) {
	for _, folder := range p.SitePackages {
		roots, mapped := editables(folder)
		for _, name := range slices.Sorted(maps.Keys(mapped)) {
			// Python searches its path before it asks setuptools' finder.
			if root, ok := strings.CutSuffix(filepath.ToSlash(mapped[name]), "/"+strings.ReplaceAll(name, ".", "/")); ok {
				roots = append(roots, filepath.FromSlash(root))
			}
		}
		for _, root := range slices.Compact(roots) {
			if rel, ok := p.InProject(root); ok || root == p.Root {
				p.ExtendEnv("PYTHONPATH", p.ListSeparator(), path.Join(sandbox.Work, rel))
			}
		}
	}
}

// addUserPackages mounts what `pip install --user` installed.
func addUserPackages(p *plan.Plan) {
	home, err := os.UserHomeDir()
	if err != nil {
		return
	}
	base := cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local"))
	folders, _ := filepath.Glob(filepath.Join(base, "lib", "python*", "site-packages"))
	for _, folder := range folders {
		p.Mount(folder, sandbox.Read)
		p.SitePackages = append(p.SitePackages, folder)
		p.Setenv("PYTHONUSERBASE", base)
	}
}
