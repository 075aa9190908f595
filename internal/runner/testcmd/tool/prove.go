package tool

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

//go:embed plugins/asrun-prove.pl
var proveHook []byte

var _ = register(&Tool{
	Name: "prove", Toolchain: toolchain.Perl,
	// A prove that prints its report has always been filed under the default name, and stays there.
	match: func(program string, args []string) bool {
		return program == "prove" && !slices.ContainsFunc(args, regexp.MustCompile(`^(-[a-zA-HJ-LN-OQ-Z]*v[a-zA-Z0-9]*|--verbose|.*::JUnit)$`).MatchString)
	},
	tests:  []string{"**/t/**", "**/xt/**", "**/*.t", "**/.proverc", "**/testrules.yml", "**/Makefile.PL", "**/Build.PL", "**/corpus/**"},
	detect: detectProve,
	arm: func(p *plan.Plan, _ Match) {
		// PERL5OPT is split at spaces and a wrapper may replace PERL5LIB, so the hook's path is in neither.
		const option = "-Mstrict();BEGIN{local($!,$@);$ENV{ASRUN_PROVE}&&do$ENV{ASRUN_PROVE}}"
		p.Setenv("ASRUN_PROVE", p.AddSupport("asrun-prove.pl", proveHook))
		p.Setenv("ASRUN_PROVE_OPTION", option)
		p.ExtendEnv("PERL5OPT", " ", option)
	},
})

func detectProve(c *plan.Command) []string {
	if !hasMatch(c, "t/**/*.t") {
		return nil
	}
	makeMaker, build := c.ReadFile(path.Join(c.Dir, "Makefile.PL")), c.ReadFile(path.Join(c.Dir, "Build.PL"))
	builder, compiled := string(makeMaker)+string(build), hasMatch(c, "{*.xs,lib/**/*.xs,*.pm.PL,lib/**/*.PL}") || !hasMatch(c, "lib/**")
	switch {
	case compiled && makeMaker != nil:
		return []string{"sh", "-c", "perl Makefile.PL && make test"}
	case compiled && build != nil:
		return []string{"sh", "-c", "perl Build.PL && ./Build test"}
	case builder == "" || strings.Contains(strings.ToLower(builder), "recursive") || strings.Contains(builder, "Module::Build::Tiny") ||
		regexp.MustCompile(`\bt/[^\s/]+/\S*\.t\b`).MatchString(builder):
		return []string{"prove", "-lr", "t"}
	}
	return []string{"prove", "-l", "t"} // as its builder, which leaves out the folders below t
}
