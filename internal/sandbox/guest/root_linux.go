package guest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// stage holds the sources of a box's mounts. Its mode is 0, so that only the
// supervisor, with its capabilities, can enter.
const stage = "/.stage"

func staged(i int) string { return stage + "/" + strconv.Itoa(i) }

// enterRoot gives the supervisor, which is process 1 of new namespaces, a root
// with only the system in it. Each case starts from a copy of these mounts.
func enterRoot(setup wire.Setup) error {
	const newRoot = "/tmp"
	if os.Getpid() != 1 {
		return errors.New("the supervisor is not in namespaces of its own")
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	mounts, err := openSources(setup)
	if err != nil {
		return err
	}
	if err := mount("tmpfs", newRoot, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755,size=16m"); err != nil {
		return err
	}
	if err := furnish(newRoot, setup.Network); err != nil {
		return err
	}
	for _, m := range mounts {
		if err := attach(m, newRoot+m.Target); err != nil {
			return err
		}
	}
	if err := pivot(newRoot); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if !setup.Network {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bringing up the loopback: %w", err)
		}
	}
	return os.NewSyscallError("sethostname", unix.Sethostname([]byte("sandbox")))
}

// openSources returns the mounts of the new root, each with its source open.
func openSources(setup wire.Setup) ([]wire.Mount, error) {
	mounts := slices.Clone(setup.System)
	for i, m := range setup.Mounts {
		if m.Kind != wire.Mask && m.Kind != wire.Link {
			m.Target = staged(i)
			mounts = append(mounts, m)
		}
	}
	for i, m := range mounts {
		if m.FD != 0 || m.Kind == wire.Link {
			continue
		}
		var err error
		if mounts[i].FD, err = OpenTree(m); err != nil {
			return nil, err
		}
	}
	for _, device := range devices {
		fd, err := unix.OpenTree(unix.AT_FDCWD, device, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
		if err != nil {
			return nil, fmt.Errorf("opening %s: %w", device, err)
		}
		mounts = append(mounts, wire.Mount{Kind: wire.Write, Source: device, Target: device, FD: fd})
	}
	return mounts, nil
}

// OpenTree returns a detached copy of the mounts at m.Source: private, without
// devices or set-id programs, and read-only unless m is for writing.
func OpenTree(m wire.Mount) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, m.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return 0, fmt.Errorf("opening %s: %w", m.Source, err)
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV, Propagation: unix.MS_PRIVATE}
	if m.Kind != wire.Write {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		_ = unix.Close(fd)
		return 0, fmt.Errorf("protecting %s: %w", m.Source, err)
	}
	return fd, nil
}

func attach(m wire.Mount, target string) error {
	if m.Kind == wire.Link {
		return link(m.Source, target)
	}
	defer unix.Close(m.FD)
	var stat unix.Stat_t
	if err := unix.Fstat(m.FD, &stat); err != nil {
		return err
	}
	if err := mountPoint(target, stat.Mode&unix.S_IFMT == unix.S_IFDIR); err != nil {
		return err
	}
	if err := unix.MoveMount(m.FD, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return fmt.Errorf("mounting %s: %w", m.Source, err)
	}
	return nil
}

// furnish makes what a root needs beside the host's folders.
func furnish(root string, network bool) error {
	var errs []error
	for _, dir := range []string{"/proc", "/tmp", "/dev/shm", "/dev/pts", "/etc", wire.BoxDir, wire.RelayDir} {
		errs = append(errs, os.MkdirAll(root+dir, 0o755))
	}
	files := map[string]string{
		"/etc/passwd": fmt.Sprintf("root:x:0:0::/root:/bin/sh\nnobody:x:%d:%[1]d::%s/home:/bin/sh\n", wire.Nobody, wire.BoxDir),
		"/etc/group":  fmt.Sprintf("root:x:0:\nnogroup:x:%d:\n", wire.Nobody),
	}
	if !network {
		files["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 localhost\n"
	}
	for name, text := range files {
		errs = append(errs, os.WriteFile(root+name, []byte(text), 0o644))
	}
	for name, to := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(to, root+"/dev/"+name))
	}
	return errors.Join(append(errs,
		os.Mkdir(root+stage, 0), os.WriteFile(root+stage+"/empty", nil, 0o444),
		mount("proc", root+"/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		mount("devpts", root+"/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,max=256"),
	)...)
}

func pivot(root string) error {
	if err := unix.Chdir(root); err != nil {
		return err
	}
	// This stacks the old root on the new one, from where it can be detached.
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.Chdir("/")
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}

func mount(source, target, fstype string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		return &os.PathError{Op: "mounting", Path: target, Err: err}
	}
	return nil
}

// mountPoint makes target, as a folder or a file, unless it is there.
func mountPoint(target string, dir bool) error {
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	if dir {
		return os.MkdirAll(target, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, nil, 0o444)
}

// link makes a link at target, unless a mount has brought the host's own.
func link(source, target string) error {
	if _, err := os.Lstat(target); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.Symlink(source, target)
}
