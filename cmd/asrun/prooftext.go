package main

import (
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/words"
)

// mostOfAKind is how many tests of one kind a proof's answer names, so that it fits on a screen.
const mostOfAKind = 5

// printProof prints a proof's result, its four runs, and the tests that matter.
func (a *app) printProof(record *evidence.Run, j *proof.Judgement) {
	look, mark := red, "✕"
	switch j.Result {
	case evidence.ProofProved:
		look, mark = green, "✓"
	case evidence.ProofUnproved:
		look, mark = yellow, "○"
	}
	a.printf("%s  %s", a.out.paint(look, mark+" "+string(j.Result)), j.Headline())
	a.printf("%s\n", a.out.paint(dim, oneLine(fmt.Sprintf("%s, proof %s", record.Series, evidence.Short(record.ID)))))
	cell := func(p evidence.Pairing) string {
		run := tellingRun(j, p)
		if run == nil {
			return "none"
		}
		return a.out.verdict(string(run.Verdict)) + "  " + pairingText(j, p)
	}
	oldCode, newCode := sideNames(record)
	a.printTable("  ", [][]string{
		{"", "Old code (" + oldCode + ")", "New code (" + newCode + ")"},
		{"Old tests", cell(evidence.OldOnOld), cell(evidence.OldOnNew)},
		{"New tests", cell(evidence.NewOnOld), cell(evidence.NewOnNew)},
	})
	for _, kind := range proof.Kinds() {
		a.printProofTests(kind, j.Of(kind))
	}
	for _, text := range slices.Concat(j.Faults, j.Limits) {
		a.printf("\n%s", a.out.paint(yellow, oneLine(text)))
	}
}

func (a *app) printProofTests(kind proof.Kind, tests []*proof.Test) {
	if len(tests) == 0 {
		return
	}
	a.printf("\n%s  %s", a.out.paint(bold, fmt.Sprintf("%s (%d)", kind, len(tests))), a.out.paint(dim, kind.Meaning()))
	const longest = 160
	for i, t := range tests[:min(len(tests), mostOfAKind)] {
		a.printf("  %s%s", oneLine(t.Title()), acceptedText(t))
		if kind == proof.PassesEitherWay || i > 0 && (kind == proof.NeedsNewCode || kind == proof.StillFailing || kind == proof.Flaky) {
			continue
		}
		first, second := t.Sides()
		before, after := t.Outcomes()
		a.printTable("    ", [][]string{
			{a.out.paint(dim, first.String()), oneLine(cutTo(before, longest))}, {a.out.paint(dim, second.String()), oneLine(cutTo(after, longest))},
		})
	}
	if n := len(tests) - mostOfAKind; n > 0 {
		a.printf("  %s", a.out.paint(dim, fmt.Sprintf("… and %d more: --json has them", n)))
	}
}

func acceptedText(t *proof.Test) string {
	if t.Accepted == "" {
		return ""
	}
	return fmt.Sprintf(" (%s, and accepted)", t.Accepted)
}

// tellingRun returns a pairing's last run that did not pass, or else its last, or nil.
func tellingRun(j *proof.Judgement, p evidence.Pairing) *proof.Run {
	for _, run := range slices.Backward(j.Runs[p]) {
		if run.Verdict != evidence.VerdictPassed {
			return run
		}
	}
	return j.Runs.Newest(p)
}

// pairingText gives the counts of a pairing that has a run.
func pairingText(j *proof.Judgement, p evidence.Pairing) string {
	run := tellingRun(j, p)
	text := countsText(run.Counts) + exitCodeOnlyText(run.ExitCodeOnly)
	if n := len(j.Runs[p]); n > 1 {
		text += fmt.Sprintf(" (of %d runs)", n)
	}
	return text
}

func sideNames(record *evidence.Run) (oldCode, newCode string) {
	if record.Commit.Dirty {
		return shortCommit(record.Proof.Base.ID), "working tree"
	}
	return shortCommit(record.Proof.Base.ID), shortCommit(record.Commit.ID)
}

// nextStep says what to do about a result.
func nextStep(record *evidence.Run, j *proof.Judgement) string {
	show := func(p evidence.Pairing) string { return "`asrun show " + evidence.Short(tellingRun(j, p).ID) + "`" }
	switch {
	case j.Result == evidence.ProofProved:
		return "To publish it, run this again with --note TITLE, and then `asrun publish`."
	case j.Result == evidence.ProofTestsChanged:
		name := j.Unaccepted()[0].Name
		return fmt.Sprintf("Put the test back and mend the code. If the change is meant, add `--accept %s`, or the commit trailer `Changes-Test: %s`.", words.Shell(name), name)
	case j.Result == evidence.ProofFailed && len(j.Of(proof.Regressed)) == 0 && j.Runs.Newest(evidence.OldOnOld) != nil && tellingRun(j, evidence.OldOnOld).Verdict == evidence.VerdictError:
		return show(evidence.OldOnOld) + " has the output."
	case j.Result == evidence.ProofFailed:
		return show(evidence.NewOnNew) + " has the failures and the output."
	case len(j.Of(proof.NeedsNewCode)) > 0:
		return "Test the bug through names that the old code has too. For a new feature or a refactoring, add `--allow unproved`."
	case record.Source.Code == j.Runs.Newest(evidence.NewOnOld).Source.Code:
		return "Only test files changed. If that is all that you meant, add `--allow unproved`; else name an earlier commit with --base."
	}
	return "Add a test that fails without the change. For a refactoring, add `--allow unproved`."
}
