package probe

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func capabilities() string {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil || sets != [2]unix.CapUserData{} {
		return "had capabilities"
	}
	if bounded, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_SETUID, 0, 0, 0); bounded == 1 && newPrivileges() != "" {
		return "could gain capabilities"
	}
	return ""
}

func newPrivileges() string {
	if set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); set != 1 {
		return "ran without no_new_privs"
	}
	return ""
}

// unfiltered makes a harmless call that the filter denies: it reads no bytes of
// its own memory.
func unfiltered() string {
	if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); !errors.Is(err, unix.EPERM) {
		return "made a system call that the filter denies"
	}
	return ""
}

// reserve returns shared memory, which no rlimit counts.
func reserve(size int) []byte {
	block, _ := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	return block
}

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
