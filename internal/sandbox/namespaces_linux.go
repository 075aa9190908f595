package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

func (namespaces) Open(ctx context.Context, spec Spec) (Box, error) {
	p, err := newPlan(ctx, Namespaces, wire.InNamespaces, spec)
	if err != nil {
		return nil, err
	}
	if at, err := filepath.EvalSymlinks(spec.WorkAt); err == nil && canHoldWork(at) {
		p.setup.WorkAt = at
	}
	box, hello, err := openPool(ctx, spec.Parallel, func(ctx context.Context) (*lane, error) {
		return startInNamespaces(ctx, spec, *p)
	})
	if err != nil {
		return nil, unavailable(ctx, Namespaces, err, namespacesFix())
	}
	box.guarantees = newGuarantees(Namespaces, spec, hello,
		GuardNetwork, GuardFiles, GuardReadOnly, GuardMetadata, GuardPrivate, GuardScratch)
	return box, nil
}

// canHoldWork reports whether the work folder at path would cover nothing vital.
func canHoldWork(path string) bool {
	vital := slices.Concat(systemFolders, []string{"/etc", "/dev", "/proc", "/tmp", wire.BoxDir, wire.RelayDir})
	return filepath.IsAbs(path) && !slices.ContainsFunc(vital, func(dir string) bool { return within(dir, path) })
}

func startInNamespaces(ctx context.Context, spec Spec, p plan) (*lane, error) {
	cmd := supervisorCommand(spec)
	defer func() { closeAll(cmd.ExtraFiles) }()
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
		p.setup.Mounts = lendMounts(cmd, p.setup.Mounts)
		if err := becomeNobody(cmd); err != nil {
			return nil, err
		}
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: gid, Size: 1}}
	return startLane(ctx, cmd, &p, nil)
}

func supervisorCommand(spec Spec) *exec.Cmd {
	return &exec.Cmd{
		Path: selfPath, Args: append([]string{"asrun"}, supervisorArgs(spec)...),
		Dir: "/", Env: []string{}, SysProcAttr: detached(),
	}
}

// becomeNobody makes root's cmd run as nobody, from a copy of the program in
// memory if its file is only root's to run.
func becomeNobody(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: wire.Nobody, Gid: wire.Nobody}
	self, err := os.Open(cmd.Path)
	if err != nil {
		return err
	}
	defer self.Close()
	if info, err := self.Stat(); err != nil || info.Mode()&0o005 == 0o005 {
		return err
	}
	fd, err := unix.MemfdCreate("asrun", unix.MFD_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("memfd_create", err)
	}
	copied := os.NewFile(uintptr(fd), "asrun")
	cmd.Path = fmt.Sprintf("/proc/self/fd/%d", lend(cmd, copied))
	_, err = io.Copy(copied, self)
	return err
}

// lend passes f to cmd, and returns its descriptor there.
func lend(cmd *exec.Cmd, f *os.File) int {
	cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	return 2 + len(cmd.ExtraFiles)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func namespacesFix() string {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case exists("/.dockerenv") || exists("/run/.containerenv"):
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
