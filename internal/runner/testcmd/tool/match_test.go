package tool

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

func TestFind(t *testing.T) {
	c := &plan.Command{Files: []string{"package.json"}, Dir: ".", Tree: fstest.MapFS{"package.json": {
		Data: []byte(`{"scripts": {"test": "tsc && cross-env A=1 vitest run", "j": "jest", "piped": "jest | tee log", "n": "node --test a"}}`),
	}}}
	for line, want := range map[string]string{
		"go test ./...":              "go-test",
		"go test -C sub ./...":       "go-test",
		"go vet":                     "",
		"python3.13 -m pytest -x":    "pytest",
		"env A=1 .venv/bin/pytest":   "pytest",
		"coverage run -m pytest":     "pytest",
		"python check.py pytest":     "",
		"echo jest":                  "",
		"npx --no-install jest a":    "jest",
		"npm test":                   "vitest",
		"npm run j -- -t a":          "jest",
		"yarn j":                     "jest",
		"npm run n":                  "node-test",
		"npm run piped":              "",
		"npm test --workspaces":      "",
		"node --import tsx --test a": "node-test",
	} {
		c.Args = strings.Fields(line)
		var got string
		if found := Find(c); found.Tool != nil {
			got = found.Tool.Suite()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
