package runner

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// meet says whether a variant's assertions did what the fixture expects of it.
func (v Variant) meet(assertions []*evidence.Assertion) *evidence.Expect {
	e := &evidence.Expect{Verdict: v.Expect}
	var failed []*evidence.Assertion
	for _, a := range assertions {
		if a.Status == evidence.StatusFailed {
			failed = append(failed, a)
		}
	}
	var because Because
	if v.Because != nil {
		because, e.Because = *v.Because, v.Because.String()
	}
	switch {
	case v.Expect == evidence.VerdictFailed:
		e.Unmet = because.unmet(failed)
	case len(failed) > 0:
		e.Unmet = fmt.Sprintf("%d of %d assertions failed", len(failed), len(assertions))
	}
	e.Met = e.Unmet == ""
	return e
}

// unmet says how the failures fall short of b, or "" if one of them bears it out.
// It quotes no value and no output, since it goes into the run's header as it is.
func (b Because) unmet(failed []*evidence.Assertion) string {
	var first string
	for _, a := range failed {
		if b.Assertion != "" && a.Name != b.Assertion {
			continue
		}
		shortfall := b.shortfall(a)
		if shortfall == "" {
			return ""
		}
		first = cmp.Or(first, fmt.Sprintf("%q %s", a.Name, shortfall))
	}
	if len(failed) == 0 {
		return "every assertion passed"
	}
	return cmp.Or(first, fmt.Sprintf("%q passed", b.Assertion))
}

// shortfall says why one failure is not the failure that b describes. Code that
// never got to show its behaviour counts only where b describes that very mishap.
func (b Because) shortfall(a *evidence.Assertion) string {
	// Without the stack, so that a file's name or a line of source cannot match.
	message, _, _ := strings.Cut(a.Error, stackFollows)
	if a.Thrown != nil {
		message = *a.Thrown
	}
	byError := b.Error != "" && strings.Contains(message, b.Error)
	switch {
	case a.NotLoaded && (!byError || b.Loaded):
		return "failed only because the code could not be loaded"
	case a.Reason == evidence.ReasonTimeout && !byError && b.Reason != a.Reason:
		return "failed only because it timed out"
	case a.Reason == evidence.ReasonKilled && !byError && b.Reason != a.Reason:
		return "failed only because it was killed"
	case b.Reason != "" && b.Reason != a.Reason:
		return fmt.Sprintf("failed for the reason %s", a.Reason)
	case b.Error != "" && !byError:
		return "failed, but not with that error"
	case b.Actual.Present() && !evidence.Equal(b.Actual, a.Actual):
		return "failed, but not with that actual value"
	}
	return ""
}

// String puts the expected failure into words.
func (b Because) String() string {
	subject := "an assertion"
	if b.Assertion != "" {
		subject = fmt.Sprintf("%q", b.Assertion)
	}
	var how []string
	if b.Error != "" {
		how = append(how, fmt.Sprintf(" with the error %.200q", b.Error))
	}
	if b.Actual.Present() {
		how = append(how, fmt.Sprintf(" with the actual value %.200s", b.Actual))
	}
	if b.Reason != "" {
		how = append(how, fmt.Sprintf(" for the reason %s", b.Reason))
	}
	return subject + " fails" + strings.Join(how, " and")
}
