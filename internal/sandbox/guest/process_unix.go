//go:build unix

package guest

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// takeCharge makes the supervisor outlive what would stop it from cleaning up.
func takeCharge(stop func()) error {
	syscall.Umask(0o022)
	// Descriptors that asrun was left by its own parent must not reach a case.
	inherited, err := os.ReadDir(descriptors)
	if err != nil {
		return err
	}
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	// Handlers, not SIG_IGN, which a case would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGABRT,
		// For these, only when another process sends them.
		syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGSYS)
	// Signals to process 1 come from a case, and are ignored.
	if os.Getpid() != 1 {
		go func() {
			<-signals
			stop()
		}()
	}
	return adoptOrphans()
}

func systemEnvironment(*scratch) []string { return nil }

// process is a case's first process, which leads a session of its own.
type process struct{ pid int }

func forkExec(cmd command, sys *syscall.SysProcAttr) (*process, error) {
	sys.Setsid = true
	files := []uintptr{cmd.stdio[0].Fd(), cmd.stdio[1].Fd(), cmd.stdio[2].Fd()}
	pid, err := syscall.ForkExec(cmd.path, cmd.args, &syscall.ProcAttr{Dir: cmd.dir, Env: cmd.env, Files: files, Sys: sys})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd.args[0], err)
	}
	return &process{pid}, nil
}

func startProcess(cmd command) (*process, error) { return forkExec(cmd, &syscall.SysProcAttr{}) }

// kill ends the process and all that it started.
func (p *process) kill() {
	_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	killDescendants()
}

// wait reaps orphans until the process ends, and then ends the rest.
func (p *process) wait() exit {
	last := exit{code: -1}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.EINTR) || err == nil && pid != p.pid {
			continue
		}
		if err == nil && status.Stopped() {
			// It made the supervisor its tracer, and no one is going to trace it.
			p.kill()
			continue
		}
		if err == nil {
			last.code = status.ExitStatus()
		}
		if status.Signaled() {
			last.signal = unix.SignalName(status.Signal())
		}
		break
	}
	last.at = time.Now()
	_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	// Without confinement a process may have become another user's, beyond reach.
	for giveUp := last.at.Add(10 * time.Second); time.Now().Before(giveUp); {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			break
		}
		if pid == 0 {
			killDescendants()
			time.Sleep(time.Millisecond)
		}
	}
	return last
}
