// Package toolchain brings a language's programs, dependencies and caches from
// the host into a test command's sandbox. Each language has one file.
package toolchain

import (
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// A Toolchain is a language's programs, dependencies and caches.
type Toolchain struct {
	Name string
	// Programs match the names of its programs, and Files those of the files that
	// show a project to use it.
	Programs, Files []string
	// add changes the plan, and returns the runtime's name and version if it knows them.
	add func(context.Context, *plan.Plan) (runtime string, err error)
}

var all []*Toolchain

func register(t *Toolchain) *Toolchain {
	all = append(all, t)
	return t
}

// AddAll brings in the toolchain of the command's tool, which may be nil, and
// those that its program or the project's files speak of, since one suite often
// drives another language. Only that of the program itself must be in order.
func AddAll(ctx context.Context, p *plan.Plan, ofTool *Toolchain) error {
	for _, t := range all {
		named := slices.ContainsFunc(t.Programs, func(pattern string) bool { return plan.Matches(pattern, ProgramName(p.Args[0])) })
		if !named && t != ofTool && !t.isUsed(p, ofTool == nil) {
			continue
		}
		runtime, err := t.add(ctx, p)
		if err != nil && named {
			return &sandbox.RefusedError{Err: err}
		}
		p.Runtimes[t.Name] = runtime
	}
	addProgram(p)
	return nil
}

// isUsed looks in the command's folder and above it. A wrapper such as make can
// go anywhere, so for one it looks in all of the project.
func (t *Toolchain) isUsed(p *plan.Plan, anywhere bool) bool {
	return slices.ContainsFunc(p.Files, func(file string) bool {
		dir, name := path.Split(file)
		return (anywhere || strings.HasPrefix(p.Dir+"/", dir)) &&
			slices.ContainsFunc(t.Files, func(pattern string) bool { return plan.Matches(pattern, name) })
	})
}

// IsIn reports whether the toolchain was added to a plan.
func (t *Toolchain) IsIn(p *plan.Plan) bool {
	_, added := p.Runtimes[t.Name]
	return added
}

// ProgramName is the name of a program without its folder and its extension.
func ProgramName(word string) string {
	name := path.Base(filepath.ToSlash(word))
	for _, extension := range []string{".exe", ".cmd", ".js", ".mjs"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// addProgram asks the sandbox for the command's program, unless the project has it.
func addProgram(p *plan.Plan) {
	names := []string{p.Args[0]}
	if ProgramName(p.Args[0]) == "env" {
		// One that is not found is left for env to complain of, since it may set PATH.
		first := 1 + slices.IndexFunc(p.Args[1:], func(word string) bool { return !strings.Contains(word, "=") && !strings.HasPrefix(word, "-") })
		if _, err := exec.LookPath(p.Args[first]); err == nil && p.Traits.HostPrograms {
			names = append(names, p.Args[first])
		}
	}
	for _, name := range names {
		onOurPath := slices.ContainsFunc(p.Spec.Path, func(dir string) bool {
			return disk.Exists(filepath.Join(strings.Replace(dir, sandbox.Work, p.Root, 1), name))
		})
		if filepath.IsAbs(name) || !strings.ContainsAny(name, `/\`) && !onOurPath {
			p.Spec.Programs = slices.Insert(p.Spec.Programs, 0, name)
		}
	}
}

// isHostProgram reports whether a word is the whole path of a program that is not the
// project's, and so may be run outside the sandbox.
func isHostProgram(p *plan.Plan, word string) bool {
	_, inProject := p.InProject(disk.RealPath(word))
	return filepath.IsAbs(word) && !inProject
}
