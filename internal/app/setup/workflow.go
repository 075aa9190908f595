package setup

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"path"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/git"
)

//go:embed ci
var workflows embed.FS

// addWorkflow adds a CI service's file to the files of the project in dir. It
// belongs at the top of the repository, which may lie above.
func addWorkflow(ctx context.Context, files map[string][]byte, dir, service string) error {
	name := map[string]string{"github": ".github/workflows/asrun.yml", "gitlab": ".gitlab-ci.yml"}[service]
	if name == "" {
		return fmt.Errorf("there is no workflow for %q: use --ci github or --ci gitlab", service)
	}
	data, err := workflows.ReadFile("ci/" + service + ".yml")
	if err != nil {
		return err
	}
	folder, branch := git.Locate(ctx, dir)
	if folder != "" {
		name = path.Join(strings.Repeat("../", strings.Count(folder, "/")+1), name)
	}
	version := project.Version()
	if !semver.IsValid(version) || module.IsPseudoVersion(version) || semver.Build(version) != "" {
		version = "latest" // a build of one's own has no name that CI could install
	}
	quoted := func(text string) string { return string(evidence.StringValue(text)) }
	fill := strings.NewReplacer("{{dir}}", quoted(cmp.Or(folder, ".")), "{{branch}}", quoted(cmp.Or(branch, "main")), "{{version}}", version)
	files[name] = []byte(fill.Replace(string(data)))
	return nil
}
