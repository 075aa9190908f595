// Package describe has the words in which both the terminal and a pull request
// are told of a run, a diff, a check or a proof. It adds no colour or markup.
package describe

import (
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/words"
)

// Counts returns words such as "1 failed, 2 passed".
func Counts(c evidence.Counts) string {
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

// Result is a run's counts, and what they are worth where it has no report. A proof has its result.
func Result(s evidence.Summary) string {
	switch {
	case s.Result != "":
		return "proof: " + safe.Line(string(s.Result))
	case s.Proof:
		return "proof"
	}
	return Counts(s.Counts) + ExitCodeOnly(s.ExitCodeOnly)
}

// ExitCodeOnly returns the note for a run with no report if holds is set, and else "".
func ExitCodeOnly(holds bool) string {
	if holds {
		return " (" + words.ExitCodeOnly + ")"
	}
	return ""
}

// Commit names a run's commit, and says if its tree was dirty.
func Commit(s evidence.Summary) string {
	switch {
	case s.Commit == "":
		return "no commit"
	case s.Dirty:
		return words.ShortCommit(s.Commit) + " dirty"
	default:
		return words.ShortCommit(s.Commit)
	}
}

// Series names a run's series, or says why that is not known.
func Series(s evidence.Summary) string {
	switch {
	case s.Pruned:
		return "(pruned)"
	case s.Withheld:
		return "(withheld)"
	default:
		return safe.Line(s.Series().String())
	}
}

// NotRecorded stands for a fact that a run lacks.
const NotRecorded = "not recorded"

// Duration gives milliseconds, which may not have been recorded.
func Duration(ms *float64) string {
	if ms == nil {
		return NotRecorded
	}
	return words.PreciseDuration(*ms)
}

// Value shows one of an assertion's values: as the tool printed it, or else as JSON.
func Value(t *evidence.Assertion, v evidence.Value) string {
	if printed, ok := v.Text(); ok && t.ValuesArePrinted() && printed != "" {
		return printed
	}
	return string(v)
}

// Prefixed returns text after prefix, or "" for no text.
func Prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// Cut keeps so many characters of a text, and marks the cut.
func Cut(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return text
}
