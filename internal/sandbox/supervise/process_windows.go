package supervise

import (
	"os"
	"syscall"
)

// Detached keeps the console's Ctrl-C from a launcher, so that it lives to clean
// up when its lifeline breaks.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// IsAlive reports whether there is a process with that id.
func IsAlive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return os.IsPermission(err)
	}
	return p.Release() == nil
}
