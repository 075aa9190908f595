package main

import (
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/words"
)

// runList is the JSON of every command that records or lists runs.
type runList[T any] struct {
	Runs []T `json:"runs"`
}

// verdict returns a verdict or a status with its mark, so that colour is never the only sign.
func (s stream) verdict(word string) string {
	switch evidence.Verdict(word) {
	case evidence.VerdictPassed:
		return s.paint(green, "✓ "+word)
	case evidence.VerdictFailed:
		return s.paint(red, "✕ "+word)
	case evidence.VerdictError:
		return s.paint(red, "! "+word)
	default:
		return s.paint(yellow, "○ "+oneLine(word))
	}
}

func countsText(c evidence.Counts) string {
	var parts []string
	for _, part := range []struct {
		n    int
		word string
	}{{c.Failed, "failed"}, {c.Passed, "passed"}, {c.Skipped, "skipped"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.word))
		}
	}
	if parts == nil {
		return "no assertions"
	}
	return strings.Join(parts, ", ")
}

// resultText is a run's counts, and what they are worth where it has no report. A proof has its result.
func resultText(s evidence.Summary) string {
	switch {
	case s.Result != "":
		return "proof: " + oneLine(string(s.Result))
	case s.Proof:
		return "proof"
	}
	return countsText(s.Counts) + exitCodeOnlyText(s.ExitCodeOnly)
}

func exitCodeOnlyText(holds bool) string {
	if holds {
		return " (" + words.ExitCodeOnly + ")"
	}
	return ""
}

func shortCommit(id string) string { return id[:min(len(id), 7)] }

func commitText(s evidence.Summary) string {
	switch {
	case s.Commit == "":
		return "no commit"
	case s.Dirty:
		return shortCommit(s.Commit) + " dirty"
	default:
		return shortCommit(s.Commit)
	}
}

func seriesText(s evidence.Summary) string {
	switch {
	case s.Pruned:
		return "(pruned)"
	case s.Withheld:
		return "(withheld)"
	default:
		return oneLine(s.Series().String())
	}
}

// summaryRow is a run as the cells of a table.
func (s stream) summaryRow(run evidence.Summary) []string {
	notes := []string{string(run.Origin)}
	if run.Sandbox == "none" {
		notes = append(notes, "no sandbox")
	}
	if run.ForProof {
		notes = append(notes, "a proof's overlay")
	}
	if run.Private {
		notes = append(notes, "private")
	}
	return []string{
		s.paint(dim, evidence.Short(run.ID)), s.verdict(string(run.Verdict)), s.paint(bold, seriesText(run)),
		resultText(run), oneLine(commitText(run)), s.paint(dim, oneLine(strings.Join(notes, ", "))),
	}
}

// printRecorded prints the runs that a command has put in the ledger.
func (a *app) printRecorded(runs []keys.Recorded) error {
	if a.json {
		return a.printJSON(runList[keys.Recorded]{runs})
	}
	rows := make([][]string, len(runs))
	for i, run := range runs {
		if rows[i] = a.out.summaryRow(run.Summary); !run.Added {
			rows[i] = append(rows[i], "already recorded")
		}
	}
	a.printTable("", rows)
	return nil
}
