package guest

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/windows"
)

// takeCharge turns Ctrl-C, which every process of the console gets, into a stop.
func takeCharge(stop func()) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		<-signals
		stop()
	}()
	return nil
}

// systemEnvironment returns what programs cannot start without.
func systemEnvironment(sc *scratch) []string {
	return []string{
		"SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "PATHEXT=" + os.Getenv("PATHEXT"),
		"USERPROFILE=" + sc.dir("home"), "TEMP=" + sc.dir("tmp"), "TMP=" + sc.dir("tmp"),
	}
}

// process is a case's first process, in a job with all that it starts.
type process struct {
	first *os.Process
	job   windows.Handle
}

func startProcess(cmd command) (*process, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	first, err := os.StartProcess(cmd.path, cmd.args, &os.ProcAttr{Dir: cmd.dir, Env: cmd.env, Files: cmd.stdio[:]})
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	// This fails only for a process that has already ended.
	_ = first.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return &process{first, job}, nil
}

func (p *process) kill() { _ = p.first.Kill() }

func (p *process) wait() exit {
	state, _ := p.first.Wait()
	last := exit{code: state.ExitCode(), at: time.Now()}
	_ = windows.TerminateJobObject(p.job, 1)
	_ = windows.CloseHandle(p.job)
	return last
}
