//go:build unix

package sandbox

import (
	"errors"
	"syscall"
)

// detached keeps a launcher away from the terminal and from signals to asrun's
// process group, so that it lives to clean up when its lifeline breaks.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// alive reports whether there is a process with that id.
func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
