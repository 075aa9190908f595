package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
)

// A crashSite is a project with a home and a temporary folder of its own, all three under root.
type crashSite struct {
	*workspace
	root, temp string
	// marker tells the process that the fixture leaves behind from all others.
	marker string
	random *rand.Rand
	// unconfined runs tests with no sandbox, which puts their scratch space in temp.
	unconfined bool
	// acknowledged are the ids that commands have printed.
	acknowledged []string
}

func newCrashSite(t *testing.T, root string, seed uint64) *crashSite {
	c := &crashSite{root: root, temp: root + "/tmp", marker: fmt.Sprintf("600.%d", rand.Uint32()), random: rand.New(rand.NewPCG(seed, 9))}
	c.workspace = &workspace{t: t, dir: root + "/project", env: append(isolatedEnv(root+"/home"), "PATH="+os.Getenv("PATH"), "TMPDIR="+c.temp)}
	for _, dir := range []string{c.dir, c.temp, root + "/home"} {
		evidencetest.Must(0, os.Mkdir(dir, 0o755))
	}
	return c
}

// initSandboxed starts a project that will run tests, with more settings.
func (c *crashSite) initSandboxed(settings string) {
	if c.unconfined {
		settings += "sandbox: none\n"
	} else if _, err := backends.Choose(c.t.Context(), backends.Config{}); err != nil {
		testenv.Missing(c.t, "no sandbox: %v", err)
	}
	c.asrun("init", "--bare")
	c.write("asrun.yaml", "signers: [asrun.pub]\n"+settings)
}

func (c *crashSite) addFixture(script string) {
	c.initSandboxed("")
	c.write("code.sh", "sleep "+c.marker+" >/dev/null 2>&1 &\n"+script)
	c.write("fixtures/f.yaml", `{mode: command, command: [sh, "{file}"], file: code.sh, timeout: 10m, assertions: [{name: a, expected: {exit: 0}}, {name: b, expected: {exit: 0}}]}`)
}

// running returns the command lines of the fixture's processes and of asrun's own.
func (c *crashSite) running() []string {
	var found []string
	for _, dir := range evidencetest.Must(filepath.Glob("/proc/[0-9]*")) {
		line, _ := os.ReadFile(dir + "/cmdline")
		environ, _ := os.ReadFile(dir + "/environ")
		if bytes.Contains(line, []byte(c.marker)) || bytes.Contains(environ, []byte(c.temp)) {
			found = append(found, string(line))
		}
	}
	return found
}

func (c *crashSite) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("still waiting for %s; running: %q", what, c.running())
		}
	}
}

func (c *crashSite) awaitNothingRunning() {
	c.t.Helper()
	c.await("every process to end", func() bool { return c.running() == nil })
}

func (w *workspace) logged() []evidence.Summary {
	w.t.Helper()
	return decodeJSON[runList[evidence.Summary]](w.t, w.asrun("log", "--json")).Runs
}

// ASRUN_TEST_KILLS sets how often each chore is killed. `make faults` raises it.
func TestSIGKILLAtRandomMoments(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	const perLedger = 6 // since each check reads the whole ledger
	kills := testenv.Number(t, "ASRUN_TEST_KILLS", 2)
	for name, set := range choreSets {
		for done := 0; done < kills; done += perLedger {
			t.Run(fmt.Sprint(name, "/", done), func(t *testing.T) {
				t.Parallel()
				c := newCrashSite(t, t.TempDir(), uint64(done))
				for _, job := range set(c) {
					c.killRepeatedly(job, min(perLedger, kills-done))
				}
			})
		}
	}
}

// A moment is so long into a command, or so many changes to the site's files, whichever comes first.
type moment struct {
	time    time.Duration
	changes int
}

var never = moment{math.MaxInt64, math.MaxInt}

// killRepeatedly goes in turn by the clock and by the changes, which finds the short spans in which a command writes.
func (c *crashSite) killRepeatedly(job chore, kills int) {
	c.t.Log(job.name)
	got, end := c.killAt(never, job.ready())
	for killed := 0; killed < kills; {
		// A command that ends before its kill does not count.
		if got.code > 0 {
			c.t.Fatalf("%s: %+v", job.name, got)
		}
		at := moment{never.time, 1 + c.random.IntN(end.changes+1)}
		if killed%2 == 1 {
			at = moment{time.Duration(c.random.Int64N(int64(end.time))), never.changes}
		}
		args := job.ready()
		var reached moment
		if got, reached = c.killAt(at, args); got.code == -1 {
			killed++
		} else {
			end = reached
		}
		if c.judge(job, got); job.startsOver {
			c.finish(job, args)
		}
	}
	c.awaitNothingRunning()
	if !job.startsOver {
		c.finish(job, job.ready()) // it clears what the killed ones left
	}
	c.requireNoLossOrLitter()
}

// killAt runs asrun until a moment, and returns how far it came. The exit code of a killed one is -1.
func (c *crashSite) killAt(at moment, args []string) (_ ended, reached moment) {
	fd := evidencetest.Must(unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK))
	changes := os.NewFile(uintptr(fd), "inotify")
	for _, dir := range []string{c.dir, c.path(".asrun"), c.path("notes"), c.temp, c.root + "/home/.config/asrun"} {
		_, _ = unix.InotifyAddWatch(fd, dir, unix.IN_CREATE|unix.IN_MODIFY|unix.IN_MOVED_TO) // not every site has each
	}
	var stdout, stderr bytes.Buffer
	cmd := c.command("asrun", append(args, "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	evidencetest.Must(0, cmd.Start())
	start := time.Now()
	defer time.AfterFunc(at.time, func() { _ = cmd.Process.Kill() }).Stop()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for events := make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1); reached.changes < at.changes; reached.changes++ {
			if _, err := changes.Read(events); err != nil {
				return
			}
		}
		_ = cmd.Process.Kill()
	})
	_ = cmd.Wait()
	reached.time = time.Since(start)
	changes.Close()
	watcher.Wait()
	return ended{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, reached
}

func TestCtrlCLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	c := newCrashSite(t, t.TempDir(), 0)
	c.addFixture("wait")
	cmd := c.command("asrun", "run")
	evidencetest.Must(0, cmd.Start())
	c.await("the fixture to start", func() bool { return strings.Contains(fmt.Sprint(c.running()), c.marker) })
	evidencetest.Must(0, cmd.Process.Signal(syscall.SIGINT))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted || len(c.logged()) > 0 {
		t.Errorf("it ended with %v, and recorded %+v", cmd.ProcessState, c.logged())
	}
	c.awaitNothingRunning()
}

func TestSixteenWritersAndAPublisher(t *testing.T) {
	t.Parallel()
	const writers, each = 16, 3
	w := newWorkspace(t)
	w.asrun("init", "--bare")
	w.write("r.json", noisyReport(1, 100))
	var group sync.WaitGroup
	for writer := range writers + 1 {
		group.Go(func() {
			for n := range each {
				args := []string{"ingest", "r.json", "--suite", fmt.Sprint("s", writer), "--label", fmt.Sprint(n)}
				if writer == writers {
					args = []string{"publish"}
				}
				if output, err := w.command("asrun", args...).CombinedOutput(); err != nil {
					t.Errorf("%q: %v\n%s", args, err, output)
				}
			}
		})
	}
	group.Wait()
	w.asrun("verify", "public", "--save", "seen.json")
	if v := decodeJSON[verification](t, w.asrun("verify", "--json", "--since", "seen.json")); v.Runs != writers*each {
		t.Errorf("the log has %d runs", v.Runs)
	}
}

// Sixteen processes share a set's chores, so where it has one, all do the same.
func TestSixteenChoresAtOnce(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name, set := range choreSets {
		if name == "push" {
			continue // TestSixteenWritersLandInOneLog has them race with a run each
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrashSite(t, t.TempDir(), 0)
			jobs := set(c)
			var commands [][]string
			for _, job := range jobs {
				commands = append(commands, job.ready())
			}
			results := make([]ended, 16)
			var group sync.WaitGroup
			for i := range results {
				group.Go(func() { results[i] = c.try("asrun", append(slices.Clip(commands[i%len(jobs)]), "--json")...) })
			}
			group.Wait()
			for i, got := range results {
				c.acknowledge(got)
				// Of those that write one note, the first does.
				if got.code != 0 && !strings.Contains(got.stderr, ".md is there already") {
					t.Errorf("%s: %+v", jobs[i%len(jobs)].name, got)
				}
			}
			for _, job := range jobs {
				c.judge(job, ended{})
			}
			c.requireNoLossOrLitter()
		})
	}
}
