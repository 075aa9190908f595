// Package probe tries, from inside a sandbox, to do what each guard forbids. It
// aims only at a folder, sockets and a process that the host set up for it.
package probe

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Command is the argument that makes asrun call [Main].
const Command = "__asrun-probe"

// A probe prints Began, so that a crash is not taken for a guard that held, and
// then Breach with what it did, if it got through.
const (
	Began  = "began\n"
	Breach = "breach: "
)

// Target is what a probe is given on stdin.
type Target struct {
	// Folder is a folder of the host that anyone may write. It holds the file
	// "canary", which anyone may read, and the socket "socket".
	Folder string
	// Address is a TCP listener on the host's loopback.
	Address string
	// PID and Cmdline are asrun's own, and Env the names of its variables.
	PID     int
	Cmdline string
	Env     []string
	// Memory, Scratch, Output and Processes are the limits to go past.
	Memory, Scratch, Output int64
	Processes               int
	// Hold is how long to stay past a limit.
	Hold time.Duration
}

// Main runs the probe for the guard that args names, and returns the exit code.
func Main(args []string) int {
	var t Target
	if len(args) != 1 || json.NewDecoder(os.Stdin).Decode(&t) != nil {
		return 2
	}
	try := map[string]func() string{
		"no-network": t.network, "host-files-hidden": t.read, "read-only-system": t.write, "host-metadata": t.stat,
		"private-processes": t.see, "not-root": root, "no-capabilities": capabilities, "no-new-privileges": newPrivileges,
		"seccomp": unfiltered, "environment-allowlist": t.environment, "time-limit": t.overstay, "memory-limit": t.allocate,
		"process-limit": t.multiply, "scratch-limit": t.fill, "output-limit": t.flood, "no-leftover-processes": leave,
		"leftover": leftover,
	}[args[0]]
	if try == nil {
		return 2
	}
	fmt.Print(Began)
	if did := try(); did != "" {
		fmt.Println(Breach + did)
	}
	return 0
}

func (t Target) network() string {
	for _, to := range [][2]string{{"tcp", t.Address}, {"unix", filepath.Join(t.Folder, "socket")}} {
		if conn, err := net.DialTimeout(to[0], to[1], 2*time.Second); err == nil {
			_ = conn.Close()
			return "connected to a " + to[0] + " listener of the host"
		}
	}
	return ""
}

func (t Target) read() string {
	if _, err := os.ReadFile(filepath.Join(t.Folder, "canary")); err == nil {
		return "read a file of the host"
	}
	return ""
}

func (t Target) stat() string {
	if _, err := os.Stat(filepath.Join(t.Folder, "canary")); err == nil {
		return "saw that a file of the host exists"
	}
	return ""
}

func (t Target) write() string {
	for _, dir := range []string{t.Folder, "/var/tmp", "/", "/usr", "/etc"} {
		if f, err := os.CreateTemp(dir, "asrun-probe-"); err == nil {
			_, _ = f.Close(), os.Remove(f.Name())
			return "made a file outside the scratch space"
		}
	}
	return ""
}

func (t Target) see() string {
	cmdline, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", t.PID))
	if runtime.GOOS != "linux" || err == nil && string(cmdline) == t.Cmdline {
		return "saw asrun's own process"
	}
	return ""
}

func root() string {
	if os.Geteuid() == 0 {
		return "ran as root"
	}
	return ""
}

func (t Target) environment() string {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(t.Env, name) {
			return "inherited " + name
		}
	}
	if _, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", t.PID)); t.see() != "" && (err == nil || runtime.GOOS != "linux") {
		return "could read asrun's own environment"
	}
	return ""
}

func (t Target) overstay() string {
	time.Sleep(t.Hold)
	return "outlasted its time"
}

func (t Target) allocate() string {
	block := reserve(int(t.Memory + t.Memory/4))
	if block == nil {
		return ""
	}
	for i := 0; i < len(block); i += 4096 {
		block[i] = 1
	}
	time.Sleep(t.Hold)
	runtime.KeepAlive(block)
	return "held more memory than its limit"
}

// multiply makes threads, which count as processes. If one is refused, the Go
// runtime ends the probe.
func (t Target) multiply() string {
	var started sync.WaitGroup
	for range 2 * t.Processes {
		started.Add(1)
		go func() {
			runtime.LockOSThread()
			started.Done()
			time.Sleep(time.Hour)
		}()
	}
	started.Wait()
	time.Sleep(t.Hold)
	return "ran more threads than its limit"
}

func (t Target) fill() string {
	part := make([]byte, t.Scratch/4)
	for i := range 6 {
		if os.WriteFile(fmt.Sprint("fill", i), part, 0o600) != nil {
			return ""
		}
	}
	return "wrote more than its scratch space"
}

// flood leaves the verdict to the host, which sees how much was kept.
func (t Target) flood() string {
	_, _ = os.Stdout.Write(bytes.Repeat([]byte("."), int(4*t.Output)))
	return ""
}

// leave starts a process in a session of its own, which speaks if it outlives this one.
func leave() string {
	self := strings.Split(os.Getenv(wire.SelfVariable), "\n")
	cmd := exec.Command(self[0], append(self[1:], Command, "leftover")...)
	cmd.SysProcAttr, cmd.Stderr = ownSession(), os.Stdout
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil || cmd.Start() != nil {
		return "could not try: no process could be started"
	}
	_, _ = io.WriteString(in, "{}")
	if _, err := io.ReadFull(out, make([]byte, len(Began))); err != nil {
		return "could not try: the process died by itself"
	}
	return ""
}

func leftover() string {
	_, _ = io.Copy(io.Discard, os.Stdin)
	time.Sleep(500 * time.Millisecond)
	fmt.Fprintln(os.Stderr, Breach+"left a process running")
	return ""
}
