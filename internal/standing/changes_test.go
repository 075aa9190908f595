package standing_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/standing"
)

// changesOf lists the changes of a log's first series, each with the index of the run that made it.
func changesOf(t *testing.T, log string, main *evidence.MainLine) string {
	all := runs(t, log)
	var list []string
	for _, c := range standing.Changes(all, main)[all[0].Series] {
		list = append(list, string(c.Status)+" by "+c.By.ID)
	}
	return strings.Join(list, ", ")
}

func TestChangesOnTheMainLine(t *testing.T) {
	for log, want := range map[string]string{
		"pass c1, pass c2":                        "",
		"pass c1, fail c2, pass c3":               "failed by 1, passed by 2",
		"fail c1, fail c2":                        "failed by 0",
		"fail c1, fail c1":                        "failed by 0",
		"fail c1, pass c2, pass c2":               "failed by 0, passed by 1",
		"fail c2, pass c2, fail c2":               "mixed by 1",
		"fail c3, pass c1, fail c2":               "failed by 0",
		"pass c3, fail c1":                        "",
		"fail c1, pass c2, pass c1":               "failed by 0, passed by 1",
		"pass c1, fail f1":                        "",
		"fail f1":                                 "",
		"pass c1, fail c2 dirty, fail c3 overlay": "",
		"pass c1, fail c2 label=other":            "",
		"fail c1, pass c2 fewer command=one":      "failed by 0",
		// An old commit's run is news where it decides the standing.
		"pass c3 source=x, fail c1 source=x": "mixed by 1",
	} {
		if got := changesOf(t, log, line); got != want {
			t.Errorf("%s: got %q, want %q", log, got, want)
		}
	}
}

func TestChangesWithNoMainLine(t *testing.T) {
	if got, want := changesOf(t, "pass, fail, fail, pass", nil), "failed by 1, passed by 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLastChangeIsTheStanding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] + " " }
	for range 3000 {
		var log []string
		for range 1 + random.IntN(7) {
			log = append(log, pick("pass", "pass", "fail", "broke", "pass fewer command=one")+pick("c1", "c2", "c3", "f1", "")+
				pick("", "", "source=x", "source=y")+pick("", "", "", "dirty", "overlay"))
		}
		all := runs(t, strings.Join(log, ","))
		for _, main := range []*evidence.MainLine{line, nil} {
			last := standing.Passed
			for _, c := range standing.Changes(all, main)[all[0].Series] {
				if c.Status == last || c.By == nil {
					t.Fatalf("%q has a change that is none, or that no run made: %+v", log, c)
				}
				last = c.Status
			}
			if now := standing.Of(all, main, nil).Status; last != standing.Worst(now, standing.Passed) {
				t.Fatalf("%q stands as %s, and its last change is to %s", log, now, last)
			}
		}
	}
}
