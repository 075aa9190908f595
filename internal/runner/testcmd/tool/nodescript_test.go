package tool

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

func TestDetectScript(t *testing.T) {
	for _, row := range []struct{ manifest, beside, want string }{
		{`"scripts": {"test": "eslint . && c8 --reporter lcov jest"}`, "", "npm test"},
		{`"scripts": {"test": "npm run lint && npm run unit", "unit": "A=1 jest", "lint": "npm test"}`, "yarn.lock", "yarn test"},
		{`"scripts": {"test": "run-s test:*", "test:a": "jest"}`, "pnpm-lock.yaml", "pnpm test"},
		{`"scripts": {"test": "pnpm -r test"}, "packageManager": "pnpm@9.0.0"`, "yarn.lock", "pnpm test"},
		{`"scripts": {"test": "npm test --workspaces"}`, "", "npm test"},
		{`"scripts": {"test": "vitest run && jest"}`, "", ""},
		{`"scripts": {"test": "echo jest"}`, "", ""},
		{`"scripts": {"test:w": "jest --watch", "test:unit": "jest"}`, "", "npm run test:unit"},
		{`"devDependencies": {"jest": "30"}`, "", "npx jest"},
		{`"scripts": {"test": "vitest"}, "devDependencies": {"jest": "30"}`, "", ""},
	} {
		tree := fstest.MapFS{"package.json": {Data: []byte("{" + row.manifest + "}")}, "a/package.json": {Data: []byte(`{"scripts": {"test": "jest"}}`)}, row.beside: {}}
		c := &plan.Command{Files: slices.Sorted(maps.Keys(tree)), Dir: ".", Tree: tree}
		if got := strings.Join(detectScript("jest", "jest", "jest")(c), " "); got != row.want {
			t.Errorf("%s: got %q, want %q", row.manifest, got, row.want)
		}
	}
}

func TestDetectNodeTestByItsFiles(t *testing.T) {
	for source, want := range map[string]string{`import test from 'node:test'`: "node --test", `import test from 'tape'`: ""} {
		c := &plan.Command{Files: []string{"test/a.js"}, Dir: ".", Tree: fstest.MapFS{"test/a.js": {Data: []byte(source)}}}
		if got := strings.Join(detectNodeTest(c), " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
