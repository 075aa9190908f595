package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// selfPath starts this very program on Linux, even if its file has been replaced
// or lies where the user cannot go.
const selfPath = "/proc/self/exe"

// plan is a checked Spec, in the form in which a supervisor takes it.
type plan struct {
	setup  wire.Setup
	files  []wire.File
	relays []Relay
}

func (l Limits) orDefault() Limits {
	d := DefaultLimits()
	return Limits{
		cmp.Or(l.Time, d.Time), cmp.Or(l.Memory, d.Memory), cmp.Or(l.Processes, d.Processes),
		cmp.Or(l.Scratch, d.Scratch), cmp.Or(l.Output, d.Output), cmp.Or(l.Collect, d.Collect),
	}
}

func newPlan(ctx context.Context, kind Kind, confinement wire.Confinement, spec Spec) (*plan, error) {
	l := spec.Limits.orDefault()
	if min(int64(l.Time), l.Memory, int64(l.Processes), l.Scratch, l.Output, l.Collect) < 0 {
		return nil, refusef("a sandbox's limits cannot be negative")
	}
	p := &plan{relays: spec.Relays, setup: wire.Setup{
		Self: []string{selfPath}, Confinement: confinement, Programs: spec.Programs, Path: slices.Clone(spec.Path), Env: spec.Env, Network: spec.Network,
		Memory: l.Memory, Processes: l.Processes, Scratch: l.Scratch, Output: l.Output, Collect: l.Collect,
	}}
	if err := p.addRelays(kind, spec); err != nil {
		return nil, err
	}
	mounts, hidden := slices.Clone(spec.Mounts), hiddenPaths(spec)
	if kind.UsesHost() {
		needs, err := p.addPrograms(ctx, spec, hidden)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, needs...)
	}
	if kind == Namespaces || kind == Landlock {
		p.setup.System = systemMounts(spec.Network)
	}
	err := p.addMounts(mounts, hidden)
	if err == nil {
		p.files, err = snapshot(spec, l.Scratch)
	}
	return p, err
}

func (p *plan) addRelays(kind Kind, spec Spec) error {
	for _, r := range spec.Relays {
		switch {
		case kind != Namespaces && kind != Docker:
			return refusef("the %s sandbox cannot relay a socket: use namespaces or docker", kind)
		case spec.Network:
			return refusef("a sandbox with the host's network cannot have a relay")
		case r.Port < 1024 || r.Port > 65535 || slices.Contains(p.setup.RelayPorts, r.Port):
			return refusef("a relay needs a port of its own from 1024 to 65535, not %d", r.Port)
		}
		p.setup.RelayPorts = append(p.setup.RelayPorts, r.Port)
	}
	return nil
}

// addPrograms puts the host's programs on PATH, and returns the mounts they need.
func (p *plan) addPrograms(ctx context.Context, spec Spec, hidden []string) ([]Mount, error) {
	p.setup.Programs = nil
	var needs []Mount
	var own, system []string
	for _, name := range spec.Programs {
		program, err := findProgram(ctx, name, spec.Dir, maxInterpreters)
		if err != nil {
			return nil, err
		}
		for _, path := range program.Needs {
			// A project in /usr/src is hidden, and its virtualenv must not be.
			if !inSystem(path) || slices.ContainsFunc(hidden, func(dir string) bool { return within(path, dir) }) {
				needs = append(needs, Mount{Host: path})
			}
		}
		// System folders go last, where they shadow no other program's version.
		for _, bin := range program.Bins {
			if inSystem(bin) {
				system = append(system, bin)
			} else {
				own = append(own, bin)
			}
		}
	}
	for _, bin := range slices.Concat(own, system) {
		if !slices.Contains(p.setup.Path, bin) {
			p.setup.Path = append(p.setup.Path, bin)
		}
	}
	return needs, nil
}

// hiddenPaths returns the paths to hide that exist, without links.
func hiddenPaths(spec Spec) []string {
	var hidden []string
	home, _ := os.UserHomeDir()
	for _, path := range append([]string{home, spec.Dir}, spec.Hide...) {
		resolved, err := filepath.EvalSymlinks(path)
		// Service accounts have homes such as / and /usr/sbin.
		if err == nil && filepath.IsAbs(resolved) && resolved != filepath.Dir(resolved) && !isSystemFolder(resolved) {
			hidden = append(hidden, resolved)
		}
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

// addMounts adds mounts, and a mask for each hidden path that any would show.
func (p *plan) addMounts(mounts []Mount, hidden []string) error {
	for _, m := range mounts {
		source, err := checkMount(m, hidden)
		if err != nil {
			return err
		}
		kinds := map[Access]wire.MountKind{Read: wire.Read, Write: wire.Write, Cache: wire.Cache, Dependencies: wire.Dependencies}
		p.addMount(wire.Mount{Kind: kinds[m.Access], Source: source, Target: cmp.Or(m.At, source)})
		if host := filepath.Clean(m.Host); m.At == "" && host != source {
			alias := wire.Mount{Kind: wire.Link, Source: source, Target: host}
			if p.setup.Confinement == wire.InContainer {
				// An engine makes no links, and a second mount needs masks of its own.
				alias.Kind = wire.Read
			}
			p.addMount(alias)
		}
	}
	for _, m := range slices.Concat(p.setup.System, p.setup.Mounts) {
		for _, path := range hidden {
			if m.Kind != wire.Link && within(path, m.Source) {
				p.addMount(wire.Mount{Kind: wire.Mask, Source: path, Target: m.Target + path[len(m.Source):]})
			}
		}
	}
	return nil
}

// addMount adds m, unless something is already planned at its target.
func (p *plan) addMount(m wire.Mount) {
	taken := func(o wire.Mount) bool { return o.Target == m.Target && (o.Kind == m.Kind || m.Kind == wire.Read) }
	if !slices.ContainsFunc(p.setup.Mounts, taken) {
		p.setup.Mounts = append(p.setup.Mounts, m)
	}
}

// checkMount returns the source of m, without links.
func checkMount(m Mount, hidden []string) (string, error) {
	source, err := filepath.EvalSymlinks(m.Host)
	if err != nil {
		return "", refusef("%s cannot be given to the sandbox: %w", m.Host, err)
	}
	folder, rest, _ := strings.Cut(m.At, "/")
	switch {
	case !filepath.IsAbs(source) || source == filepath.Dir(source):
		return "", refusef("%s cannot be given to the sandbox: name an absolute path below the root", m.Host)
	case m.At == "" && (m.Access == Cache || m.Access == Dependencies),
		m.At != "" && (folder != Work && folder != Tmp || !fs.ValidPath(rest) || rest == "."):
		return "", refusef("%s needs a place under the sandbox's work or temporary folder", m.Host)
	}
	for _, path := range hidden {
		if path == source {
			return "", refusef("%s must stay out of the sandbox: name only the parts of it that are needed", m.Host)
		}
		// In a writable folder, a case could rename what is hidden out from under its mask.
		if m.Access == Write && within(path, source) {
			return "", refusef("%s cannot be given to the sandbox, since %s must stay out of it: name something narrower", m.Host, path)
		}
	}
	return source, nil
}
