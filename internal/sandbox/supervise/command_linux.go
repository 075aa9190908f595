package supervise

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Command returns the command that starts this program as a supervisor.
func Command(spec sandbox.Spec) *exec.Cmd {
	return &exec.Cmd{
		Path: selfPath, Args: append([]string{"asrun"}, Args(spec)...),
		Dir: "/", Env: []string{}, SysProcAttr: Detached(),
	}
}

// BecomeNobody makes root's cmd run as nobody, from a copy of the program in
// memory if its file is only root's to run.
func BecomeNobody(cmd *exec.Cmd) error {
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
	cmd.Path = fmt.Sprintf("/proc/self/fd/%d", PassFile(cmd, copied))
	_, err = io.Copy(copied, self)
	return err
}

// PassFile passes f to cmd, and returns its descriptor there.
func PassFile(cmd *exec.Cmd, f *os.File) int {
	cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	return 2 + len(cmd.ExtraFiles)
}

// CloseAll closes the host's copies of files that were passed to a command.
func CloseAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
