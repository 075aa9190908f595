package guest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// A case's memory and processes are added up as often as fits in a twentieth of
// the time, within these bounds. Most assertions end before the first time.
const (
	firstSample    = 60 * time.Millisecond
	shortestSample = 20 * time.Millisecond
	longestSample  = 200 * time.Millisecond
)

// command is a process to start.
type command struct {
	path, dir string
	args, env []string
	stdio     [3]*os.File
}

// exit is how a process ended.
type exit struct {
	code   int
	signal string
	at     time.Time
}

// run carries out one case and sends its frames. Its error is the sandbox's.
func (s *supervisor) run(ctx context.Context, req wire.Request) error {
	std, err := newStreams()
	if err != nil {
		return err
	}
	defer std.close()
	var (
		sc      = &scratch{mounts: slices.Concat(s.setup.System, s.setup.Mounts)}
		proc    *process
		started time.Time
		end     = wire.End{ExitCode: -1}
	)
	err = s.confined(sc, slices.Concat(s.files, req.Files), func() error {
		cmd, err := s.command(sc, req, std.theirs)
		started = time.Now()
		if err == nil {
			proc, err = s.jail.start(cmd)
		}
		if errors.Is(err, errLimits) {
			return err
		} else if err != nil {
			end.StartError = string(sc.scrubber().Scrub([]byte(err.Error()), true))
		}
		return nil
	})
	if err == nil && proc != nil {
		std.begin(req, sc, s.setup.Output, s.out)
		var last exit
		last, end.Exceeded = s.watch(ctx, proc, req.Timeout)
		end.ExitCode, end.Signal, end.Duration = last.code, last.signal, last.at.Sub(started)
		end.Sizes = std.finish(s.out)
		if err = ctx.Err(); err == nil {
			sc.collect(req.Collect, s.setup.Collect, s.out, &end)
		}
	}
	if err := errors.Join(err, sc.remove()); err != nil {
		return err
	}
	end.Work, end.Out, end.SinceStart = sc.work, sc.dir("out"), time.Since(started)
	return s.out.Value(wire.FrameEnd, end)
}

// watch returns when the process and all that it started are gone.
func (s *supervisor) watch(ctx context.Context, proc *process, timeout time.Duration) (exit, wire.Limit) {
	exited := make(chan exit, 1)
	go func() { exited <- proc.wait() }()
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	sample := time.NewTimer(firstSample)
	defer sample.Stop()
	var exceeded wire.Limit
	for exceeded == "" && ctx.Err() == nil {
		select {
		case last := <-exited:
			return last, ""
		case <-ctx.Done():
		case <-deadline.C:
			exceeded = wire.LimitTime
		case <-sample.C:
			began := time.Now()
			exceeded = s.jail.exceeded()
			sample.Reset(min(max(20*time.Since(began), shortestSample), longestSample))
		}
	}
	proc.kill()
	return <-exited, exceeded
}

func (s *supervisor) command(sc *scratch, req wire.Request, stdio [3]*os.File) (command, error) {
	if req.Args[0] == wire.Self {
		req.Args = slices.Concat(s.setup.Self, req.Args[1:])
		req.Env = append(req.Env, wire.SelfVariable+"="+strings.Join(s.setup.Self, "\n"))
	}
	if err := s.writeShims(sc); err != nil {
		return command{}, err
	}
	if slices.Contains(s.setup.Shims, req.Args[0]) {
		req.Args = append(s.shimArgs(sc, req.Args[0]), req.Args[1:]...) // so that no shell is needed
	}
	cmd := command{dir: filepath.Join(sc.work, req.Dir), env: s.environment(sc, req.Env), stdio: stdio}
	for _, arg := range req.Args {
		cmd.args = append(cmd.args, sc.expand(arg))
	}
	var err error
	if cmd.path, err = lookPath(cmd.args[0], cmd.dir, cmd.env); err == nil {
		_, err = os.Stat(cmd.dir)
	}
	return cmd, err
}

// environment returns a case's whole environment.
func (s *supervisor) environment(sc *scratch, more []string) []string {
	path := slices.Concat(s.setup.Path, s.jail.path())
	if len(s.setup.Shims) > 0 {
		path = slices.Insert(path, 0, sc.dir(shimsFolder))
	}
	pairs := slices.Concat([]string{
		"PATH=" + strings.Join(path, string(filepath.ListSeparator)),
		"HOME=" + sc.dir("home"), "TMPDIR=" + sc.dir("tmp"), "LANG=C.UTF-8",
	}, systemEnvironment(sc), s.setup.Env, more)
	byName := map[string]string{}
	for _, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		byName[name] = sc.expand(pair)
	}
	return slices.Sorted(maps.Values(byName))
}

// lookPath is exec.LookPath for a process with another folder and environment.
func lookPath(name, dir string, env []string) (string, error) {
	folders := []string{""}
	if name == filepath.Base(name) {
		i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
		folders = filepath.SplitList(env[i][len("PATH="):])
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s: no such executable in the sandbox", name)
}

// errLimits is wrapped by the error for a command that started but could not be
// given its limits, which is the sandbox's failure and not the command's.
var errLimits = errors.New("setting the limits")
