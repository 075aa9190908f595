package format

import (
	"cmp"
	"strings"
)

// StepLine is a step of a test as a line of that test's output.
func StepLine(depth int, status, name string) string {
	const deepest = 10
	return strings.Repeat("  ", min(depth, deepest)) + "[" + cmp.Or(strings.ToLower(status), "no status") + "] " + name + "\n"
}
