package namespaces

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Open implements [sandbox.Backend].
func (b Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	p, err := supervise.NewPlan(ctx, b, wire.InNamespaces, spec)
	if err != nil {
		return nil, err
	}
	if at, err := filepath.EvalSymlinks(spec.WorkAt); err == nil && canHoldWork(at) {
		p.Setup.WorkAt = at
	}
	p.Setup.Layers = spec.Layers
	box, hello, err := supervise.OpenPool(ctx, spec.Parallel, func(ctx context.Context) (*supervise.Supervisor, error) {
		return startInNamespaces(ctx, spec, *p)
	})
	if err != nil {
		return nil, supervise.AsUnavailable(ctx, Kind, err, suggestFix())
	}
	box.Guarantees = supervise.NewGuarantees(b, spec, hello,
		sandbox.GuardNetwork, sandbox.GuardFiles, sandbox.GuardReadOnly, sandbox.GuardMetadata, sandbox.GuardPrivate, sandbox.GuardScratch)
	return box, nil
}

// canHoldWork reports whether the work folder at path would cover nothing vital.
func canHoldWork(path string) bool {
	vital := slices.Concat(hostenv.SystemFolders(), []string{"/etc", "/dev", "/proc", "/tmp", wire.BoxDir, wire.RelayDir})
	return filepath.IsAbs(path) && !slices.ContainsFunc(vital, func(dir string) bool { return disk.IsUnder(path, dir) })
}

func startInNamespaces(ctx context.Context, spec sandbox.Spec, p supervise.Plan) (*supervise.Supervisor, error) {
	cmd := supervise.Command(spec)
	defer func() { supervise.CloseAll(cmd.ExtraFiles) }()
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	if !spec.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	// These hold only in the new namespaces, and no case inherits them.
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		// A user mapped to root would be root to the host's files and limits.
		uid, gid = wire.Nobody, wire.Nobody
		attr.GidMappingsEnableSetgroups = true
		p.Setup.Mounts = openMounts(cmd, p.Setup.Mounts)
		if err := supervise.BecomeNobody(cmd); err != nil {
			return nil, err
		}
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: gid, Size: 1}}
	return supervise.Start(ctx, cmd, &p, nil)
}

func suggestFix() string {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case disk.Exists("/.dockerenv") || disk.Exists("/run/.containerenv"):
		return "Start this container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined, or use the landlock sandbox."
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "Run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, or give asrun an AppArmor profile that allows userns."
	case is("kernel/unprivileged_userns_clone", "0"):
		return "Run `sudo sysctl -w kernel.unprivileged_userns_clone=1`."
	case is("user/max_user_namespaces", "0"):
		return "Run `sudo sysctl -w user.max_user_namespaces=10000`."
	}
	return "Run asrun on Linux 5.14 or later where user namespaces are allowed, or use the docker or landlock sandbox."
}
