//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// exec measures what `asrun exec` adds to a warm run of three real suites.
func (b *bench) exec() {
	own := filepath.Join(b.work, "exec-go")
	check(os.RemoveAll(own))
	run(".", "git", "clone", "-q", ".", own)
	run(own, b.asrun, "init", "--bare")
	b.beside("`go test` of asrun's `evidence` and `ingest`", own, "go", "test", "-count=1", "./evidence/...", "./ingest/...")
	b.neverBuiltOutside(own, "go", "test", "-count=1", "./evidence/...", "./ingest/...")

	python := b.suite("exec-pytest", ".venv\n__pycache__\n.pytest_cache\n")
	for n := range 20 {
		write(python, fmt.Sprintf("test_%d.py", n), "import pytest\n@pytest.mark.parametrize('n', range(10))\ndef test_double(n):\n    print(n)\n    assert n + n == 2 * n\n")
	}
	run(python, "python3", "-m", "venv", "--without-pip", "--system-site-packages", ".venv")
	b.beside("pytest in a virtualenv, 200 tests", python, ".venv/bin/python", "-m", "pytest")

	node := b.suite("exec-vitest", "node_modules\n")
	write(node, "package.json", `{"type": "module"}`)
	for n := range 10 {
		write(node, fmt.Sprintf("t%d.test.ts", n), "import {test, expect} from 'vitest';\nfor (let n = 0; n < 20; n++) test(`doubles ${n}`, () => expect(n + n).toBe(2 * n));\n")
	}
	run(node, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "vitest@4.1.12")
	b.beside("Vitest, 200 tests", node, "npx", "vitest", "run")

	b.values("pytest", python, ".venv/bin/python", "-m", "pytest")
	b.values("Vitest", node, "npx", "vitest", "run")
	b.prove(node, "npx", "vitest", "run")
}

// suite returns a new project in a git repository that ignores what is given.
func (b *bench) suite(name, ignored string) string {
	dir := b.project(name)
	run(dir, "git", "init", "-q")
	write(dir, ".git/info/exclude", ignored)
	return dir
}

// beside compares a command under `asrun exec` with the same command outside.
func (b *bench) beside(suite, dir string, command ...string) {
	outside := func() cost { return run(dir, command[0], command[1:]...) }
	outside() // warms the tool's caches
	c := medians(3, outside, func() cost {
		return run(dir, b.asrun, append([]string{"exec", "--sandbox", "namespaces", "--"}, command...)...)
	})
	row("`exec` of "+suite, c[1].String(), "outside: "+c[0].String(), fmt.Sprintf("%.2f× the time", c[1].time.Seconds()/c[0].time.Seconds()),
		"≤ 1.5× + 0.5 s", c[1].time <= c[0].time*3/2+500*time.Millisecond)
}

// values compares `asrun exec` with the checks of passing tests, and without.
func (b *bench) values(suite, dir string, command ...string) {
	exec := func(flag string) func() cost {
		return func() cost { return run(dir, b.asrun, append([]string{"exec", flag, "--"}, command...)...) }
	}
	c := medians(7, exec("--values=false"), exec("--values"))
	compareTime("`exec --values` of the same "+suite+" suite", c[1], "without", c[0], 1.1)
}

// prove compares a proof of a change to both code and tests with four runs outside.
func (b *bench) prove(dir string, command ...string) {
	write(dir, "code.js", "export const n = 1;\n")
	run(dir, "git", "add", "-A")
	run(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "base")
	write(dir, "code.js", "export const n = 2;\n")
	write(dir, "code.test.js", "import {test, expect} from 'vitest';\nimport {n} from './code.js';\ntest('n', () => expect(n).toBe(2));\n")
	round := 0
	c := medians(3, func() cost {
		return run(dir, "sh", append([]string{"-ec", `"$@"; "$@"; "$@"; "$@"`, "sh"}, command...)...)
	}, func() cost {
		round++ // a new label, so that no earlier run serves
		return run(dir, b.asrun, append([]string{"prove", "--label", fmt.Sprint(round), "--"}, command...)...)
	})
	row("`prove` with the Vitest suite", c[1].String(), "four runs outside: "+c[0].String(), fmt.Sprintf("%.2f× the time", c[1].time.Seconds()/c[0].time.Seconds()),
		"≤ 1.15× + 0.5 s", c[1].time <= c[0].time*115/100+500*time.Millisecond)
}

// neverBuiltOutside compares later runs of `asrun exec`, where Go's own cache is empty,
// with the warm command outside.
func (b *bench) neverBuiltOutside(dir string, command ...string) {
	caches := filepath.Join(b.work, "exec-caches")
	check(os.RemoveAll(caches))
	inside := func() cost {
		return run(dir, "env", append([]string{"XDG_CACHE_HOME=" + caches, "GOCACHE=" + caches + "/empty", b.asrun, "exec", "--sandbox", "namespaces", "--"}, command...)...)
	}
	first := inside()
	c := medians(3, func() cost { return run(dir, command[0], command[1:]...) }, inside)
	row("A second `exec` of the same, never built outside", c[1].String(), fmt.Sprintf("outside, warm: %s; the first `exec`: %s", c[0], first),
		fmt.Sprintf("%.2f× the time", c[1].time.Seconds()/c[0].time.Seconds()), "≤ 1.2× + 0.2 s", c[1].time <= c[0].time*6/5+200*time.Millisecond)
}
