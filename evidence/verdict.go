package evidence

import (
	"cmp"
	"fmt"
	"strings"
)

// Verdict is how a run ended.
type Verdict string

// The verdicts.
const (
	VerdictPassed     Verdict = "passed"     // at least one assertion passed, and none failed
	VerdictFailed     Verdict = "failed"     // at least one assertion failed
	VerdictUnverified Verdict = "unverified" // none ran
	VerdictError      Verdict = "error"      // the evidence is broken or contradicts itself
)

// Counts are the numbers of a run's assertions.
type Counts struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Decide is the one verdict function. It reads the run's counts, problems and
// exit code. An exit code can spoil a pass, and can never make one.
func Decide(r *Run) Verdict {
	switch {
	case len(r.Problems) > 0 || r.unexplainedExit() != "":
		return VerdictError
	case r.Counts.Failed > 0:
		return VerdictFailed
	case r.Counts.Passed > 0:
		return VerdictPassed
	default:
		return VerdictUnverified
	}
}

// unexplainedExit describes a non-zero exit beside a report with no failure.
func (r *Run) unexplainedExit() string {
	if r.ExitCode == nil || *r.ExitCode == 0 || r.Counts.Failed > 0 {
		return ""
	}
	return fmt.Sprintf("the harness exited with %d, but its report holds no failure", *r.ExitCode)
}

// Judge returns the status that an assertion's values give it. It ignores
// a.Status, and keeps a.Reason where the values cannot speak: code that timed
// out, was killed or did not finish has failed, whatever it returned first.
//
// ok is false when there is nothing to judge: nothing is expected, or the
// values are not a harness's true ones, or one of them was altered.
func Judge(a *Assertion) (status Status, reason Reason, ok bool) {
	if !a.expectsSomething() || a.altered("expected", "actual", "throws", "thrown") {
		return "", "", false
	}
	switch {
	case a.Reason != "" && a.Reason != ReasonMismatch && a.Reason != ReasonThrew:
		return StatusFailed, a.Reason, true
	case a.NotLoaded:
		return StatusFailed, ReasonThrew, true
	case a.Thrown != nil && a.Throws != nil && strings.Contains(*a.Thrown, *a.Throws):
		return StatusPassed, "", true
	case a.Thrown != nil || a.Reason == ReasonThrew:
		return StatusFailed, ReasonThrew, true
	case !a.Actual.Present():
		return StatusFailed, cmp.Or(a.Reason, ReasonUnfinished), true
	case a.Throws == nil && Within(a.Expected, a.Actual, a.Tolerance):
		return StatusPassed, "", true
	default:
		return StatusFailed, ReasonMismatch, true
	}
}

func (a *Assertion) expectsSomething() bool {
	return a.ValuesFrom == FromHarness && (a.Expected.Present() || a.Throws != nil)
}

func (a *Assertion) altered(fields ...string) bool {
	for _, field := range fields {
		if _, ok := a.Altered[field]; ok {
			return true
		}
	}
	return false
}

// contradiction says why a's status does not follow from its values, if it does not.
func (a *Assertion) contradiction(origin Origin) string {
	if a.Status == StatusSkipped {
		return ""
	}
	if status, _, ok := Judge(a); ok && status != a.Status {
		return fmt.Sprintf("assertion %q is recorded as %s, but by its values it %s", a.Title(), a.Status, status)
	}
	if origin == OriginJudged && a.Status == StatusPassed && !a.expectsSomething() {
		return fmt.Sprintf("assertion %q is recorded as judged and passed, but expects nothing", a.Title())
	}
	return ""
}
