package compare

import (
	"cmp"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// State is how one test stood at one commit.
type State string

// The states. Only passed and failed say whether the code worked.
const (
	StatePassed  State = "passed"
	StateFailed  State = "failed"
	StateFlaky   State = "flaky" // it both passed and failed, or passed on retry
	StateSkipped State = "skipped"
	StateAbsent  State = "absent"  // no run has the test
	StateError   State = "error"   // only broken runs were recorded, and it did not fail in them
	StateUnknown State = "unknown" // the newest run is withheld or pruned
)

// A Step is one test at one commit, or in one run that has no clean commit.
type Step struct {
	Commit string `json:"commit,omitzero"`
	Dirty  bool   `json:"dirty,omitzero"`
	State  State  `json:"state"`
	// Run is the id of the newest run that bears on the state.
	Run         string `json:"run"`
	Fingerprint string `json:"fingerprint"`
	// Passed and Failed count the runs with that fingerprint.
	Passed int `json:"passed"`
	Failed int `json:"failed"`
}

// A History is one test's steps, the newest commit first.
type History struct {
	Steps []Step `json:"steps"`
	// FirstFailure is where the present failure began, and nil if the test is
	// not failing. LastPass is its nearest ancestor that passed, or else the
	// newest step that did. Both point into Steps.
	LastPass     *Step `json:"lastPass"`
	FirstFailure *Step `json:"firstFailure"`
	// Presumed is set when the way back to LastPass crossed a gap in the
	// graph, so that only time says that it came first.
	Presumed bool `json:"presumed,omitzero"`
	// Unplaced are the runs that have no place on the graph, newest first:
	// those on a dirty tree or with no commit. Where no run has a place, they
	// are the Steps, in the order of the log, and ByLog is set.
	Unplaced []Step `json:"unplaced,omitempty"`
	ByLog    bool   `json:"byLog,omitzero"`
}

// A Timeline is the runs of one series along the commit graph.
type Timeline struct {
	order    []*node
	unplaced []*evidence.OutlinedRun
	byLog    bool
}

// NewTimeline orders the runs of one series. With a tip, it keeps to that
// commit and its ancestors. It holds on to runs.
func NewTimeline(runs []evidence.OutlinedRun, g Graph, tip string) *Timeline {
	t := new(Timeline)
	var placed []*evidence.OutlinedRun
	for _, r := range newest(runs) {
		if r.Commit != "" && !r.Dirty {
			placed = append(placed, r)
		} else {
			t.unplaced = append(t.unplaced, r)
		}
	}
	if len(placed) > 0 {
		t.order = g.ordered(placed, tip)
		return t
	}
	for i, r := range t.unplaced {
		t.order = append(t.order, &node{runs: []*evidence.OutlinedRun{r}, place: i})
		if i > 0 {
			t.order[i-1].parents = t.order[i : i+1 : i+1]
		}
	}
	t.unplaced, t.byLog = nil, true
	return t
}

func newest(runs []evidence.OutlinedRun) []*evidence.OutlinedRun {
	sorted := make([]*evidence.OutlinedRun, len(runs))
	for i := range runs {
		sorted[i] = &runs[i]
	}
	slices.SortStableFunc(sorted, func(a, b *evidence.OutlinedRun) int { return cmp.Compare(b.Index, a.Index) })
	return sorted
}

// Runs returns the runs that have a place on the timeline: the newest commit
// first, and of one commit the last recorded first.
func (t *Timeline) Runs() []*evidence.OutlinedRun {
	var runs []*evidence.OutlinedRun
	for _, n := range t.order {
		runs = append(runs, n.runs...)
	}
	return runs
}

// History returns the history of the test with the given key.
func (t *Timeline) History(key evidence.Key) History {
	h := History{Steps: make([]Step, 0, len(t.order)), ByLog: t.byLog}
	decided := make([]*Step, len(t.order)) // by place: the steps that passed or failed
	for i, n := range t.order {
		if len(n.runs) > 0 {
			h.Steps = append(h.Steps, stepOf(n.runs, key))
			if s := &h.Steps[len(h.Steps)-1]; s.State == StatePassed || s.State == StateFailed {
				decided[i] = s
			}
		}
	}
	for i := range t.unplaced {
		h.Unplaced = append(h.Unplaced, stepOf(t.unplaced[i:i+1], key))
	}
	at := slices.IndexFunc(decided, func(s *Step) bool { return s != nil })
	for at >= 0 && decided[at].State == StateFailed {
		h.FirstFailure = decided[at]
		var presumed bool
		at, presumed = t.earlier(at, decided)
		h.Presumed = h.Presumed || presumed
	}
	if at >= 0 {
		h.LastPass = decided[at]
	}
	return h
}

// earlier returns the place of a nearest decided ancestor, or -1. It prefers one
// that failed, so that a failure is followed into the branch that brought it.
// An ancestor of a nearer one does not count: its failure may have been fixed.
func (t *Timeline) earlier(from int, decided []*Step) (place int, presumed bool) {
	type way struct{ behind, presumed bool }
	ways, open := map[int]way{from: {}}, 1
	place = -1
	for i := from; open > 0; i++ {
		w, reached := ways[i]
		if !reached {
			continue
		}
		if !w.behind {
			open--
		}
		if !w.behind && i != from && decided[i] != nil {
			if decided[i].State == StateFailed {
				return i, w.presumed
			}
			if place < 0 {
				place, presumed = i, w.presumed
			}
			w.behind = true
		}
		w.presumed = w.presumed || t.order[i].presumed != nil
		for _, parent := range t.order[i].parents {
			other, met := ways[parent.place]
			if !met && !w.behind {
				open++
			} else if met && !other.behind && w.behind {
				open--
			}
			ways[parent.place] = way{w.behind || other.behind, w.presumed && (other.presumed || !met)}
		}
	}
	return place, presumed
}

// stepOf sums up the runs of one commit, which are newest first. It goes by the
// newest that has the test, and by the others with that run's fingerprint.
func stepOf(runs []*evidence.OutlinedRun, key evidence.Key) Step {
	s := Step{Commit: runs[0].Commit, Dirty: runs[0].Dirty, State: StateAbsent, Run: runs[0].ID, Fingerprint: runs[0].Fingerprint}
	if !runs[0].HasContent() {
		s.State = StateUnknown
		return s
	}
	sound := slices.ContainsFunc(runs, func(r *evidence.OutlinedRun) bool { return r.Verdict != evidence.VerdictError })
	retried := false
	for _, r := range runs {
		outcome, ok := r.Outline.Find(key)
		if !ok || sound && r.Verdict == evidence.VerdictError {
			continue
		}
		if s.State == StateAbsent {
			s.State, s.Run, s.Fingerprint = StateSkipped, r.ID, r.Fingerprint
		}
		switch {
		case r.Fingerprint != s.Fingerprint:
		case outcome == evidence.OutcomeFailed:
			s.Failed++
		case outcome != evidence.OutcomeSkipped && sound:
			s.Passed++
			retried = retried || outcome == evidence.OutcomePassedOnRetry
		}
	}
	switch {
	case retried || s.Passed > 0 && s.Failed > 0:
		s.State = StateFlaky
	case s.Failed > 0:
		s.State = StateFailed
	case s.Passed > 0:
		s.State = StatePassed
	case !sound:
		s.State = StateError
	}
	return s
}
