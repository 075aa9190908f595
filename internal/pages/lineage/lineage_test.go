package lineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/lineage"
)

// arrange reads a main line such as "a b c", the recorded commits such as
// "x:a y:x" with their parents, oldest first, and runs such as "y/topic?": a
// commit (- for none) and a branch. Then ? marks a withheld run, * a dirty one
// and % an overlay. A run's id is its index.
func arrange(main, recorded, log string) (*lineage.Lines, []evidence.Summary) {
	var line *evidence.MainLine
	if main != "" {
		line = &evidence.MainLine{Branch: "main", Commits: strings.Fields(main)}
	}
	graph := compare.Graph{}
	for i, word := range strings.Fields(recorded) {
		id, parents, _ := strings.Cut(word, ":")
		graph[id] = &evidence.Commit{ID: id, Time: time.Unix(int64(i+1), 0), Parents: strings.Fields(strings.ReplaceAll(parents, ",", " "))}
	}
	var runs []evidence.Summary
	for i, word := range strings.Fields(log) {
		has := func(mark string) bool { return strings.Contains(word, mark) }
		r := evidence.Summary{ID: fmt.Sprint(i), Index: int64(i), Withheld: has("?"), Dirty: has("*"), Overlay: has("%")}
		r.Commit, r.Branch, _ = strings.Cut(strings.Trim(word, "-?*%"), "/")
		if r.Commit != "" && r.HasContent() && graph[r.Commit] == nil {
			graph[r.Commit] = &evidence.Commit{ID: r.Commit}
		}
		runs = append(runs, r)
	}
	return lineage.New(line, graph, runs), runs
}

func TestPreviousOfTheLastRun(t *testing.T) {
	type previous = lineage.Previous
	for _, c := range []struct {
		name, main, recorded, runs string
		want                       previous
	}{
		{"the same commit", "a b", "", "b b a b", previous{ID: "1"}},
		{"the nearest ancestor", "a b c d", "", "b a d c", previous{ID: "0"}},
		{"only descendants", "a b", "", "b/main a/main", previous{}},
		{"a branch beside main", "a b", "x:a", "a x b", previous{ID: "0"}},
		{"main beside a branch", "a b", "x:a", "a b x", previous{ID: "0"}},
		{"a branch of a branch", "a", "x:a y:x z:x", "a x y z", previous{ID: "1"}},
		{"a branch recorded backward", "a", "x:a y:x", "a y x", previous{ID: "0"}},
		{"a merge's first parent", "a", "x:a y:a m:x,y", "x y m", previous{ID: "0"}},
		{"dirty runs and overlays", "a b", "", "a b* b% b", previous{ID: "0"}},
		{"a dirty run's commit", "a", "", "a a*", previous{ID: "0"}},
		{"an overlay", "a", "", "a a%", previous{}},
		{"no commits", "a", "", "- a -", previous{ID: "0"}},
		{"withheld between", "a b c d", "", "a? b b? d? c? c", previous{ID: "1", Withheld: 2}},
		{"withheld before it on its commit", "a b", "", "a? a b", previous{ID: "1"}},
		{"withheld on both lines", "a b", "x:b", "a b? x? x", previous{ID: "0", Withheld: 2}},
		{"only withheld", "a b", "", "a? b", previous{Withheld: 1}},
		{"a gap", "a", "x:a z:y", "x/topic z/topic", previous{ID: "0", Presumed: true}},
		{"a gap to another branch", "a", "x:a z:y", "x/other z/topic", previous{}},
		{"a gap to a later commit", "a", "z:y x:a", "x/topic z/topic", previous{}},
		{"a gap between detached checkouts", "a", "x:a z:y", "x z", previous{}},
		{"a gap with no main line", "", "x:w z:y", "x z", previous{ID: "0", Presumed: true}},
		{"a gap behind both", "a", "x:w y:w", "x/topic y/topic", previous{}},
		{"a branch that was rebased", "a b", "x:w y:b", "x/topic y/topic", previous{}},
		{"a forged cycle", "a", "x:y y:x", "x y x", previous{ID: "0"}},
	} {
		lines, runs := arrange(c.main, c.recorded, c.runs)
		if got := lines.Previous(runs)[len(runs)-1]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func timelineOf(main, recorded, log string) lineage.Timeline {
	lines, runs := arrange(main, recorded, log)
	outlined := make([]evidence.OutlinedRun, len(runs))
	for i, r := range runs {
		outlined[i].Summary = r
	}
	return lines.Timeline(outlined)
}

func commitsOf(t lineage.Timeline) []string {
	var commits []string
	for _, r := range t.Runs() {
		commits = append(commits, r.Commit)
	}
	return commits
}

func TestTimeline(t *testing.T) {
	for _, c := range []struct {
		name, main, recorded, runs, want string
		elsewhere                        int
	}{
		{"the line decides, and not the clock", "a b c d e", "d:c a", "d a b?", "d b a", 0},
		{"an open branch", "a b", "x:a", "a b x y?", "b a", 1},
		{"a merged branch", "a m", "x:a m:a,x", "a m x", "m x a", 0},
		{"nothing is presumed across a gap", "a m", "x:w m:a,y", "x m", "m", 1},
		{"never on main", "a", "x:a y:a z:y", "z y x", "z y", 1},
		{"no main line", "", "a x:a b:a", "a b x", "b a", 1},
	} {
		timeline := timelineOf(c.main, c.recorded, c.runs)
		if got := strings.Join(commitsOf(timeline), " "); got != c.want || timeline.LeftOut() != c.elsewhere {
			t.Errorf("%s: got %q and %d elsewhere, want %q and %d", c.name, got, timeline.LeftOut(), c.want, c.elsewhere)
		}
	}
}

func TestOldWithheldRunsAreThinned(t *testing.T) {
	var line []string
	for n := range 400 {
		line = append(line, fmt.Sprint("c", n))
	}
	withheld := func(commits []string) string { return " " + strings.Join(commits, "? ") + "? " }
	// The newest commits are recorded first, so that the log's end does not keep them.
	log := "c0 c0? c1%?" + withheld(line[300:]) + withheld(line[2:300])
	want := slices.Concat([]string{"c0", "c0", "c2"}, line[200:])
	slices.Reverse(want)
	if got := commitsOf(timelineOf(strings.Join(line, " "), "", log)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	// With no commits, one stays to show that the two shown runs are no neighbours.
	runs := timelineOf("", "", "- "+strings.Repeat("-? ", 50)+strings.Repeat("- ", 100)).Runs()
	if len(runs) != 102 || runs[100].HasContent() {
		t.Errorf("got %d runs, want the 101 that are shown and one between them", len(runs))
	}
}
