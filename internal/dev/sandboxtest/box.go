package sandboxtest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// Open opens a box that is closed when the test ends.
func Open(t testing.TB, backend sandbox.Backend, spec sandbox.Spec) sandbox.Box {
	t.Helper()
	box, err := backend.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Error(err)
		}
	})
	return box
}

// Run returns the result of each case, and ends the test if the sandbox fails.
func Run(t testing.TB, box sandbox.Box, cases ...sandbox.Case) []sandbox.Result {
	t.Helper()
	var results []sandbox.Result
	for result, err := range box.Run(t.Context(), cases) {
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	if len(results) != len(cases) {
		t.Fatalf("%d results for %d cases", len(results), len(cases))
	}
	return results
}

// Shell returns a case that runs a shell script.
func Shell(script string, args ...string) sandbox.Case {
	return sandbox.Case{Args: append([]string{"sh", "-c", script, "sh"}, args...)}
}

// Prints fails the test unless script prints want.
func Prints(t *testing.T, box sandbox.Box, want, script string, args ...string) {
	t.Helper()
	if r := Run(t, box, Shell(script, args...))[0]; string(r.Stdout.Head) != want {
		t.Errorf("%s\nprinted %q, want %q\nstderr: %s%s", script, r.Stdout.Head, want, r.Stderr.Head, r.StartError)
	}
}

// Folder returns a new folder with those files, which every user can reach.
func Folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	Must(t, os.Chmod(filepath.Dir(dir), 0o755))
	Must(t, os.Chmod(dir, 0o755))
	for name, text := range files {
		Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	return dir
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits up to a minute for holds to be true.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
