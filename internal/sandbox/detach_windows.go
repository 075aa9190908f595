package sandbox

import "syscall"

// detached keeps the console's Ctrl-C from a launcher, so that it lives to clean
// up when its lifeline breaks.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
