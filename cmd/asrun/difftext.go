package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/app/changes"
	"github.com/asrun-dev/asrun/internal/headline"
	"github.com/asrun-dev/asrun/internal/words"
)

// mostTestFiles is how many changed test files are named beside a fix.
const mostTestFiles = 5

// A diffSection is the changes of one kind, or the slowdowns.
type diffSection struct {
	name    string
	gated   bool
	changes []compare.Change
}

// sections returns those that have changes: first the ones that fail the gate.
func sections(d changes.Gated) []diffSection {
	var gated, others []diffSection
	for _, kind := range compare.Kinds() {
		s := diffSection{name: string(kind), gated: slices.Contains(d.FailOn, kind)}
		s.changes = slices.DeleteFunc(slices.Clone(d.Changes), func(c compare.Change) bool { return c.Kind != kind })
		if s.gated {
			gated = append(gated, s)
		} else {
			others = append(others, s)
		}
	}
	all := append(append(gated, others...), diffSection{name: "slower", changes: d.Slowdowns})
	return slices.DeleteFunc(all, func(s diffSection) bool { return len(s.changes) == 0 })
}

// editedFixes counts the fixes that may be due to a change in the tests.
func (s diffSection) editedFixes() (n int) {
	for _, c := range s.changes {
		if len(c.ChangedTestFiles) > 0 {
			n++
		}
	}
	return n
}

// tally is the diff in one line.
func tally(d changes.Gated) string {
	var parts []string
	for _, s := range sections(d) {
		part := fmt.Sprintf("%d %s", len(s.changes), s.name)
		if n := s.editedFixes(); n > 0 {
			part += fmt.Sprintf(" (%d with a changed test file)", n)
		}
		parts = append(parts, part)
	}
	parts = append(parts, fmt.Sprintf("%d unchanged", d.Unchanged))
	byExit := slices.DeleteFunc(slices.Clone(d.Pairs), func(p compare.Pair) bool { return p.After == nil || !p.After.ExitCodeOnly })
	if len(byExit) > 0 {
		return fmt.Sprintf("%s (%s by %s)", strings.Join(parts, ", "), words.PlainPlural(len(byExit), "run"), words.ExitCodeOnly)
	}
	return strings.Join(parts, ", ")
}

// A changeFact is one thing about a test, before and after. Either may be "".
type changeFact struct{ name, before, after string }

func (f changeFact) changed() bool { return f.before != "" && f.after != "" && f.before != f.after }

// changeFacts returns the values that explain a change.
func changeFacts(c compare.Change) []changeFact {
	if c.Kind == "" {
		return []changeFact{{"time", durationText(c.Before.DurationMs), durationText(c.After.DurationMs)}}
	}
	if !slices.Contains([]compare.Kind{compare.Regressed, compare.ExpectationChanged, compare.StillFailing, compare.Fixed}, c.Kind) {
		return nil
	}
	before := cmp.Or(c.Before, new(evidence.Assertion))
	text := func(s *string) string {
		if s == nil {
			return ""
		}
		return string(evidence.StringValue(*s))
	}
	facts := []changeFact{
		{"args", string(before.Args), string(c.After.Args)},
		{"stdin", text(before.Stdin), text(c.After.Stdin)},
		{"throws", text(before.Throws), text(c.After.Throws)},
		{"expected", valueText(before, before.Expected), valueText(c.After, c.After.Expected)},
		{"tolerance", string(before.Tolerance), string(c.After.Tolerance)},
		{"actual", valueText(before, before.Actual), valueText(c.After, c.After.Actual)},
		{"error", "", strings.TrimSpace(c.After.Error)},
	}
	if c.After.Status == evidence.StatusPassed {
		facts = append(facts, changeFact{name: "error was", after: headline.Of(before.Error)})
	}
	return slices.DeleteFunc(facts, func(f changeFact) bool { return f.after == "" || f.name == "args" && f.after == "[]" && !f.changed() })
}

// statusText says how a test stood before and after.
func statusText(c compare.Change) string {
	status := func(a *evidence.Assertion) string {
		if a == nil {
			return "absent"
		}
		return string(a.Status)
	}
	if c.Kind == "" || c.Before == nil && c.After == nil {
		return ""
	}
	return status(c.Before) + " → " + status(c.After)
}

// sideText names a run that was compared.
func sideText(s *evidence.Summary) string {
	switch {
	case s == nil:
		return "no run"
	case s.ID == "":
		return "a report"
	default:
		return evidence.Short(s.ID) + " (" + commitText(*s) + ")" + exitCodeOnlyText(s.ExitCodeOnly)
	}
}

// pairText names the series of a pair, and both where they differ.
func pairText(p compare.Pair) string {
	var names []string
	for _, s := range []*evidence.Summary{p.Before, p.After} {
		if s != nil && s.HasContent() {
			names = append(names, seriesText(*s))
		}
	}
	return cmp.Or(strings.Join(slices.Compact(names), " → "), "(only receipts)")
}

func (a *app) printDiff(d changes.Gated, all bool) {
	var rows [][]string
	for _, p := range d.Pairs {
		rows = append(rows, []string{a.out.paint(bold, pairText(p)), sideText(p.Before), "→", sideText(p.After)})
	}
	a.printTable("", rows)
	for _, s := range sections(d) {
		look := bold
		if s.gated {
			look = red
		}
		a.printf("\n%s", a.out.paint(look, fmt.Sprintf("%s (%d)", s.name, len(s.changes))))
		for i, c := range s.changes {
			if i == mostAssertions && !all {
				a.printf("  %s", a.out.paint(dim, fmt.Sprintf("… and %d more: --all shows them", len(s.changes)-i)))
				break
			}
			a.printChange(c, len(d.Pairs) > 1, all)
		}
	}
	verdict := evidence.VerdictPassed
	if !d.OK {
		verdict = evidence.VerdictFailed
	}
	a.printf("\n%s the gate: %s", a.out.verdict(string(verdict)), tally(d))
}

func (a *app) printChange(c compare.Change, withSeries, all bool) {
	notes := []string{statusText(c), c.Detail}
	if withSeries && (c.Before != nil || c.After != nil) {
		notes = append([]string{c.String()}, notes...)
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	a.printf("  %s", strings.TrimSpace(oneLine(c.Title())+"  "+a.out.paint(dim, oneLine(strings.Join(notes, " · ")))))
	if len(c.ChangedTestFiles) > 0 {
		a.printField("changed", words.List(c.ChangedTestFiles, mostTestFiles), "", all)
	}
	for _, f := range changeFacts(c) {
		switch {
		case c.Kind == compare.StillFailing && !f.changed() && !all:
			// What failed just so before would bury what has changed.
		case !f.changed():
			a.printField(f.name, f.after, "", all)
		case len(f.before)+len(f.after) < 70 && !strings.Contains(f.before+f.after, "\n"):
			a.printField(f.name, f.before+" → "+f.after, "", all)
		default:
			a.printField(f.name, f.after, "", all)
			a.printField("  was", f.before, "", all)
		}
	}
}
