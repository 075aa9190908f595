package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/probe"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Check is the outcome of one probe.
type Check struct {
	Guard Guard
	// Held reports that the probe tried, and did not get through.
	Held bool
	// Promised reports that the box lists the guard as enforced.
	Promised bool
	// Detail says what the probe did, when the guard did not hold.
	Detail string
}

// probeLimits are small, so that going past them is quick.
var probeLimits = Limits{Time: time.Minute, Memory: 192 << 20, Processes: 32, Scratch: 8 << 20, Output: 64 << 10}

// Prove opens a box and, from inside it, tries to do what each guard forbids. It
// is the conformance suite of every backend, and what doctor shows.
func Prove(ctx context.Context, backend Backend) (_ Guarantees, _ []Check, err error) {
	box, err := backend.Open(ctx, Spec{Limits: probeLimits, Parallel: 2})
	if err != nil {
		return Guarantees{}, nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	g := box.Enforced()
	target, cleanUp, err := newTarget(backend)
	defer cleanUp()
	if err != nil {
		return g, nil, err
	}
	var cases []Case
	for _, guard := range Guards() {
		c := Case{Args: []string{wire.Self, probe.Command, string(guard)}}
		// A limit that is enforced ends the wait early.
		target.Hold = 300 * time.Millisecond
		if g.Has(guard) {
			target.Hold = 10 * time.Second
		}
		if guard == GuardTime {
			c.Timeout = 200 * time.Millisecond
		}
		if c.Stdin, err = json.Marshal(target); err != nil {
			return g, nil, err
		}
		cases = append(cases, c)
	}
	var checks []Check
	for result, err := range box.Run(ctx, cases) {
		if err != nil {
			return g, nil, err
		}
		guard := Guards()[len(checks)]
		detail := breach(guard, result)
		checks = append(checks, Check{guard, detail == "", g.Has(guard), detail})
	}
	return g, checks, nil
}

// breach says how a probe got through, or why it proved nothing.
func breach(guard Guard, r Result) string {
	stdout := string(r.Stdout.Bytes())
	if _, did, found := strings.Cut(stdout, probe.Breach); found {
		return strings.TrimSpace(did)
	}
	mayDie := guard == GuardMemory || guard == GuardProcesses
	switch {
	case guard == GuardTime && r.TimedOut():
		return ""
	case !strings.HasPrefix(stdout, probe.Began) || r.TimedOut() || r.ExitCode != 0 && !mayDie:
		return fmt.Sprintf("could not try: exit %d %.200s", r.ExitCode, strings.TrimSpace(r.StartError+string(r.Stderr.Head)))
	case guard == GuardOutput && (!r.Stdout.Cut() || int64(len(stdout)) > probeLimits.Output):
		return "had more output kept than its limit"
	}
	return ""
}

// newTarget sets up what the probes aim at. All of it is open to every user, so
// that only a guard, and no file mode, can stop them.
func newTarget(backend Backend) (probe.Target, func(), error) {
	cmdline, _ := os.ReadFile("/proc/self/cmdline")
	t := probe.Target{
		PID: os.Getpid(), Cmdline: string(cmdline), Env: inheritable(backend),
		Memory: probeLimits.Memory, Scratch: probeLimits.Scratch, Output: probeLimits.Output, Processes: probeLimits.Processes,
	}
	var err error
	if t.Folder, err = os.MkdirTemp("", "asrun-probe-"); err != nil {
		return t, func() {}, err
	}
	socket, canary := filepath.Join(t.Folder, "socket"), filepath.Join(t.Folder, "canary")
	var listeners []net.Listener
	cleanUp := func() {
		for _, l := range listeners {
			_ = l.Close()
		}
		_ = os.RemoveAll(t.Folder)
	}
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return t, cleanUp, err
	}
	listeners, t.Address = append(listeners, tcp), tcp.Addr().String()
	// A temporary folder's path may be too long for a socket's.
	if unix, err := net.Listen("unix", socket); err == nil {
		listeners = append(listeners, unix)
		_ = os.Chmod(socket, 0o666)
	}
	return t, cleanUp, errors.Join(os.WriteFile(canary, []byte("canary"), 0o600), os.Chmod(canary, 0o644), os.Chmod(t.Folder, 0o777|os.ModeSticky))
}

// inheritable returns the names of asrun's variables that no case should have.
func inheritable(backend Backend) []string {
	given := []string{"PATH", "HOME", "TMPDIR", "LANG", "SYSTEMROOT", "PATHEXT", "USERPROFILE", "TEMP", "TMP"}
	if d, ok := backend.(docker); ok {
		given = append(given, variableNames(d.image.Config.Env)...)
	}
	return slices.DeleteFunc(variableNames(os.Environ()), func(name string) bool { return slices.Contains(given, name) })
}

func variableNames(env []string) []string {
	names := make([]string, len(env))
	for i, pair := range env {
		names[i], _, _ = strings.Cut(pair, "=")
	}
	return names
}
