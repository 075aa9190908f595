package bisect

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/asrun-dev/asrun/evidence"
)

// searchAll runs a search to its end, and returns the candidates and the number of steps.
func searchAll(commits []*evidence.Commit, try func(id string) Result) (candidates []string, steps int) {
	search := &bisection{commits: commits, skipped: map[string]bool{}}
	for id := search.next(); id != ""; id = search.next() {
		search.answer(id, try(id))
		steps++
	}
	for _, c := range search.commits {
		candidates = append(candidates, c.ID)
	}
	return candidates, steps
}

func TestBisectionFindsTheCulpritInAnyGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 30).Draw(t, "commits")
		commits := make([]*evidence.Commit, n)
		for i := range commits {
			commits[i] = &evidence.Commit{ID: fmt.Sprint(i)}
			if i > 0 {
				for _, child := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 1, 2, rapid.ID).Draw(t, "children") {
					commits[child].Parents = append(commits[child].Parents, commits[i].ID)
				}
			}
		}
		anyID := rapid.Map(rapid.IntRange(0, n-1), func(i int) string { return commits[i].ID })
		culprit, broken := anyID.Draw(t, "culprit"), rapid.SliceOfN(anyID, 0, 4).Draw(t, "broken")
		bad := map[string]bool{}
		for _, c := range slices.Backward(commits) {
			bad[c.ID] = c.ID == culprit || slices.ContainsFunc(c.Parents, func(id string) bool { return bad[id] })
		}
		candidates, _ := searchAll(commits, func(id string) Result {
			if slices.Contains(broken, id) {
				return Skipped
			}
			return map[bool]Result{true: Bad, false: Good}[bad[id]]
		})
		if !slices.Contains(candidates, culprit) || slices.ContainsFunc(candidates[1:], func(id string) bool { return !slices.Contains(broken, id) }) {
			t.Fatalf("the candidates are %q", candidates)
		}
	})
}

func TestBisectionLeapsOverALongBrokenStretch(t *testing.T) {
	commits := make([]*evidence.Commit, 1000)
	for i := range commits {
		commits[i] = &evidence.Commit{ID: fmt.Sprintf("%03d", i), Parents: []string{fmt.Sprintf("%03d", i+1)}}
	}
	candidates, steps := searchAll(commits, func(id string) Result {
		switch {
		case id <= "100":
			return Bad
		case id > "300" && id < "700":
			return Skipped
		default:
			return Good
		}
	})
	if !slices.Equal(candidates, []string{"100"}) || steps > 40 {
		t.Errorf("found %q in %d steps", candidates, steps)
	}
}
