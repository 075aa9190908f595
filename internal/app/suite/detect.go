package suite

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

// Detected is a suite that the project's files show.
type Detected struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
	// Declared says that asrun.yaml had it already, under Name.
	Declared bool `json:"alreadyDeclared"`
}

var (
	// manifests make a folder a project of its own, in a language.
	manifests = map[string]string{
		"go.mod": "go", "package.json": "node", "Cargo.toml": "rust", "CMakeLists.txt": "c", "pom.xml": "jvm", "build.gradle": "jvm", "build.gradle.kts": "jvm",
		"pyproject.toml": "python", "setup.py": "python", "setup.cfg": "python", "pytest.ini": "python", "tox.ini": "python", "requirements.txt": "python",
		"settings.gradle": "jvm", "settings.gradle.kts": "jvm", "Makefile.PL": "perl", "Build.PL": "perl", "cpanfile": "perl",
	}
	// asides are folders whose projects are samples, data or someone else's.
	asides = []string{
		"bench", "benches", "benchmark", "benchmarks", "demo", "demos", "deps", "doc", "docs", "example", "examples", "extern", "external",
		"fixtures", "node_modules", "sample", "samples", "template", "templates", "test", "testdata", "tests", "third_party", "third-party", "vendor",
	}
)

// Detect returns the suites of the project's folder, and of the projects one or two folders below it. It runs nothing.
func Detect(ctx context.Context, p *project.Project) ([]Detected, error) {
	checkout, err := p.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	all := testcmd.Command{Root: disk.RealPath(p.Dir), Files: checkout.Files(), Warn: func(string) {}}
	detected := []Detected{}
	above := map[string][]tool.Suite{}
	dirs := projectFolders(all.Files)
	for _, dir := range dirs {
		c := all
		c.Dir, c.Files = dir, seenFrom(dir, all.Files)
		for _, below := range dirs {
			if below != dir && (dir == "." || path.Dir(below) == dir) && !shareLanguage(&all, dir, below) {
				c.Files = slices.DeleteFunc(c.Files, func(name string) bool { return strings.HasPrefix(name, below+"/") })
			}
		}
		found := slices.DeleteFunc(tool.Detect(&c), func(s tool.Suite) bool {
			return dir != "." && isCovered(s, slices.Concat(above["."], above[path.Dir(dir)]))
		})
		above[dir] = found
		for i, s := range found {
			if !slices.ContainsFunc(found[:i], func(other tool.Suite) bool { return slices.Equal(other.Command, s.Command) }) {
				detected = append(detected, describe(p, c, s, detected))
			}
		}
	}
	return detected, nil
}

// projectFolders returns "." and the folders with a manifest, each after those above it.
func projectFolders(files []string) []string {
	var dirs []string
	isAside := func(part string) bool {
		return part[0] == '.' || part[0] == '_' || slices.Contains(asides, strings.ToLower(part))
	}
	for _, name := range files {
		if dir := path.Dir(name); strings.Count(dir, "/") < 2 && manifests[path.Base(name)] != "" && !slices.ContainsFunc(strings.Split(dir, "/"), isAside) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return append([]string{"."}, slices.Compact(dirs)...)
}

// shareLanguage reports whether two folders have manifests of one language. If not,
// the lower is no member of the upper, and its tests must start in its own folder.
func shareLanguage(c *testcmd.Command, upper, lower string) bool {
	for a, language := range manifests {
		for b, other := range manifests {
			if language == other && c.Has(path.Join(upper, a)) && c.Has(path.Join(lower, b)) {
				return true
			}
		}
	}
	return false
}

// seenFrom returns the files under a folder, and those directly in the folders
// above it that are no tests, such as a lock file.
func seenFrom(dir string, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		isAbove := (path.Dir(name) == "." || path.Dir(name) == path.Dir(dir)) && !strings.Contains(path.Base(name), "test")
		return dir != "." && !strings.HasPrefix(name, dir+"/") && !isAbove
	})
}

// isCovered reports whether a suite of a folder above is taken to run these tests
// too, as a workspace runs its members'. go test never enters another module.
func isCovered(s tool.Suite, above []tool.Suite) bool {
	return s.Tool.Toolchain != toolchain.Go && slices.ContainsFunc(above, func(other tool.Suite) bool {
		return other.Tool == s.Tool || other.Tool.Toolchain != nil && other.Tool.Toolchain == s.Tool.Toolchain
	})
}

// describe names a suite as `exec` would name its runs, so that their history carries on.
func describe(p *project.Project, c testcmd.Command, s tool.Suite, earlier []Detected) Detected {
	runnerOf := func(command []string) *tool.Tool {
		c.Args = command
		return tool.Find(&c).Tool
	}
	runs := cmp.Or(runnerOf(s.Command), s.Tool)
	base := runs.Suite()
	if c.Dir != "." {
		base = strings.Trim(regexp.MustCompile(`[^\pL\pN_.]+`).ReplaceAllString(c.Dir, "-")+"-"+base, "-")
	}
	for _, declared := range p.Config.Suites {
		if declared.Dir == c.Dir && (declared.Name == base || slices.Equal(declared.Command, s.Command) || runnerOf(declared.Command) == runs) {
			return Detected{declared.Name, declared.Command, c.Dir, true}
		}
	}
	name := base
	for n := 2; p.Config.Suites.Named(name) != nil || slices.ContainsFunc(earlier, func(d Detected) bool { return d.Name == name }); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return Detected{Name: name, Command: s.Command, Dir: c.Dir}
}
