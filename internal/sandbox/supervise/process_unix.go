//go:build unix

package supervise

import (
	"errors"
	"syscall"
)

// Detached keeps a launcher away from the terminal and from signals to asrun's
// process group, so that it lives to clean up when its lifeline breaks.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// IsAlive reports whether there is a process with that id.
func IsAlive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
