package standing

import (
	"cmp"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// A Change is a step at which a series came to stand otherwise than before.
type Change struct {
	Step
	// By is the run that brought the change about.
	By *Run
}

// Changes returns the changes of each series, oldest first, as they were news
// when they were recorded. A run on a commit that the series had already left
// behind makes none, and neither does a first pass. The last change of a series
// always has the status that [Of] gives it.
func Changes(runs []Run, main *evidence.MainLine) map[string][]Change {
	site := Of(runs, main, nil)
	news := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !r.counts() })
	if main != nil {
		news = advancing(news, site)
	}
	type outcome struct {
		series, place string
		passed        bool
	}
	first := map[outcome]*Run{}
	for i, r := range slices.Backward(news) {
		first[outcome{r.Series, r.place(), r.StandsPassed()}] = &news[i]
	}
	// earliest keeps a change with the same run when its commit is tested again.
	earliest := func(step Step, r *Run) *Run {
		if r == nil {
			return nil
		}
		return cmp.Or(first[outcome{r.Series, cmp.Or(step.Commit, r.place()), r.StandsPassed()}], r)
	}
	then, changes := Of(news, main, nil), map[string][]Change{}
	for _, s := range site.Series {
		if s.Status == None {
			continue
		}
		status := Passed
		for _, step := range append(then.Find(s.Hash).Steps, s.Step) {
			if step.Status != status {
				changes[s.Hash] = append(changes[s.Hash], Change{step, newer(earliest(step, step.Pass), earliest(step, step.Failure))})
			}
			status = step.Status
		}
	}
	return changes
}

// advancing keeps the runs that were made on the newest step that their series
// had reached, or on a later one.
func advancing(runs []Run, site *Site) []Run {
	type position struct{ series, commit string }
	steps := map[position]int{}
	for _, s := range site.Series {
		for i, step := range s.Steps {
			steps[position{s.Hash, step.Commit}] = i
		}
	}
	var kept []Run
	reached := map[string]int{}
	for _, r := range runs {
		if at, ok := steps[position{r.Series, r.Commit}]; ok && at >= reached[r.Series] {
			kept, reached[r.Series] = append(kept, r), at
		}
	}
	return kept
}
