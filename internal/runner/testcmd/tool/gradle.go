package tool

import (
	_ "embed"
	"path"
	"slices"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

//go:embed plugins/asrun-report.gradle
var gradleHook []byte

var _ = register(&Tool{
	Name: "gradle", Toolchain: toolchain.Gradle, match: named("gradle", "gradlew"),
	tests: slices.Concat(javaTests, []string{"**/*.gradle{,.kts}", "**/gradle.properties", "**/buildSrc/**", "**/build-logic/**"}),
	detect: func(c *plan.Command) []string {
		switch {
		case !hasMatch(c, "{build,settings}.gradle{,.kts}") || !hasMatch(c, "**/test/**/*.{java,kt,groovy,scala}"):
			return nil
		case c.Has(path.Join(c.Dir, "gradlew")):
			return []string{"./gradlew", "test"}
		}
		return []string{"gradle", "test"}
	},
	arm: func(p *plan.Plan, _ Match) { p.AddSupport(toolchain.GradleScripts+"/asrun-report.gradle", gradleHook) },
})
