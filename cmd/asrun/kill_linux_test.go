package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
)

// A crashSite is a project with a temporary folder of its own, whose fixture
// leaves behind a process that can be told from all others.
type crashSite struct {
	*workspace
	temp, marker string
}

func newCrashSite(t *testing.T, script string) *crashSite {
	if _, err := backends.Choose(t.Context(), backends.Config{}); err != nil {
		testenv.Missing(t, "no sandbox: %v", err)
	}
	c := &crashSite{workspace: newWorkspace(t), temp: t.TempDir(), marker: fmt.Sprintf("600.%d", rand.Uint32())}
	c.env = append(c.env, "TMPDIR="+c.temp)
	c.asrun("init", "--bare")
	c.write("code.sh", "sleep "+c.marker+" >/dev/null 2>&1 &\n"+script)
	c.write("fixtures/f.yaml", `{mode: command, command: [sh, "{file}"], file: code.sh, timeout: 10m, assertions: [{name: a, expected: {exit: 0}}, {name: b, expected: {exit: 0}}]}`)
	return c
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

// ASRUN_TEST_KILLS sets the number of kills: `make faults` makes it 500.
func TestSIGKILLAtRandomMoments(t *testing.T) {
	t.Parallel()
	const perLedger = 25
	kills := evidencetest.Must(strconv.Atoi(cmp.Or(os.Getenv("ASRUN_TEST_KILLS"), "25")))
	for round := range (kills + perLedger - 1) / perLedger {
		killRepeatedly(newCrashSite(t, ""), rand.New(rand.NewPCG(uint64(round), 9)), perLedger)
	}
}

func killRepeatedly(c *crashSite, random *rand.Rand, kills int) {
	other := &workspace{t: c.t, dir: c.t.TempDir(), env: c.env}
	other.asrun("init", "--bare")
	commands := []func() []string{
		func() []string { return []string{"run"} },
		func() []string {
			c.write("r.json", noisyReport(random.Uint64(), 5000))
			return []string{"ingest", "r.json"}
		},
		func() []string {
			other.write("r.json", noisyReport(random.Uint64(), 2000))
			other.asrun("ingest", "r.json")
			other.asrun("export", "latest", "--out", "x.evidence")
			return []string{"import", other.path("x.evidence")}
		},
		func() []string { return []string{"prune", "latest"} },
		func() []string { return []string{"publish"} },
	}
	lasts := make([]time.Duration, len(commands))
	for i, command := range commands {
		args, start := command(), time.Now()
		c.asrun(args...)
		lasts[i] = time.Since(start)
	}
	var acknowledged []string
	// A command that ends before its kill does not count, and the next is killed sooner.
	for killed := 0; killed < kills; {
		i := killed % len(commands)
		var stdout bytes.Buffer
		cmd := c.command("asrun", append(commands[i](), "--json")...)
		cmd.Stdout = &stdout
		evidencetest.Must(0, cmd.Start())
		timer := time.AfterFunc(time.Duration(random.Float64()*1.2*float64(lasts[i])), func() { _ = cmd.Process.Kill() })
		err := cmd.Wait()
		if timer.Stop(); cmd.ProcessState.ExitCode() == -1 {
			killed++
		} else if lasts[i] = lasts[i] * 9 / 10; err != nil {
			c.t.Fatalf("%q after a kill: %v", cmd.Args, err)
		}
		acknowledged = append(acknowledged, regexp.MustCompile(`"id": "[0-9a-f]{64}"`).FindAllString(stdout.String(), -1)...)
		c.asrun("verify")
		c.asrun("verify", "public", "--strict")
	}
	logged := c.asrun("log", "--json")
	if i := slices.IndexFunc(acknowledged, func(id string) bool { return !strings.Contains(logged, id) }); i >= 0 || strings.Contains(logged, `"withheld"`) {
		c.t.Errorf("an acknowledged run is lost (%d), or one is half recorded:\n%s", i, logged)
	}
	c.awaitNothingRunning()
	for _, command := range commands { // each clears what a killed one of its kind left
		c.asrun(command()...)
	}
	if left := slices.Concat(evidencetest.Must(filepath.Glob(c.temp+"/*")), evidencetest.Must(filepath.Glob(c.path(".*stage*")))); len(left) > 0 {
		c.t.Errorf("left behind for good: %q", left)
	}
}

func TestCtrlCLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	c := newCrashSite(t, "wait")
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
