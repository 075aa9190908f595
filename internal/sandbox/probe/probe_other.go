//go:build !linux

package probe

import "syscall"

const absent = "this system has no such guard"

func capabilities() string    { return absent }
func newPrivileges() string   { return absent }
func unfiltered() string      { return absent }
func reserve(size int) []byte { return make([]byte, size) }

func ownSession() *syscall.SysProcAttr { return nil }
