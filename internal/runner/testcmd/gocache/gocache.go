// Package gocache keeps a build cache of asrun's own for each Go project.
//
// Only the compile step writes it. That has a sandbox to itself, in which asrun starts
// the go command with flags and variables from a short list, and nothing of the project
// runs. Tests get the cache under a layer that is thrown away.
//
// What to compile is read from the command. Behind a wrapper it is learnt from the
// shim's notes, compiled after that run, and remembered for the next.
//
// A cache only saves time, so no fault here is an error.
package gocache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// The parts of a project's folder.
const (
	entriesFolder  = "entries"  // as in GOCACHE
	doneFolder     = "done"     // a file for each build of each source
	commandsFolder = "commands" // the builds of each command
	rootFile       = "root"     // the project's path; its time is that of the last use
	sizeFile       = "size"     // the bytes in entries
)

// mostBuilds bounds what one command can ask to have compiled.
const mostBuilds = 64

// A Cache is a project's cache, in use by one command. A nil one does nothing.
type Cache struct {
	plan    *plan.Plan
	backend sandbox.Backend
	dir     string
	source  source
	// inUse is shared by all users of any project's cache, and keeps [trim] out.
	inUse  *flock.Flock
	learnt []build
	filled bool
}

// Open compiles what the command is known to need, unless that has been done, and adds
// the cache to its plan, which must be complete. The cache must be closed.
func Open(ctx context.Context, backend sandbox.Backend, p *plan.Plan) *Cache {
	if p.GoEnv == nil {
		return nil
	}
	src, err := readSource(p.Spec.Files)
	if err != nil {
		return nil
	}
	if src.unseen != nil {
		// The host's cache may hold what was compiled with other versions of those files.
		p.Spec.Mounts = slices.DeleteFunc(p.Spec.Mounts, func(m sandbox.Mount) bool { return m.At == toolchain.GoCache })
	}
	base, ok := baseFolder(p)
	if !ok {
		return nil
	}
	// Without a sandbox a test can write anywhere, so those runs have a cache apart.
	c := &Cache{plan: p, backend: backend, source: src, dir: filepath.Join(base, digest(p.Root, p.Traits.Confined, src.unseen)), inUse: newLock(base)}
	if locked, _ := c.inUse.TryRLockContext(ctx, 20*time.Millisecond); !locked {
		return nil
	}
	c.fill(ctx, c.expected())
	if disk.Exists(c.path(entriesFolder)) {
		_ = os.Chtimes(c.path(rootFile), time.Now(), time.Now())
		c.refresh()
		p.Spec.Mounts = slices.Insert(p.Spec.Mounts, 0, c.layer())
	}
	return c
}

// baseFolder returns the folder of all projects' caches, unless the project or its tests could write there.
func baseFolder(p *plan.Plan) (string, bool) {
	user, err := os.UserCacheDir()
	base := filepath.Join(disk.RealPath(user), "asrun", "go-build")
	overlaps := func(dir string) bool {
		return disk.IsUnder(disk.RealPath(dir), base) || disk.IsUnder(base, disk.RealPath(dir))
	}
	if err != nil || !disk.Exists(filepath.Dir(user)) || overlaps(p.Root) || slices.ContainsFunc(p.Write, overlaps) {
		return "", false
	}
	return base, os.MkdirAll(base, 0o700) == nil
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

func (c *Cache) path(names ...string) string { return filepath.Join(c.dir, filepath.Join(names...)) }

func (c *Cache) layer() sandbox.Mount {
	return sandbox.Mount{Host: c.path(entriesFolder), At: toolchain.GoCache, Access: sandbox.Cache}
}

func (c *Cache) commandFile() string {
	return c.path(commandsFolder, digest(c.plan.Dir, c.plan.Args))
}

// expected returns the builds of a command that is `go test`, or else those of its last run.
func (c *Cache) expected() (builds []build) {
	p := c.plan
	if b, ok := newInvocation(p.Host(p.Dir), p.Args[1:], p.Getenv).build(p.Root); ok && toolchain.ProgramName(p.Args[0]) == "go" {
		return []build{b}
	}
	data, _ := os.ReadFile(c.commandFile())
	if json.Unmarshal(data, &builds) != nil {
		return nil
	}
	return builds
}

// Learn takes in a file that [Note] wrote in a sandbox whose work folder was work.
func (c *Cache) Learn(note []byte, work string) {
	var in invocation
	if c == nil || len(c.learnt) >= mostBuilds || json.Unmarshal(note, &in) != nil {
		return
	}
	b, ok := in.build(work)
	if ok && !slices.ContainsFunc(c.learnt, func(other build) bool { return digest(other) == digest(b) }) {
		c.learnt = append(c.learnt, b)
	}
}

// Close compiles what was learnt and not expected, and keeps all caches within their bounds.
func (c *Cache) Close(ctx context.Context) {
	if c == nil {
		return
	}
	if len(c.learnt) > 0 && digest(c.learnt) != digest(c.expected()) && c.create() {
		if data, err := json.Marshal(c.learnt); err == nil {
			_ = disk.Replace(c.commandFile(), data)
		}
		c.fill(ctx, c.learnt)
	}
	_ = c.inUse.Close()
	if c.filled {
		trim(filepath.Dir(c.dir), mostBytes)
	}
}

func (c *Cache) create() bool {
	for _, name := range []string{entriesFolder, doneFolder, commandsFolder} {
		if os.MkdirAll(c.path(name), 0o755) != nil {
			return false
		}
	}
	return disk.Exists(c.path(rootFile)) || disk.Replace(c.path(rootFile), []byte(c.plan.Root)) == nil
}

// doneFile returns the file that says that a build was compiled from this source.
func (c *Cache) doneFile(b build) string {
	sum := c.source.all
	if !c.plan.Traits.WorkAt {
		// Go's keys hold a package's path, which is new each time: only dependencies are found again.
		sum = c.source.modules
	}
	return c.path(doneFolder, digest(b, sum, c.plan.Traits.WorkAt, c.plan.GoEnv))
}

// fill runs the compile step for those of builds that need it.
func (c *Cache) fill(ctx context.Context, builds []build) {
	builds = slices.DeleteFunc(slices.Clone(builds), func(b build) bool { return isNewer(c.doneFile(b), doneFor) })
	if len(builds) == 0 || ctx.Err() != nil || !c.create() {
		return
	}
	c.filled = true
	spec, ok := c.compileSpec()
	if !ok || storedSize(c.dir) > mostBytes {
		return
	}
	box, err := c.backend.Open(ctx, spec)
	if err != nil {
		return
	}
	defer c.takeStock()
	defer box.Close()
	for _, b := range builds {
		step := sandbox.Case{Args: slices.Concat([]string{Compiler, c.path(entriesFolder)}, b.Args), Dir: b.Dir, Env: b.Env}
		for result, err := range box.Run(ctx, []sandbox.Case{step}) {
			if err == nil && result.ExitCode == 0 {
				_ = os.WriteFile(c.doneFile(b), []byte("\n"), 0o644)
			}
		}
	}
}

// compileSpec returns a box with the tests' files, and of their settings only those
// that come from the user's own `go env`.
func (c *Cache) compileSpec() (sandbox.Spec, bool) {
	p := c.plan
	spec := sandbox.Spec{
		Files: p.Spec.Files, Dir: p.Spec.Dir, WorkAt: p.Spec.WorkAt, Hide: p.Spec.Hide, Limits: p.Spec.Limits,
		Path: []string{filepath.Join(p.GoEnv["GOROOT"], "bin")}, Shims: []string{Compiler},
		Env:    []string{"GOCACHE=" + toolchain.GoCache, "GOMODCACHE=" + p.GoEnv["GOMODCACHE"], "GOPROXY=off", "GOTOOLCHAIN=local", "GOENV=off"},
		Mounts: []sandbox.Mount{c.layer(), {Host: c.path(entriesFolder), Access: sandbox.Write}},
	}
	for _, name := range []string{"GOROOT", "CC", "CXX", "CGO_CFLAGS", "CGO_LDFLAGS"} {
		value := p.GoEnv[name]
		if isScript := (name == "CC" || name == "CXX") && strings.Contains(value, " "); isScript || strings.Contains(value, p.Root+string(filepath.Separator)) {
			return spec, false
		}
		spec.Env = append(spec.Env, name+"="+value)
	}
	for _, m := range p.Spec.Mounts {
		if m.Access == sandbox.Write {
			m.Access = sandbox.Read
		}
		if m != c.layer() && (m.Access == sandbox.Read || m.At == toolchain.GoCache) {
			spec.Mounts = append(spec.Mounts, m)
		}
	}
	return spec, true
}
