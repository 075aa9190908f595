// Package shim is what runs inside a sandbox in place of a test runner's program,
// and the rules that every hook into a runner keeps, in whatever language:
//
//   - Without [ReportsVariable] it changes nothing.
//   - Each invocation writes one report into the folder that the variable names,
//     as MILLISECONDS-PID-NAME, where NAME is such as "pytest.json".
//   - That file exists before the first test starts, and is empty or says that it is
//     unfinished until the last has ended. So a crash is never hidden by a later pass.
//   - It takes the variable out of the tests' environment. A runner that a test starts
//     is that test's business.
//   - Stdout is read as a report too. A hook whose runner was told to print one either
//     stays out, or saves the very lines under a name that has [Printed] in it.
package shim

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ReportsVariable names the folder for reports.
const ReportsVariable = "ASRUN_REPORTS"

// Printed marks a report whose lines were also printed.
const Printed = ".printed"

// exitBroken is the exit code of a shim that could not start its program, as a shell has it.
const exitBroken = 127

// A Call is one start of a program that a shim stands in for.
type Call struct {
	// Dir holds the shims.
	Dir  string
	Name string
	Args []string
}

// Wanted reports whether a report is asked for.
func (c *Call) Wanted() bool { return os.Getenv(ReportsVariable) != "" }

// Pass runs the real program as it was called, and returns its exit code. What
// that starts may still be a runner.
func (c *Call) Pass() int {
	cmd, err := c.command()
	if err == nil {
		err = cmd.Run()
	}
	return c.exitCode(err)
}

// Record makes an empty report, and gives it to run with the real program, which
// has the shim's streams and is not yet started. It returns the program's exit code.
func (c *Call) Record(name string, run func(report *os.File, cmd *exec.Cmd) error) int {
	report, err := os.Create(filepath.Join(os.Getenv(ReportsVariable), fmt.Sprintf("%d-%d-%s", time.Now().UnixMilli(), os.Getpid(), name)))
	if err != nil {
		return c.exitCode(err)
	}
	defer report.Close()
	cmd, err := c.command()
	if err == nil {
		cmd.Env = append(os.Environ(), ReportsVariable+"=", "PATH="+strings.Join(c.realPath(), string(filepath.ListSeparator)))
		err = run(report, cmd)
	}
	return c.exitCode(err)
}

func (c *Call) realPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return dir == c.Dir })
}

func (c *Call) command() (*exec.Cmd, error) {
	for _, dir := range c.realPath() {
		dir, _ = filepath.Abs(dir) // as a shell would, where the folder is known
		if program, err := exec.LookPath(filepath.Join(dir, c.Name)); err == nil {
			cmd := exec.Command(program, c.Args...)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
			return cmd, nil
		}
	}
	return nil, errors.New("command not found")
}

func (c *Call) exitCode(err error) int {
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case ended && exit.ExitCode() > 0:
		return exit.ExitCode()
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", c.Name, err)
	return exitBroken
}
