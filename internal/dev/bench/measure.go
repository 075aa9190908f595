//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// A cost is wall time, processor time, and the peak resident memory of any one process.
type cost struct {
	time, processor time.Duration
	mib             float64
}

func (c cost) plus(next cost) cost {
	return cost{c.time + next.time, c.processor + next.processor, max(c.mib, next.mib)}
}

func (c cost) String() string {
	if c.time < time.Second {
		return fmt.Sprintf("%.0f ms", c.time.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", c.time.Seconds())
}

func run(dir, program string, args ...string) cost {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return measure(cmd)
}

// measure runs a command that must succeed.
func measure(cmd *exec.Cmd) cost {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	ended := cmd.ProcessState
	return cost{time.Since(start), ended.UserTime() + ended.SystemTime(), float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// medians takes turns between the works, so that noise falls on all alike, and
// returns the median of each one's rounds.
func medians(rounds int, works ...func() cost) []cost {
	samples := make([][]cost, len(works))
	for range rounds {
		for i, work := range works {
			syscall.Sync() // so that no work pays for the writes of the one before
			samples[i] = append(samples[i], work())
		}
	}
	middle := make([]cost, len(works))
	for i, costs := range samples {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.time, b.time) })
		middle[i] = costs[len(costs)/2]
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.processor, b.processor) })
		middle[i].processor = costs[len(costs)/2].processor
	}
	return middle
}

func repeat(n int, work func() cost) func() cost {
	return func() (total cost) {
		for range n {
			total = total.plus(work())
		}
		return total
	}
}

func row(work, ours, theirs, result, target string, met bool) {
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, theirs, result, target, map[bool]string{true: "yes", false: "**no**"}[met])
}

func faster(work string, ours cost, peer string, theirs cost, least float64) {
	ratio := theirs.time.Seconds() / ours.time.Seconds()
	row(work, ours.String(), peer+": "+theirs.String(), fmt.Sprintf("%.1f× as fast", ratio), fmt.Sprintf("≥ %g×", least), ratio >= least)
}

// compareTime prints a row whose target is that ours takes at most that multiple of the peer's time.
func compareTime(work string, ours cost, peer string, theirs cost, most float64) {
	ratio := ours.time.Seconds() / theirs.time.Seconds()
	row(work, ours.String(), peer+": "+theirs.String(), fmt.Sprintf("%.2f× the time", ratio), fmt.Sprintf("≤ %g×", most), ratio <= most)
}

// limitTime prints a row whose target is that ours takes at most that long.
func limitTime(work string, ours cost, most time.Duration) {
	row(work, ours.String(), "", "", "≤ "+cost{time: most}.String(), ours.time <= most)
}

func memory(work string, ours cost, peers string, most float64) {
	row(work+", peak memory", fmt.Sprintf("%.0f MiB", ours.mib), peers, "", fmt.Sprintf("≤ %g MiB", most), ours.mib <= most)
}
