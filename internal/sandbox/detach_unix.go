//go:build unix

package sandbox

import "syscall"

// detached keeps a launcher away from the terminal and from signals to asrun's
// process group, so that it lives to clean up when its lifeline breaks.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
