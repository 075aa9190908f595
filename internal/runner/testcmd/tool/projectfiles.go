package tool

import (
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// hasMatch reports whether a file, named from the command's folder, matches a pattern.
func hasMatch(c *plan.Command, pattern string) bool { return len(matching(c, pattern)) > 0 }

// matching returns the files that match a pattern from the command's folder. Their names start at Root.
func matching(c *plan.Command, pattern string) []string {
	prefix := strings.TrimPrefix(path.Clean(c.Dir)+"/", "./")
	return slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool {
		rest, below := strings.CutPrefix(name, prefix)
		return !below || !plan.Matches(pattern, rest)
	})
}
