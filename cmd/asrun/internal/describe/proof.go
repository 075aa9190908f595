package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/prove"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/words"
)

// Accepted returns the note for a test whose change was accepted, or "".
func Accepted(t *proof.Test) string {
	if t.Accepted == "" {
		return ""
	}
	return fmt.Sprintf(" (%s, and accepted)", t.Accepted)
}

// ShownRun returns a pairing's last run that did not pass, or else its last, or nil.
func ShownRun(j *proof.Judgement, p evidence.Pairing) *proof.Run {
	for _, run := range slices.Backward(j.Runs[p]) {
		if run.Verdict != evidence.VerdictPassed {
			return run
		}
	}
	return j.Runs.Newest(p)
}

// PairingCounts gives the counts of a pairing that has a run.
func PairingCounts(j *proof.Judgement, p evidence.Pairing) string {
	run := ShownRun(j, p)
	text := Counts(run.Counts) + ExitCodeOnly(run.ExitCodeOnly)
	if n := len(j.Runs[p]); n > 1 {
		text += fmt.Sprintf(" (of %d runs)", n)
	}
	return text
}

// ProofSides names the old and the new code of a proof's record.
func ProofSides(record *evidence.Run) (oldCode, newCode string) {
	if record.Commit.Dirty {
		return words.ShortCommit(record.Proof.Base.ID), "working tree"
	}
	return words.ShortCommit(record.Proof.Base.ID), words.ShortCommit(record.Commit.ID)
}

// NextStep says what to do about a result.
func NextStep(record *evidence.Run, j *proof.Judgement) string {
	show := func(p evidence.Pairing) string { return "`asrun show " + evidence.Short(ShownRun(j, p).ID) + "`" }
	switch {
	case j.Result == evidence.ProofProved:
		return "To publish it, run this again with --note TITLE, and then `asrun publish`."
	case j.Result == evidence.ProofTestsChanged:
		return acceptHint(j.Unaccepted())
	case j.Result == evidence.ProofFailed && len(j.Of(proof.Regressed)) == 0 && j.Runs.Newest(evidence.OldOnOld) != nil && ShownRun(j, evidence.OldOnOld).Verdict == evidence.VerdictError:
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

func acceptHint(changed []*proof.Test) string {
	name := changed[0].Name
	how := fmt.Sprintf("add `--accept %s`, or the commit trailer `Changes-Test: %s`.", words.Shell(name), name)
	if len(changed) == 1 {
		return "Put the test back and fix the code. If the change is meant, " + how
	}
	return fmt.Sprintf("Put the tests back and fix the code. If the changes are meant, accept each of the %d, by its name or a pattern with *. For the first, %s", len(changed), how)
}

// WorstFirst orders the results of proofs.
var WorstFirst = []evidence.ProofResult{evidence.ProofFailed, evidence.ProofTestsChanged, evidence.ProofProved, evidence.ProofUnproved}

// Attempts counts the results, and says what to do if none speaks for or against the change.
func Attempts(all prove.Attempts, ok bool) string {
	var parts []string
	for _, result := range WorstFirst {
		if n := all.Count(result); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, result))
		}
	}
	if n := len(slices.DeleteFunc(slices.Clone(all), func(one prove.Attempt) bool { return one.Err == nil })); n > 0 {
		parts = append(parts, fmt.Sprintf("%d could not be made", n))
	}
	text := "Proofs: " + strings.Join(parts, ", ") + "."
	if len(parts) == 0 {
		text = "There is nothing to prove: the change reaches no suite with a report, and no fixture."
	}
	if !ok && all.Passes(true) {
		text += " Add a test that fails without the change, or `--allow unproved` if none is meant."
	}
	return text
}

// WhyNoProof says why an attempt gave no proof, without secrets.
func WhyNoProof(p *project.Project, one prove.Attempt) string {
	why := one.PassedOver
	if one.Err != nil {
		why = one.Err.Error()
	}
	why, _ = p.Redactor.Text(why)
	return why
}
