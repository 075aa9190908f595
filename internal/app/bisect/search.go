package bisect

import (
	"cmp"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// A bisection is the commits that may still be the first bad one, each before
// its parents. The first of them is known to be bad.
type bisection struct {
	commits []*evidence.Commit
	skipped map[string]bool
	// streak counts the commits that were skipped since the last answer.
	streak int
}

// next returns the commit that best halves the rest, or "" when none is left to
// try. Commits that cannot be tried come in stretches, so after each one it
// looks twice as far from the middle.
func (b *bisection) next() string {
	parents := b.parents()
	sizes := make([]int, len(parents)) // how many commits each is, with its ancestors
	var open []int
	for i, above := range slices.Backward(parents) {
		if len(above) == 1 {
			sizes[i] = sizes[above[0]] + 1
		} else {
			_, sizes[i] = ancestorsOf(parents, i)
		}
		if i > 0 && !b.skipped[b.commits[i].ID] {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return ""
	}
	worst := func(i int) int { return max(sizes[i], len(sizes)-sizes[i]) }
	slices.SortStableFunc(open, func(i, j int) int { return cmp.Compare(worst(i), worst(j)) })
	return b.commits[open[(1<<min(b.streak, 30)-1)%len(open)]].ID
}

// answer keeps a bad commit and its ancestors, or drops a good one and its own.
func (b *bisection) answer(id string, result Result) {
	if result == Skipped {
		b.skipped[id] = true
		b.streak++
		return
	}
	behind, _ := ancestorsOf(b.parents(), slices.IndexFunc(b.commits, func(c *evidence.Commit) bool { return c.ID == id }))
	var kept []*evidence.Commit
	for i, c := range b.commits {
		if behind[i] == (result == Bad) {
			kept = append(kept, c)
		}
	}
	b.commits, b.streak = kept, 0
}

// parents returns the places of each commit's parents, as far as they are left.
func (b *bisection) parents() [][]int {
	places := make(map[string]int, len(b.commits))
	parents := make([][]int, len(b.commits))
	for i, c := range slices.Backward(b.commits) {
		places[c.ID] = i
		for _, id := range c.Parents {
			if place, ok := places[id]; ok {
				parents[i] = append(parents[i], place)
			}
		}
	}
	return parents
}

// ancestorsOf marks and counts a place and its ancestors.
func ancestorsOf(parents [][]int, from int) (marked []bool, n int) {
	marked = make([]bool, len(parents))
	marked[from] = true
	for i := from; i < len(parents); i++ {
		if marked[i] {
			n++
			for _, parent := range parents[i] {
				marked[parent] = true
			}
		}
	}
	return marked, n
}
