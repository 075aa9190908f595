package landlock

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Open implements [sandbox.Backend].
func (b Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	p, err := supervise.NewPlan(ctx, b, wire.InLandlock, spec)
	if err != nil {
		return nil, err
	}
	tmp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	box, hello, err := supervise.OpenPool(ctx, spec.Parallel, func(ctx context.Context) (*supervise.Supervisor, error) {
		cmd := supervise.Command(spec)
		defer func() { supervise.CloseAll(cmd.ExtraFiles) }()
		asNobody := os.Geteuid() == 0 && nobodyCanUse(p.Setup.Mounts)
		if !asNobody || openToAll(tmp, 0o007) {
			cmd.Env = []string{"TMPDIR=" + tmp}
		}
		if asNobody {
			if err := supervise.BecomeNobody(cmd); err != nil {
				return nil, err
			}
		}
		return supervise.Start(ctx, cmd, p, nil)
	})
	if err != nil {
		return nil, supervise.AsUnavailable(ctx, Kind, err,
			"Run asrun on Linux 6.2 or later with landlock in the kernel's lsm= list, or use the docker sandbox.")
	}
	g := supervise.NewGuarantees(b, spec, hello, sandbox.GuardNetwork, sandbox.GuardFiles, sandbox.GuardReadOnly)
	g.Loopback = spec.Network
	g.Notes = append(g.Notes,
		"A case could learn whether a host file exists, change the modes and times of its user's files, and list the host's processes.",
		"The scratch limit bound each file, not their sum.")
	if !hello.SignalScope {
		g.Notes = append(g.Notes, "This kernel's Landlock let a case signal its user's other processes, its supervisor included.")
	}
	if !hello.NotRoot {
		g.Notes = append(g.Notes, "Cases ran as root without capabilities, because only root could reach their runtime or mounts.")
	}
	box.Guarantees = g
	return box, nil
}

// nobodyCanUse reports whether a case would lose no mount by not being root.
func nobodyCanUse(mounts []wire.Mount) bool {
	return !slices.ContainsFunc(mounts, func(m wire.Mount) bool {
		if m.Kind == wire.Mask {
			return false
		}
		return m.Kind == wire.Write || !openToAll(m.Source, 0o004) || m.Kind == wire.Link && !openToAll(m.Target, 0o004)
	})
}

// openToAll reports whether any user may reach path, and has the rights in need.
func openToAll(path string, need os.FileMode) bool {
	for ; ; path, need = filepath.Dir(path), 0o001 {
		if info, err := os.Stat(path); err != nil || info.Mode()&need != need {
			return false
		}
		if path == "/" {
			return true
		}
	}
}
