package tool

import (
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

//go:embed plugins/python/*.py plugins/python/*.pth plugins/python/asrun_hook/*.py
var pythonFiles embed.FS

// pythonHome is the sandbox's folder for the hook that pytest and unittest share.
const pythonHome = sandbox.Out + "/python"

func pythonFile(name string) []byte {
	source, _ := pythonFiles.ReadFile("plugins/python/" + name) // it is embedded
	return source
}

// armPython makes every Python start the hook. A sitecustomize on PYTHONPATH does
// that until a wrapper replaces the variable, and then one of the other ways does.
func armPython(p *plan.Plan, _ Match) {
	if p.Getenv("ASRUN_PYTHON") != "" {
		return
	}
	modules, _ := fs.Glob(pythonFiles, "plugins/python/asrun_hook/*.py")
	for _, file := range append(modules, "sitecustomize.py") {
		name := strings.TrimPrefix(file, "plugins/python/")
		p.AddSupport("python/"+name, pythonFile(name))
	}
	p.Setenv("ASRUN_PYTHON", pythonHome)
	p.Setenv("ASRUN_PYTHON_ROOT", sandbox.Work)
	if p.Values {
		p.Setenv("ASRUN_PYTHON_VALUES", "1")
	}
	list := pythonHome
	if before := getenvOrImage(p, "PYTHONPATH"); before != "" {
		list += p.ListSeparator() + before
	}
	p.Setenv("PYTHONPATH", list)
	if runtime.GOOS == "windows" && p.Traits.HostPrograms {
		return
	}
	addUserBase(p)
	if venv := p.Getenv("VIRTUAL_ENV"); venv != "" && p.Traits.WorkAt {
		top := path.Dir(p.AddSupport("python/layer/asrun.pth", pythonFile("asrun.pth")))
		for _, folder := range p.SitePackages {
			if disk.RealPath(folder) == filepath.Join(disk.RealPath(venv), strings.TrimPrefix(folder, venv)) { // lib64 is a link to lib
				p.Spec.Layers = append(p.Spec.Layers, sandbox.Layer{Top: top, Over: folder})
			}
		}
	} else if venv != "" && p.Traits.HostPrograms {
		addStandIns(p, venv)
	}
}

func getenvOrImage(p *plan.Plan, name string) string {
	value := p.Getenv(name)
	for _, pair := range p.Traits.ImageEnv {
		if set, ok := strings.CutPrefix(pair, name+"="); ok && value == "" {
			value = set
		}
	}
	return value
}

// addUserBase reaches a Python outside a virtualenv through its folder for `pip install --user`,
// from which the user's own is then read.
func addUserBase(p *plan.Plan) {
	versions := []string{"", "2.7"} // the first is macOS's
	for minor := 5; minor <= 20; minor++ {
		versions = append(versions, fmt.Sprintf("3.%d", minor))
		if minor >= 13 {
			versions = append(versions, fmt.Sprintf("3.%dt", minor))
		}
	}
	start := slices.Concat(pythonFile("asrun.pth"), pythonFile("userbase.pth"))
	for _, version := range versions {
		p.AddSupport("python/user/lib/python"+version+"/site-packages/asrun.pth", start)
	}
	if own := getenvOrImage(p, "PYTHONUSERBASE"); own != "" {
		p.Setenv("ASRUN_PYTHON_USERBASE", own)
	}
	p.Setenv("PYTHONUSERBASE", pythonHome+"/user")
}

// addStandIns puts scripts on PATH that give PYTHONPATH the hook back. Unlike shims,
// they stand only for programs that exist, so `command -v python` stays true to the host.
func addStandIns(p *plan.Plan, venv string) {
	programs, _ := filepath.Glob(filepath.Join(venv, "bin", "py*"))
	programs = slices.DeleteFunc(append(programs, filepath.Join(venv, "bin", "coverage")), func(program string) bool {
		name := filepath.Base(program)
		return !disk.Exists(program) || !toolchain.IsPython(name) && !isPytest(name) && name != "coverage"
	})
	for _, name := range toolchain.PythonManagers(p.Command) {
		if program, err := exec.LookPath(name); err == nil {
			programs = append(programs, program)
		}
	}
	for _, program := range programs {
		p.AddProgram("python/bin/"+filepath.Base(program), []byte(standIn))
	}
	p.Spec.Path = slices.Insert(p.Spec.Path, 0, pythonHome+"/bin")
}

// standIn runs the next program of its name on PATH.
const standIn = `#!/bin/sh
case :$PYTHONPATH: in *":$ASRUN_PYTHON:"*) ;; *) export PYTHONPATH="$ASRUN_PYTHON${PYTHONPATH:+:$PYTHONPATH}" ;; esac
set -f
IFS=:
for dir in $PATH; do
	[ ! -x "$dir/${0##*/}" ] || [ "$dir/${0##*/}" -ef "$0" ] || exec "$dir/${0##*/}" "$@"
done
echo "${0##*/}: command not found" >&2
exit 127
`

// runsUnderManager reports whether `uv run` or `poetry run` starts a tool that match knows.
func runsUnderManager(program string, args []string, match func(string, []string) bool) bool {
	if program != "uv" && program != "poetry" {
		return false
	}
	start := slices.Index(args, "run") + 1
	for i := start; start > 0 && i < len(args); i++ {
		if args[i-1] != "--with" && match(toolchain.ProgramName(args[i]), args[i+1:]) {
			return true
		}
	}
	return false
}
