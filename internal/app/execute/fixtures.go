package execute

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Fixtures reads and checks fixtures. Each name is a file or a folder, from the
// working folder, or else the name of a fixture under fixtures/. No name means
// all of those.
func Fixtures(p *project.Project, names []string) ([]*runner.Fixture, error) {
	return fixtureFiles{Project: p}.all(names)
}

// fixtureFiles reads fixtures by their paths on the host: from a commit's tree, or with none from the disk.
type fixtureFiles struct {
	*project.Project
	tree fs.FS
}

// name returns a path's name in the tree, which is not valid for one outside the project.
func (p fixtureFiles) name(file string) string {
	name, _ := p.NameOf(file)
	return name
}

func (p fixtureFiles) stat(file string) (fs.FileInfo, error) {
	if p.tree == nil {
		return os.Stat(file)
	}
	return fs.Stat(p.tree, p.name(file))
}

func (p fixtureFiles) readFile(file string) ([]byte, error) {
	if p.tree == nil {
		return os.ReadFile(file)
	}
	return fs.ReadFile(p.tree, p.name(file))
}

func (p fixtureFiles) folder(dir string) (fs.FS, error) {
	if p.tree == nil {
		return os.DirFS(dir), nil
	}
	return fs.Sub(p.tree, p.name(dir))
}

func (p fixtureFiles) all(names []string) ([]*runner.Fixture, error) {
	var all []*runner.Fixture
	if len(names) == 0 {
		names = []string{p.Path(project.FixturesDir)}
	}
	for _, name := range names {
		found, err := p.named(name)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if p.Config.Suites.Named(f.Name) != nil {
				return nil, namedAsSuite(f)
			}
			i := slices.IndexFunc(all, func(other *runner.Fixture) bool { return other.Name == f.Name })
			if i < 0 {
				all = append(all, f)
			} else if all[i].Path != f.Path {
				return nil, fmt.Errorf("%s and %s are both named %q, so their runs would be mixed: change one's `name`", all[i].Path, f.Path, f.Name)
			}
		}
	}
	return all, nil
}

func (p fixtureFiles) named(name string) ([]*runner.Fixture, error) {
	info, err := p.stat(name)
	if err == nil && !info.IsDir() && runner.HasFixtureExtension(name) {
		f, err := p.read(name)
		return []*runner.Fixture{f}, err
	}
	// A name goes before a folder, which may well hold the fixture's code.
	var named []*runner.Fixture
	var known []string
	var broken error
	if !strings.ContainsAny(name, `/\`) {
		var all []*runner.Fixture
		all, broken = p.in(p.Path(project.FixturesDir))
		for _, f := range all {
			known = append(known, f.Name)
			if f.Name == name {
				named = append(named, f)
			}
		}
	}
	switch {
	case len(named) > 0:
		return named, nil
	case err == nil && info.IsDir() || name == p.Path(project.FixturesDir):
		return p.in(name)
	case err == nil:
		return nil, fmt.Errorf("%s is no fixture: those end in .yaml, .yml or .json", name)
	case len(p.Config.Suites) > 0 && !runner.HasFixtureExtension(name):
		if errors.Is(broken, ErrNoFixtures) {
			broken = nil
		}
		return nil, errors.Join(fmt.Errorf("no suite or fixture is named %q; %s", name, yamlfile.Suggest(name, append(known, p.Config.Suites.Names()...))), broken)
	case len(known) == 0 && broken == nil || runner.HasFixtureExtension(name):
		return nil, fmt.Errorf("there is no fixture %s: give its name, or its path from the working folder", name)
	}
	return nil, cmp.Or(broken, fmt.Errorf("no fixture is named %q; %s", name, yamlfile.Suggest(name, known)))
}

// ErrNoFixtures reports a folder that has none.
var ErrNoFixtures = errors.New("there is no fixture")

// FixturesIn returns the fixtures under a folder that can be read, and the errors of the others.
func FixturesIn(p *project.Project, dir string) ([]*runner.Fixture, error) {
	return fixtureFiles{Project: p}.in(dir)
}

// FixtureAt reads one fixture, by its path on the host.
func FixtureAt(p *project.Project, file string) (*runner.Fixture, error) {
	return fixtureFiles{Project: p}.read(file)
}

// SameFixtureIn returns what a fixture was in a commit's tree: the one at its path, or
// else the one of its name under fixtures/, or nil.
func SameFixtureIn(p *project.Project, tree fs.FS, f *runner.Fixture) (*runner.Fixture, error) {
	files := fixtureFiles{p, tree}
	if same, err := files.read(p.Path(f.Path)); !errors.Is(err, fs.ErrNotExist) {
		return same, err
	}
	all, err := files.in(p.Path(project.FixturesDir))
	if i := slices.IndexFunc(all, func(other *runner.Fixture) bool { return other.Name == f.Name }); i >= 0 {
		return all[i], nil
	}
	if errors.Is(err, ErrNoFixtures) {
		err = nil
	}
	return nil, err
}

func (p fixtureFiles) in(dir string) ([]*runner.Fixture, error) {
	var fixtures []*runner.Fixture
	var faults []error
	err := p.walk(dir, func(file string) {
		f, err := p.read(file)
		if err == nil {
			fixtures = append(fixtures, f)
		} else if data, readErr := p.readFile(file); readErr != nil || mustBeFixture(p.Project, file) || runner.IsFixture(file, data) {
			faults = append(faults, err)
		}
	})
	if len(fixtures)+len(faults) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("%w in %s: `asrun init --detect` declares the project's suites, and `asrun init` writes a starter", ErrNoFixtures, dir)
	}
	return fixtures, errors.Join(append(faults, err)...)
}

// walk visits the files under a folder that are named as fixtures are.
func (p fixtureFiles) walk(dir string, visit func(file string)) error {
	folder, err := p.folder(dir)
	if err != nil {
		return err
	}
	return fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules")
		if hidden && d.IsDir() {
			return fs.SkipDir
		}
		if err == nil && !hidden && !d.IsDir() && runner.HasFixtureExtension(name) {
			visit(filepath.Join(dir, name))
		}
		return err
	})
}

// mustBeFixture reports whether a file lies directly in fixtures/. Elsewhere,
// YAML and JSON may be a test's data.
func mustBeFixture(p *project.Project, file string) bool {
	dir, _ := p.NameOf(filepath.Dir(file))
	return dir == project.FixturesDir
}

func (p fixtureFiles) read(file string) (*runner.Fixture, error) {
	data, err := p.readFile(file)
	if err != nil {
		return nil, err
	}
	name, inside := p.NameOf(file)
	if !inside {
		name = filepath.Base(file)
	}
	return runner.Parse(name, data)
}
