package namespaces

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/guest"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// openMounts opens mounts for a supervisor that root starts as nobody, who may
// be unable to reach them. Where the file system can, each is made to look like
// nobody's own. A mount that root may not open is left for the supervisor to try.
func openMounts(cmd *exec.Cmd, mounts []wire.Mount) []wire.Mount {
	mounts = slices.Clone(mounts)
	owners := map[[2]uint32]*os.File{}
	for i, m := range mounts {
		if m.Kind == wire.Mask || m.Kind == wire.Link {
			continue
		}
		fd, err := guest.OpenTree(m)
		if err != nil {
			continue
		}
		mounts[i].FD = supervise.PassFile(cmd, os.NewFile(uintptr(fd), m.Source))
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || m.Kind == wire.Read && isShared(m.Source) {
			continue
		}
		owner := [2]uint32{stat.Uid, stat.Gid}
		if owners[owner] == nil {
			if owners[owner], err = userNamespaceMapping(stat.Uid, stat.Gid); err != nil {
				continue
			}
			defer owners[owner].Close()
		}
		// Without this, files keep their owners, and a case has the rights of others.
		_ = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE,
			&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(owners[owner].Fd())})
	}
	return mounts
}

// isShared reports whether path is one of the machine's own folders, whose
// private files must not become a case's merely because root started asrun.
func isShared(path string) bool {
	return hostenv.InSystem(path) || disk.IsUnder("/etc", path) || disk.IsUnder("/run", path) || path == "/var" || path == "/tmp"
}

// userNamespaceMapping returns a user namespace that maps uid and gid to nobody. The process
// that makes it is traced, and so never runs an instruction.
func userNamespaceMapping(uid, gid uint32) (*os.File, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := supervise.Command(sandbox.Spec{})
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Ptrace: true, Cloneflags: unix.CLONE_NEWUSER, Setsid: true,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: int(uid), HostID: wire.Nobody, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: int(gid), HostID: wire.Nobody, Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() {
		// The first wait may return for the stop, before the kill has taken effect.
		_ = cmd.Process.Kill()
		for status := unix.WaitStatus(0x7f); status.Stopped(); {
			if _, err := unix.Wait4(cmd.Process.Pid, &status, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
				break
			}
		}
		_ = cmd.Process.Release()
	}()
	return os.Open(fmt.Sprintf("/proc/%d/ns/user", cmd.Process.Pid))
}
