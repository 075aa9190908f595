package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
)

// graph reads words such as "m:b,c", a commit and its parents, the oldest first.
func graph(text string) compare.Graph {
	g := compare.Graph{}
	for i, word := range strings.Fields(text) {
		id, parents, _ := strings.Cut(word, ":")
		g[id] = &evidence.Commit{ID: id, Time: time.Unix(int64(i), 0), Parents: strings.Fields(strings.ReplaceAll(parents, ",", " "))}
	}
	return g
}

var keys = []evidence.Key{10, 20, 30, 31} // the last two share a name

// log reads words such as "a=PF", in the order of the log: a commit, and an
// outcome for each of the first keys (Passed, Failed, Skipped, Retried). After
// them, * marks a dirty run, ! a broken one, ? a withheld one, ~ another
// fingerprint, ^ another series, + the branch main, - another branch, % a
// suite's overlay and & a fixture's. A withheld run has failures, unless marked $.
func log(text string) []evidence.OutlinedRun {
	var runs []evidence.OutlinedRun
	for i, word := range strings.Fields(text) {
		commit, marks, _ := strings.Cut(word, "=")
		has := func(mark string) bool { return strings.Contains(marks, mark) }
		r := evidence.OutlinedRun{Summary: evidence.Summary{
			ID: fmt.Sprint(i), Index: int64(i), Commit: commit, Dirty: has("*"), Withheld: has("?"),
			Fingerprint: fmt.Sprint(has("~")), SeriesHash: fmt.Sprint(has("^")),
		}}
		if has("!") {
			r.Verdict = evidence.VerdictError
		}
		if has("+") {
			r.Branch = "main"
		}
		if has("-") {
			r.Branch = "feature"
		}
		if has("?") && !has("$") {
			r.Counts.Failed = 1
		}
		if has("&") {
			r.Origin = evidence.OriginJudged
		}
		r.Overlay = has("%") || has("&")
		for _, letter := range strings.TrimRight(marks, "*!?~^+-%&$") {
			r.Outline.Outcomes = append(r.Outline.Outcomes, evidence.Outcome(strings.IndexRune(" PFSR", letter)))
		}
		r.Outline.Keys = keys[:len(r.Outline.Outcomes)]
		runs = append(runs, r)
	}
	return runs
}

func TestLastPassAndFirstFailure(t *testing.T) {
	const line = "a b:a c:b d:c e:d"
	for _, c := range []struct{ name, graph, runs, tip, want string }{
		{"recorded out of order", line, "e=F a=P c=F b=P d=F", "", "b..c"},
		{"the clock runs backward", "c:b b:a a", "c=F b=P a=F", "", "b..c"},
		{"commits with no run", line, "a=P e=F", "", "a..e"},
		{"broken twice", line, "a=P b=F c=P d=F e=F", "", "c..d"},
		{"passing now", line, "a=F b=P", "", "b.."},
		{"never passed", line, "a= b=F c=F", "", "..b"},
		{"undecided steps", line, "a=P b=S c=P c=F d=P! e=F", "", "a..e"},
		{"a dirty pass", line, "a=P b=F c=P* d=F", "", "a..b"},
		{"a withheld run hides older ones", line, "a=P b=P b=? c=F", "", "a..c withheld"},
		{"a pass hides no withheld failure", line, "a=P b=? b=P c=F", "", "a..c withheld"},
		{"a withheld pass", line, "a=P b=P b=?$ c=F", "", "b..c"},
		{"a withheld run hides no failure", line, "a=P b=F b=?$", "", "a..b"},
		{"withheld before the last pass", line, "a=? b=P c=F", "", "b..c"},
		{"one test of the suite passes", line, "a=P b=FP b=P~", "", "a..b"},
		{"a failure in a broken run", line, "a=P b=F!~ b=P", "", "a..b"},
		{"a suite's overlay", line, "a=P b=P% c=F d=P%", "", "a..c"},
		{"a fixture's bisect", line, "e=F a=P& c=F& b=P&", "", "b..c"},
		{"only a fixture's overlays", line, "a=P& b=F&", "", "a..b"},
		{"an overlay of another fixture", line, "a=P b=P~& c=F d=P~&", "", "a..c"},
		{"an overlay beside a commit's own run", line, "a=P a=F& b=F", "", "a..b"},
		{"an overlay with no commits", "", "=P =F =P%", "", "0..1"},
		{"a gap between branches", "x:w c:b", "x=P- c=F+", "c", "..c"},
		{"the newest fingerprint speaks", line, "a=P b=P b=F~ c=F~", "", "a..b"},
		{"a branch brought it", "a x:a y:x b:a m:b,y", "a=P x=F y=F b=P m=F", "", "a..x"},
		{"the merge made it", "a x:a b:a m:b,x", "a=P x=P b=P m=F", "", "b..m"},
		{"an old failure behind a branch", "a x:a b:a m:b,x", "a=F b=P m=F", "", "b..m"},
		{"another branch", "a b:a x:a", "a=P b=F x=P", "b", "a..b"},
		{"a gap", "a c:b d:c", "c=F a=P d=F", "", "a..c presumed"},
		{"a gap behind the last pass", "a c:b d:c", "c=P a=F d=F", "", "c..d"},
		{"a gap keeps to its branch", "a x:w c:b", "a=P+ x=F c=F+", "c", "a..c presumed"},
		{"no commits", "", "=F =P =F =F", "", "1..2"},
		{"a forged cycle", "a:b b:a c:b", "a=P b=P c=F", "", "..c"},
	} {
		h := compare.NewTimeline(log(c.runs), graph(c.graph), c.tip).History(keys[0])
		name := func(s *compare.Step) string {
			if s == nil {
				return ""
			} else if h.ByLog {
				return s.Run
			}
			return s.Commit
		}
		got := name(h.LastPass) + ".." + name(h.FirstFailure)
		if h.Presumed {
			got += " presumed"
		}
		if h.Withheld {
			got += " withheld"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestStates(t *testing.T) {
	h := compare.NewTimeline(log("a=P b=F c=P c=F d=R e=S f= g=P! h=? h=P*"), graph("a b:a c:b d:c e:d f:e g:f h:g"), "").History(keys[0])
	var got []compare.State
	for _, s := range slices.Concat(h.Steps, h.Unplaced) {
		got = append(got, s.State)
	}
	if want := "[unknown error absent skipped flaky flaky failed passed passed]"; fmt.Sprint(got) != want || len(h.Unplaced) != 1 {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestRunsFollowTheGraph(t *testing.T) {
	var got string
	for _, r := range compare.NewTimeline(log("b=P c=P a=P b=P c=P*"), graph("a b:a c:b"), "").Runs() {
		got += r.ID
	}
	if got != "1302" {
		t.Errorf("got %s", got)
	}
}

func TestFlaky(t *testing.T) {
	for runs, want := range map[string]string{
		"a=PP a=PF a=PP a=PP":     "20: 1+0 of 4 at [a]",
		"a=P a=F b=P c=F c=F":     "10: 1+0 of 3 at [a]",
		"a=R b=P a=R* =R":         "10: 0+3 of 4 at [a]",
		"a=FF a=PF a=PP":          "20: 2+0 of 3 at [a]10: 1+0 of 3 at [a]",
		"a=PPPF a=PPPP":           "31: 1+0 of 2 at [a]",
		"a=P b=F":                 "",
		"a=P a=F%":                "",
		"a=P& a=F&":               "10: 1+0 of 2 at [a]",
		"a=P a=F*":                "",
		"a=P* a=F*":               "",
		"=P =F":                   "",
		"a=P a=F~":                "",
		"a=P a=F^":                "",
		"a=P a=F!":                "",
		"a=PF a=SS a=?":           "",
		"a=PPPF a=PPFP":           "30: 1+0 of 2 at [a]31: 1+0 of 2 at [a]",
		"a=PPFP*":                 "30: 1+0 of 1 at []",
		"a=PPFF a=PPFF":           "",
		"a=PPFS":                  "",
		"a=P a=FP":                "",
		"a=F a=P b=F b=P a=F a=P": "10: 3+0 of 6 at [a b]",
	} {
		var got string
		for _, f := range compare.Flaky(log(runs)) {
			got += fmt.Sprintf("%d: %d+%d of %d at %v", f.Key, f.Failed, f.Retried, f.Runs, f.Commits)
			if f.Rate != float64(f.Failed+f.Retried)/float64(f.Runs) {
				t.Errorf("%s: the rate is %v", runs, f.Rate)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", runs, got, want)
		}
	}
}

// BenchmarkTenThousandRuns has 1,000 tests, on 5,000 commits with two runs each.
func BenchmarkTenThousandRuns(b *testing.B) {
	list := make([]evidence.Key, 1000)
	for i := range list {
		list[i] = evidence.Key(i * 10)
	}
	g := compare.Graph{}
	runs := make([]evidence.OutlinedRun, 10_000)
	for i := range runs {
		outcomes := slices.Repeat([]evidence.Outcome{evidence.OutcomePassed}, len(list))
		outcomes[0], outcomes[1+i%20] = evidence.OutcomeFailed, evidence.OutcomeFailed
		id := fmt.Sprint(i / 2)
		g[id] = &evidence.Commit{Parents: []string{fmt.Sprint(i/2 - 1)}}
		runs[i] = evidence.OutlinedRun{Summary: evidence.Summary{Index: int64(i), Commit: id}, Outline: evidence.Outline{Keys: list, Outcomes: outcomes}}
	}
	b.Run("history", func(b *testing.B) {
		for b.Loop() {
			compare.NewTimeline(runs, g, "").History(0)
		}
	})
	b.Run("flaky", func(b *testing.B) {
		for b.Loop() {
			compare.Flaky(runs)
		}
	})
}
