package conformance_test

import (
	"os/exec"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
	"github.com/asrun-dev/asrun/internal/sandbox/landlock"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
	"github.com/asrun-dev/asrun/internal/sandbox/none"
)

func TestRealRuntimes(t *testing.T) {
	t.Parallel()
	node, python := testenv.Program(t, "node"), testenv.Program(t, "python3")
	each(t, func(t *testing.T, backend sandbox.Backend) {
		box := open(t, backend, sandbox.Spec{Programs: []string{node, python}})
		prints(t, box, "child\n", `node -e 'process.stdout.write(require("child_process").execSync("echo child"))'`)
		prints(t, box, "4\n", `python3 -c 'import asyncio, sqlite3, ssl; print(asyncio.run(asyncio.to_thread(pow, 2, 2)))'`)
		// What is mapped and never touched is no memory, and newer Nodes map this much.
		prints(t, box, "mapped\n", `python3 -c 'import mmap; mmap.mmap(-1, 600 << 20, mmap.MAP_PRIVATE); print("mapped")'`)
		box = open(t, backend, sandbox.Spec{Programs: []string{node}, Limits: sandbox.Limits{Memory: 100 << 20}})
		hog := `node -e 'const kept = Buffer.alloc(60 << 20, 1); setInterval(() => kept[0]++, 100)'`
		if r := run(t, box, sh(hog+" & "+hog))[0]; r.Exceeded != sandbox.GuardMemory {
			t.Errorf("two processes that are too big together gave %+v", r)
		}
	}, namespaces.Kind, landlock.Kind)
}

// BenchmarkOpen measures a box's start and end, and BenchmarkCase one more case
// of "true" in a box, beside a bare start and one under bubblewrap.
func BenchmarkOpen(b *testing.B) {
	for _, kind := range []sandbox.Kind{namespaces.Kind, landlock.Kind, docker.Kind, none.Kind} {
		b.Run(string(kind), func(b *testing.B) {
			backend := sandboxtest.Backend(b, kind)
			for b.Loop() {
				must(b, open(b, backend, sandbox.Spec{}).Close())
			}
		})
	}
}

func BenchmarkCase(b *testing.B) {
	for _, kind := range []sandbox.Kind{namespaces.Kind, landlock.Kind, docker.Kind, none.Kind} {
		b.Run(string(kind), func(b *testing.B) {
			box := open(b, sandboxtest.Backend(b, kind), sandbox.Spec{})
			for b.Loop() {
				run(b, box, sandbox.Case{Args: []string{"true"}})
			}
		})
	}
	for _, args := range [][]string{{"true"}, {"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "true"}} {
		b.Run("bare "+args[0], func(b *testing.B) {
			path := testenv.Program(b, args[0])
			for b.Loop() {
				must(b, exec.Command(path, args[1:]...).Run())
			}
		})
	}
}
