package lineage

import (
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
)

// recentRuns is how many of a series' last runs a timeline has for certain.
const recentRuns = 100

// A Timeline is the runs of a series along one line of commits.
type Timeline struct{ *compare.Timeline }

// LeftOut counts the shown runs that are on other lines.
func (t Timeline) LeftOut() int {
	n := 0
	for _, r := range t.Elsewhere() {
		if r.HasContent() {
			n++
		}
	}
	return n
}

// Timeline orders the runs of one series, which are in the order of the log,
// along the main line. Where the series never ran on that, it follows the
// series' newest commit.
func (l *Lines) Timeline(runs []evidence.OutlinedRun) Timeline {
	runs = l.thinned(runs)
	var t Timeline
	if l.main != nil {
		t.Timeline = compare.NewTimeline(runs, l.graph, l.tip)
	}
	if t.Timeline == nil || len(t.Runs()) == 0 {
		t.Timeline = compare.NewTimeline(runs, l.graph, "")
		if placed := t.Runs(); len(placed) > 0 {
			t.Timeline = compare.NewTimeline(runs, l.graph, placed[0].Commit)
		}
	}
	return t
}

// Branch returns the timeline of the runs that t leaves out, up to a commit.
func (l *Lines) Branch(t Timeline, commit string) Timeline {
	var runs []evidence.OutlinedRun
	for _, r := range t.Elsewhere() {
		runs = append(runs, *r)
	}
	return Timeline{compare.NewTimeline(runs, l.graph, commit)}
}

// thinned drops most old withheld runs, of which a log may have very many. It
// keeps those that bear on a shown run: on its commit, next on the main line, or
// with no commit next in the log.
func (l *Lines) thinned(runs []evidence.OutlinedRun) []evidence.OutlinedRun {
	shown, wanted := map[string]bool{}, map[string]bool{}
	var onMain []string
	for _, r := range runs {
		if r.Commit == "" || r.Dirty || r.Overlay && !r.HasContent() {
			continue
		}
		shown[r.Commit] = shown[r.Commit] || r.HasContent()
		if l.OnMain(r.Commit) {
			onMain = append(onMain, r.Commit)
		}
	}
	slices.SortFunc(onMain, func(a, b string) int { return l.at[a].n - l.at[b].n })
	onMain = slices.Compact(onMain)
	for i, commit := range onMain {
		wanted[commit] = i >= len(onMain)-recentRuns || i > 0 && shown[onMain[i-1]]
	}
	var kept []evidence.OutlinedRun
	for i, r := range runs {
		bears := shown[r.Commit] || wanted[r.Commit]
		if r.Commit == "" {
			bears = i > 0 && runs[i-1].HasContent()
		}
		if r.HasContent() || i >= len(runs)-recentRuns || bears && !r.Dirty {
			kept = append(kept, r)
		}
	}
	return kept
}
