package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// inOwnNamespaces runs the test again where its mounts and its network are its
// own, and whatever it starts ends with it. It reports whether this is that run.
func inOwnNamespaces(t *testing.T) bool {
	const inside = "ASRUN_TEST_OWN_NAMESPACES"
	if os.Getenv(inside) != "" {
		return true
	}
	cmd := exec.Command(evidencetest.Must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$", "-release="+*release)
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := cmd.CombinedOutput(); {
	case cmd.ProcessState == nil:
		testenv.Missing(t, "cannot make namespaces: %v", err)
	case err != nil:
		t.Errorf("%s", output)
	case bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("%s", output)
	}
	return false
}

// mountOwnProc is for a test in its own namespaces that runs tests, since their processes are found through /proc.
func mountOwnProc(t *testing.T) {
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		testenv.Missing(t, "cannot mount /proc: %v", err)
	}
}

// noisyReport returns harness JSON with about size bytes that do not compress.
func noisyReport(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var cases []string
	for i := range size/16 + 1 {
		cases = append(cases, fmt.Sprintf(`{"name": "t%d", "status": "passed", "stdout": "%016x %016x"}`, i, random.Uint64(), random.Uint64()))
	}
	return `{"asrunHarness": 1, "assertions": [` + strings.Join(cases, ",") + `]}`
}

const roomy = 64 << 20

// mountSmallDisk puts a roomy disk on dir. leave resizes it so that so many bytes are free.
func mountSmallDisk(t *testing.T, dir string) (leave func(room int64)) {
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", roomy)); err != nil {
		testenv.Missing(t, "cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return func(room int64) {
		var disk unix.Statfs_t
		evidencetest.Must(0, unix.Statfs(dir, &disk))
		evidencetest.Must(0, unix.Mount("", dir, "", unix.MS_REMOUNT, fmt.Sprint("size=", int64(disk.Blocks-disk.Bfree)*disk.Bsize+room)))
	}
}

func TestAFullOrReadOnlyDisk(t *testing.T) {
	t.Parallel()
	if !inOwnNamespaces(t) {
		return
	}
	w, reports := newWorkspace(t), newWorkspace(t)
	leave := mountSmallDisk(t, w.dir)
	reports.write("small.json", noisyReport(1, 10))
	reports.write("large.json", noisyReport(2, 100_000))
	w.asrun("init", "--bare")
	w.asrun("ingest", reports.path("small.json"))
	w.asrun("publish")
	w.asrun("ingest", reports.path("large.json"))
	before, site := w.asrun("log", "--json"), w.read("public/"+evidence.ManifestPath)
	reports.write("large.json", noisyReport(3, 100_000))
	nothingIsWorse := func(fault string) {
		t.Helper()
		for _, args := range [][]string{{"ingest", reports.path("large.json")}, {"publish"}, {"export", "--out", "backup"}} {
			if got := w.want(3, "asrun", args...); !strings.Contains(got.stderr, w.dir) && !strings.Contains(got.stderr, "backup") {
				t.Errorf("%s, %s: the error does not name the place: %s", fault, args[0], got.stderr)
			}
		}
		if w.asrun("log", "--json") != before || w.read("public/"+evidence.ManifestPath) != site {
			t.Errorf("%s: the ledger or the site changed", fault)
		}
		w.asrun("verify")
		w.asrun("verify", "public")
	}

	for _, spare := range []int64{100 << 10, 0} {
		leave(spare)
		nothingIsWorse(fmt.Sprintf("%d bytes free", spare))
	}
	leave(roomy)
	evidencetest.Must(0, unix.Mount("", w.dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	nothingIsWorse("read-only")

	leave(roomy) // and writable again
	w.asrun("ingest", reports.path("large.json"))
	w.asrun("publish")
	w.asrun("verify", "public")
}

// The disk holds the project, the home and the temporary folder. It gets more room until the
// command succeeds. ASRUN_TEST_DISK_STEP is by how many percent: `make faults` lowers it.
func TestEachChoreOnAFullDisk(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	if !inOwnNamespaces(t) {
		return
	}
	mountOwnProc(t)
	step := int64(testenv.Number(t, "ASRUN_TEST_DISK_STEP", 700))
	saysWhy := regexp.MustCompile(`(?i)no space left|out of diskspace|disk is full|disk has room`)
	for name, set := range choreSets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			leave := mountSmallDisk(t, root)
			c := newCrashSite(t, root, 0)
			c.unconfined = true
			for _, job := range set(c) {
				args := append(job.ready(), "--json")
				for room, got := int64(0), (ended{code: -1}); got.code != 0; room += max(room*step/100, 8<<10) {
					leave(room)
					if got = c.try("asrun", args...); got.code != 0 && (got.code != exitUnfinished || !saysWhy.MatchString(got.stderr)) {
						t.Errorf("%s with %d bytes free: %+v", job.name, room, got)
					}
					if leave(roomy); room > roomy {
						t.FailNow()
					}
					c.judge(job, got)
				}
				c.requireNoLossOrLitter()
			}
		})
	}
}

func TestOutputThatIsLostToAFullDiskRecordsNoRun(t *testing.T) {
	t.Parallel()
	if !inOwnNamespaces(t) {
		return
	}
	mountOwnProc(t)
	w, temp := newWorkspace(t), t.TempDir()
	mountSmallDisk(t, temp)(1 << 20)
	w.asrun("init", "--bare")
	w.env = append(w.env, "TMPDIR="+temp)
	// It prints more than the whole disk holds.
	got := w.try("asrun", "exec", "--sandbox", "none", "--", "sh", "-c", `echo 1..1; yes '# a line of output' | head -n 100000; echo ok 1`)
	if got.code != exitUnfinished || !strings.Contains(got.stderr, "make room in the temporary folder") {
		t.Errorf("got the exit code %d: %s", got.code, got.stderr)
	}
	if logged := w.try("asrun", "log", "--json").stdout; strings.Contains(logged, `"id"`) {
		t.Errorf("a run was recorded: %s", logged)
	}
}

func TestEveryDamagedPageIsNoticed(t *testing.T) {
	t.Parallel()
	const ledger, pageSize = ".asrun/ledger.db", 4096
	w := newWorkspace(t)
	w.asrun("init", "--bare")
	w.write("r.json", noisyReport(1, 6000))
	w.asrun("ingest", "r.json")
	whole, shown := w.read(ledger), w.asrun("show", "latest", "--json")
	for at := 0; at < len(whole); at += pageSize {
		damaged := whole[:at] + strings.Repeat("\xa5", pageSize) + whole[at+pageSize:]
		w.write(ledger, damaged)
		verified, read := w.try("asrun", "verify"), w.try("asrun", "show", "latest", "--json")
		if verified.code != 1 && verified.code != 2 || strings.Contains(verified.stderr+read.stderr, "goroutine") {
			t.Errorf("page %d: verify gave %+v", at/pageSize, verified)
		}
		if read.code == 0 && read.stdout != shown || w.read(ledger) != damaged {
			t.Errorf("page %d: show gave other content, or the file was changed", at/pageSize)
		}
	}
}

func TestAReleasedLedgerIsReadOnAReadOnlyDisk(t *testing.T) {
	t.Parallel()
	if !inOwnNamespaces(t) {
		return
	}
	for _, hasWAL := range []bool{false, true} {
		w := releasedV1(t)
		dir := w.path(".asrun")
		evidencetest.Must(0, os.Mkdir(dir, 0o700))
		mountSmallDisk(t, dir)
		if w.write(".asrun/ledger.db", w.read("ledger.db")); hasWAL {
			w.withWAL(".asrun/ledger.db")
		}
		evidencetest.Must(0, unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
		w.readsLeaveAlone()
	}
}
