package toolchain

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// Python is Python's toolchain.
var Python = register(&Toolchain{
	Name: "python", Programs: []string{"python", "python[0-9]*"}, Files: []string{"pyproject.toml", "requirements.txt", "*.py"}, add: addPython,
})

// IsPython reports whether a program's name is that of a Python.
func IsPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }

func addPython(_ context.Context, p *plan.Plan) (string, error) {
	if p.Traits.HostPrograms && !addVirtualenv(p) {
		addUserPackages(p)
	}
	return "", nil
}

// addVirtualenv activates the virtualenv that the command's program lies in, or
// else the active one, or else the project's. It reports whether there is one.
func addVirtualenv(p *plan.Plan) bool {
	var candidates []string
	if program := p.Args[0]; filepath.IsAbs(program) {
		candidates = append(candidates, filepath.Join(program, "../.."))
	} else if strings.ContainsAny(program, `/\`) {
		candidates = append(candidates, p.Host(p.Dir, program, "../.."))
	}
	candidates = append(candidates, os.Getenv("VIRTUAL_ENV"))
	for _, name := range []string{".venv", "venv", "env"} {
		candidates = append(candidates, p.Host(p.Dir, name), p.Host(name))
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
	p.Mount(venv, sandbox.Read)
	p.SitePackages = packageFolders(venv, "python*")
	p.Setenv("VIRTUAL_ENV", venv)
	p.Spec.Path = append(p.Spec.Path, bin)
	if python := filepath.Join(bin, "python"); disk.Exists(python) {
		p.Spec.Programs = append(p.Spec.Programs, python) // and with it the installation behind it
	}
	if !p.Traits.WorkAt {
		redirectEditables(p, venv)
	}
	return true
}

// redirectEditables makes an editable install of the project lead to the copy,
// where the copy cannot be at the project's own path.
func redirectEditables(p *plan.Plan, venv string) {
	files, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages", "*.pth"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			line = strings.TrimSpace(line)
			if rel, ok := p.InProject(line); ok || line == p.Root {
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
