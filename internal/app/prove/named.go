package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// Named proves a change with the declared suite or the fixture of that name. With
// no name, the project must have just one suite, or else none and just one fixture.
func Named(ctx context.Context, p *project.Project, name string, opts Options) (*Proved, error) {
	choice := execute.RunOptions{TestsAt: opts.Head}
	var names []string
	suites := slices.DeleteFunc(p.Config.Suites.Names(), func(name string) bool { return suite.Declared(p, name).Only == plan.OnlyExitCode })
	switch {
	case name != "":
		names = []string{name}
	case opts.Variant != "" || len(suites) == 0:
	case len(suites) == 1:
		names = suites
	default:
		return nil, fmt.Errorf("say which suite is to prove the change: %s", strings.Join(suites, ", "))
	}
	if opts.Variant != "" {
		choice.Variants = []string{opts.Variant}
	}
	fixtures, declared, err := execute.ChooseAt(ctx, p, names, &choice)
	switch {
	case names == nil && len(fixtures) == 0 && opts.Variant == "" && (err == nil || errors.Is(err, execute.ErrNoFixtures)):
		return nil, errors.New("no suite is declared, and there is no fixture: run `asrun init --detect`, or give the test command after --")
	case err != nil:
		return nil, err
	case len(fixtures) == 0:
		return Suite(ctx, p, declared[0], opts)
	case len(fixtures) == 1:
		return fixture(ctx, p, fixtures[0], opts)
	}
	names = nil
	for _, f := range fixtures {
		names = append(names, f.Name)
	}
	return nil, fmt.Errorf("say which fixture is to prove the change: %s", strings.Join(names, ", "))
}
