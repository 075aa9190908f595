// Package lineage says which runs came before which, along each run's own line
// of commits. It knows the manifest's main line and the parents that runs
// recorded, and reads no git.
package lineage

import (
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
)

// Lines are the commits of a site, arranged in lines of first parents.
type Lines struct {
	// main is nil where no main line is known.
	main     *line
	tip      string
	recorded compare.Graph
	at       map[string]position
	// graph is what timelines follow.
	graph compare.Graph
}

// A line is a stretch of commits, each the first parent of the next.
type line struct {
	length int
	// base is the parent of the first commit. Its line is nil where that is unknown.
	base position
}

// A position is a commit's place on its line, from 0 for the oldest.
type position struct {
	line *line
	n    int
}

// New arranges the commits of runs. recorded has those of the runs that are
// shown, and main may be nil.
func New(main *evidence.MainLine, recorded compare.Graph, runs []evidence.Summary) *Lines {
	l := &Lines{tip: main.Tip(), recorded: recorded, at: map[string]position{}, graph: recorded}
	if l.tip != "" {
		l.main = &line{length: len(main.Commits)}
		for n, id := range main.Commits {
			l.at[id] = position{l.main, n}
		}
		l.graph = l.withoutGaps(main, runs)
	}
	for _, r := range runs {
		l.place(r.Commit)
	}
	return l
}

// OnMain reports whether a commit is on the main line.
func (l *Lines) OnMain(commit string) bool { return l.main != nil && l.at[commit].line == l.main }

// place gives a position to a commit and to those of its first parents that lack one.
func (l *Lines) place(commit string) {
	var fresh []string
	for commit != "" {
		if _, met := l.at[commit]; met {
			break
		}
		// The mark ends a cycle, which only a forged record can make.
		fresh, l.at[commit] = append(fresh, commit), position{}
		c := l.recorded[commit]
		commit = ""
		if c != nil && len(c.Parents) > 0 {
			commit = c.Parents[0]
		}
	}
	base := l.at[commit]
	on := base.line
	if on == nil || on == l.main || base.n != on.length-1 {
		on = &line{base: base}
	}
	for _, id := range slices.Backward(fresh) {
		l.at[id] = position{on, on.length}
		on.length++
	}
}

// withoutGaps returns a graph with only the ancestry that is certain, so that a
// timeline presumes nothing. It skips the commits of the main line that no run
// touches, since a long history would otherwise slow every test's page.
func (l *Lines) withoutGaps(main *evidence.MainLine, runs []evidence.Summary) compare.Graph {
	g := compare.Graph{l.tip: {}}
	for _, r := range runs {
		if r.Commit != "" {
			g[r.Commit] = new(evidence.Commit)
		}
	}
	for _, c := range l.recorded {
		for _, parent := range c.Parents {
			if g[parent] == nil && l.OnMain(parent) {
				g[parent] = new(evidence.Commit)
			}
		}
	}
	for id, c := range l.recorded {
		g[id] = &evidence.Commit{Time: c.Time, Parents: slices.DeleteFunc(slices.Clone(c.Parents), func(parent string) bool { return g[parent] == nil })}
	}
	previous := ""
	for _, id := range main.Commits {
		c := g[id]
		if c == nil {
			continue
		}
		if previous != "" && !slices.Contains(c.Parents, previous) {
			c.Parents = slices.Insert(c.Parents, 0, previous)
		}
		previous = id
	}
	return g
}
