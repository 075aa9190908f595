package lineage

import (
	"slices"
	"sort"

	"github.com/asrun-dev/asrun/evidence"
)

// Previous is the run that another is best compared with.
type Previous struct {
	// ID is that of a run that is shown, or "" if there is none.
	ID string
	// Withheld counts the runs since then, on the same line, that are not shown.
	Withheld int
	// Presumed is set where commits between the two are unknown, so that only
	// their branch and their times put them in order.
	Presumed bool
}

// Previous returns the previous run for each of a series' runs, which are in
// the order of the log. It is on the run's own commit, or else on its nearest
// ancestor, and is never dirty or an overlay. Of several there it is the last of
// those that ran the most tests, since a run of one test says nothing of the
// others. It was recorded earlier, so that later runs leave the answer as it is.
// Runs with no commit follow each other, and an overlay follows none.
func (l *Lines) Previous(runs []evidence.Summary) []Previous {
	past := past{Lines: l, shown: map[*line]stops{}, withheld: map[*line]stops{}, lastOn: map[string]*evidence.Summary{}}
	noCommit := position{line: new(line)}
	all := make([]Previous, len(runs))
	for i := range runs {
		r := &runs[i]
		at := l.at[r.Commit]
		if r.Commit == "" {
			at = noCommit
		}
		if r.HasContent() && !r.Overlay {
			all[i] = past.before(r, at)
		}
		if !r.Dirty && !r.Overlay {
			past.add(r, at)
		}
	}
	return all
}

// A past is the clean runs of a series that were recorded so far.
type past struct {
	*Lines
	shown, withheld map[*line]stops
	// lastOn has the last shown run of each branch.
	lastOn map[string]*evidence.Summary
}

// A stop is a run at place n of a line.
type stop struct {
	n   int
	run *evidence.Summary
}

// stops are sorted by place, and then as in the log.
type stops []stop

// upTo returns the stops at place n or before it.
func (s stops) upTo(n int) stops {
	return s[:sort.Search(len(s), func(i int) bool { return s[i].n > n })]
}

// countAfter counts the stops that come after one of another list.
func (s stops) countAfter(other stop) int {
	return len(s) - sort.Search(len(s), func(i int) bool {
		return s[i].n > other.n || s[i].n == other.n && s[i].run.Index > other.run.Index
	})
}

func (p *past) add(r *evidence.Summary, at position) {
	lists := p.withheld
	if r.HasContent() {
		lists = p.shown
		if r.Commit != "" {
			p.lastOn[r.Branch] = r
		}
	}
	earlier := lists[at.line].upTo(at.n)
	if n := len(earlier); n > 0 && r.HasContent() && isPartOf(r, earlier[n-1].run) {
		return
	}
	lists[at.line] = slices.Insert(lists[at.line], len(earlier), stop{at.n, r})
}

// isPartOf reports whether r ran fewer tests than another run of its commit.
func isPartOf(r, other *evidence.Summary) bool {
	return r.Commit != "" && r.Commit == other.Commit && r.Counts.Passed+r.Counts.Failed < other.Counts.Passed+other.Counts.Failed
}

func (p *past) before(r *evidence.Summary, at position) Previous {
	var found Previous
	for ; ; at = at.line.base {
		shown, withheld := p.shown[at.line].upTo(at.n), p.withheld[at.line].upTo(at.n)
		if len(shown) > 0 {
			last := shown[len(shown)-1]
			return Previous{ID: last.run.ID, Withheld: found.Withheld + withheld.countAfter(last)}
		}
		found.Withheld += len(withheld)
		if at.line.base.line == nil {
			break
		}
	}
	if other := p.lastOn[r.Branch]; other != nil && r.Commit != "" && p.mayPrecede(other, r, at.line) {
		found.ID, found.Presumed = other.ID, true
	}
	return found
}

// mayPrecede reports whether a run of r's branch can lie beyond the gap at which
// r's ancestors end, on the line root.
func (p *past) mayPrecede(other, r *evidence.Summary, root *line) bool {
	otherRoot := p.at[other.Commit].line
	for otherRoot.base.line != nil {
		otherRoot = otherRoot.base.line
	}
	switch {
	case root == p.main || root == otherRoot:
		return false // Their ancestry is known, and other is not among r's.
	case r.Branch == "" && p.main != nil:
		return false // Detached checkouts are mostly those of different pull requests.
	}
	return !p.recorded[other.Commit].Time.After(p.recorded[r.Commit].Time)
}
