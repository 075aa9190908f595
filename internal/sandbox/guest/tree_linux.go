package guest

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

const descriptors = "/proc/self/fd"

// adoptOrphans keeps every process of a case a descendant of the supervisor,
// and keeps the supervisor's memory and descriptors out of their reach.
func adoptOrphans() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil || os.Getpid() == 1 {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func killDescendants() {
	// Process 1 has a pid namespace to itself, and -1 means all of that.
	if os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL)
		return
	}
	for _, p := range descendants() {
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
}

type descendant struct {
	pid, threads int
	resident     int64
}

func descendants() []descendant {
	entries, _ := os.ReadDir("/proc")
	self, children := os.Getpid(), map[int][]descendant{}
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil || pid == self {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + e.Name() + "/stat")
		// The fields after the name, which may hold anything: see proc_pid_stat(5).
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 22 {
			continue
		}
		parent, _ := strconv.Atoi(fields[1])
		threads, _ := strconv.Atoi(fields[17])
		pages, _ := strconv.ParseInt(fields[21], 10, 64)
		children[parent] = append(children[parent], descendant{pid, threads, pages * int64(os.Getpagesize())})
	}
	found := children[self]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

// exceeded adds up the running case. An rlimit cannot: it binds one process at a
// time, and counts address space, not memory.
func (j *jail) exceeded() wire.Limit {
	if j.setup.Confinement == wire.Unconfined {
		return ""
	}
	all := descendants()
	var threads int
	var memory int64
	for _, p := range all {
		threads, memory = threads+p.threads, memory+p.resident
	}
	if threads > j.setup.Processes {
		return wire.LimitProcesses
	}
	if memory <= j.setup.Memory {
		return ""
	}
	// Resident sizes count files and shared pages many times over.
	memory = 0
	for _, p := range all {
		memory += p.ownMemory()
	}
	if memory > j.setup.Memory {
		return wire.LimitMemory
	}
	return ""
}

// ownMemory returns the process's share of the memory that no file backs, or,
// where the kernel does not tell, all that is resident.
func (p descendant) ownMemory() int64 {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.pid))
	if err != nil || !bytes.Contains(rollup, []byte("Pss_Anon:")) {
		return p.resident
	}
	var total int64
	for line := range strings.Lines(string(rollup)) {
		if f := strings.Fields(line); len(f) == 3 && (f[0] == "Pss_Anon:" || f[0] == "Pss_Shmem:") {
			kib, _ := strconv.ParseInt(f[1], 10, 64)
			total += kib << 10
		}
	}
	return total
}
