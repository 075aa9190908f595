package compare

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
)

// A group is the assertions of both runs that have one path and name.
type group struct{ before, after []*evidence.Assertion }

// A match is one test in both runs. One side is nil where that run lacks it.
type match struct{ before, after *evidence.Assertion }

// readGroups returns the groups in the later run's order, then the earlier's.
func readGroups(before, after *Side) ([]*group, error) {
	var both group
	var reading errgroup.Group
	reading.Go(func() (err error) { both.before, err = before.read(); return err })
	reading.Go(func() (err error) { both.after, err = after.read(); return err })
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	groups := groupsOf(both.before, both.after)
	if before != nil && before.Run.Scheme == evidence.SchemeTestList && after.Run.Scheme == evidence.SchemeTestList {
		groups = withRenamed(groups)
	}
	return groups, nil
}

// withRenamed gives each test that was renamed a group of its own, in the place of its later name.
func withRenamed(groups []*group) []*group {
	var left leftovers
	for _, g := range groups {
		left.add(g)
	}
	other := map[*evidence.Assertion]*evidence.Assertion{}
	for _, m := range left.pair() {
		other[m.before], other[m.after] = m.after, m.before
	}
	if len(other) == 0 {
		return groups
	}
	renamed := func(a *evidence.Assertion) bool { return other[a] != nil }
	var all []*group
	for _, g := range groups {
		// Namesakes that were renamed together stay together.
		moved := new(group)
		for _, a := range g.after {
			if renamed(a) {
				moved.before, moved.after = append(moved.before, other[a]), append(moved.after, a)
			}
		}
		g.before, g.after = slices.DeleteFunc(g.before, renamed), slices.DeleteFunc(g.after, renamed)
		all = append(all, moved, g)
	}
	return all
}

func groupsOf(before, after []*evidence.Assertion) []*group {
	var order []*group
	named := make(map[string]*group, len(after))
	groupOf := func(a *evidence.Assertion) *group {
		name := fmt.Sprintf("%q%s", a.Path, a.Name)
		if named[name] == nil {
			named[name] = new(group)
			order = append(order, named[name])
		}
		return named[name]
	}
	for _, a := range after {
		g := groupOf(a)
		g.after = append(g.after, a)
	}
	for _, a := range before {
		g := groupOf(a)
		g.before = append(g.before, a)
	}
	return order
}

// read returns the side's assertions without their output, which can be large.
func (s *Side) read() ([]*evidence.Assertion, error) {
	if s == nil {
		return nil, nil
	}
	var all []*evidence.Assertion
	for a, err := range s.Assertions {
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", evidence.Short(s.Run.ID), err)
		}
		a.Stdout, a.Stderr, a.Checks = nil, nil, nil
		for i := range a.Attempts {
			a.Attempts[i].Stdout, a.Attempts[i].Stderr = nil, nil
		}
		all = append(all, a)
	}
	return all, nil
}

// match pairs tests that share a name by what else they share, so that their
// order does not matter.
//
// Another tool's report says little that tells such tests apart. There, a
// failure that is unlike every earlier one may be new, so the group is paired
// by occurrence, which cannot pass it off as an old failure that moved.
func (g *group) match() []match {
	if len(g.before) == 1 && len(g.after) == 1 {
		return []match{{g.before[0], g.after[0]}}
	}
	rest := *g
	matches := rest.take(func(a *evidence.Assertion) string { return contractOf(a) + outcomeOf(a) })
	if slices.ContainsFunc(rest.after, func(a *evidence.Assertion) bool { return failed(a) && !hasContract(a) }) {
		rest, matches = *g, nil
	}
	for _, shared := range []func(*evidence.Assertion) string{contractOf, inputOf, func(*evidence.Assertion) string { return "" }} {
		matches = append(matches, rest.take(shared)...)
	}
	for _, a := range rest.after {
		matches = append(matches, match{after: a})
	}
	for _, a := range rest.before {
		matches = append(matches, match{before: a})
	}
	return matches
}

// take pairs, in order, the assertions for which shared gives the same text,
// and leaves the others in g.
func (g *group) take(shared func(*evidence.Assertion) string) []match {
	if len(g.before) == 0 || len(g.after) == 0 {
		return nil
	}
	waiting := map[string][]*evidence.Assertion{}
	for _, a := range g.before {
		waiting[shared(a)] = append(waiting[shared(a)], a)
	}
	var matches []match
	taken := map[*evidence.Assertion]bool{}
	for _, a := range g.after {
		if text := shared(a); len(waiting[text]) > 0 {
			matches = append(matches, match{waiting[text][0], a})
			taken[waiting[text][0]], taken[a], waiting[text] = true, true, waiting[text][1:]
		}
	}
	isTaken := func(a *evidence.Assertion) bool { return taken[a] }
	g.before, g.after = slices.DeleteFunc(slices.Clone(g.before), isTaken), slices.DeleteFunc(slices.Clone(g.after), isTaken)
	return matches
}

func inputOf(a *evidence.Assertion) string { return fmt.Sprintf("%q%q", argsOf(a), optional(a.Stdin)) }

func contractOf(a *evidence.Assertion) string {
	if !hasContract(a) {
		return inputOf(a)
	}
	return fmt.Sprintf("%s%q%q%q", inputOf(a), a.Expected, optional(a.Throws), a.Tolerance)
}

// outcomeOf leaves out the stack, whose line numbers change when tests move.
func outcomeOf(a *evidence.Assertion) string {
	if !failed(a) {
		return string(a.Status)
	}
	headline, _, _ := strings.Cut(strings.TrimSpace(a.Error), "\n")
	return fmt.Sprintf("%s%q%q%s", a.Status, a.Expected, a.Actual, headline)
}

// optional spells text that may be absent so that absent and empty differ.
func optional(text *string) string {
	if text == nil {
		return ""
	}
	return "=" + *text
}
