package sandbox_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(play(role))
	}
	os.Exit(m.Run())
}

// each runs test on backends of those kinds, or of all. The ones that need no
// variables run side by side.
func each(t *testing.T, test func(*testing.T, sandbox.Backend), kinds ...sandbox.Kind) {
	if runtime.GOOS == "windows" {
		t.Skip("the cases are shell scripts")
	}
	if kinds == nil {
		kinds = sandbox.Kinds()
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			if kind != sandbox.Vercel {
				t.Parallel()
			}
			test(t, sandboxtest.Backend(t, kind))
		})
	}
}

func open(t testing.TB, backend sandbox.Backend, spec sandbox.Spec) sandbox.Box {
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

func run(t testing.TB, box sandbox.Box, cases ...sandbox.Case) []sandbox.Result {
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

func sh(script string, args ...string) sandbox.Case {
	return sandbox.Case{Args: append([]string{"sh", "-c", script, "sh"}, args...)}
}

// prints fails the test unless script prints want.
func prints(t *testing.T, box sandbox.Box, want, script string, args ...string) {
	t.Helper()
	if r := run(t, box, sh(script, args...))[0]; string(r.Stdout.Head) != want {
		t.Errorf("%s\nprinted %q, want %q\nstderr: %s%s", script, r.Stdout.Head, want, r.Stderr.Head, r.StartError)
	}
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

// folder returns a new folder with those files, which every user can reach.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o755))
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
