// Package testenv decides what a test does when this machine lacks something
// that the test needs: it skips with the reason, except where
// ASRUN_TEST_REQUIRE is set, as it is in CI, and there it fails.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"testing"
)

// Required reports whether every outside program must be present.
func Required() bool { return os.Getenv("ASRUN_TEST_REQUIRE") != "" }

// Number returns the number in a variable, by which CI asks a test for more rounds, or else usual.
func Number(t testing.TB, variable string, usual int) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(usual)))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return n
}

// Long skips one of the slowest tests under -short. `make test` gives that flag, and CI does not.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is long: `make test-all` runs it")
	}
}

// Missing ends the test because of something that the machine lacks.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if Required() {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of the first of names that is on PATH, and calls
// Missing when there is none.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "%s is not on PATH", names[0])
	return ""
}
