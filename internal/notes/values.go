package notes

import (
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/notes/note"
)

// checkValues judges a claim's `expected` and `actual`, of the assertion itself or of one of its checks.
func checkValues(a *evidence.Assertion, claim *note.Claim) (facts []string, instead string) {
	if claim.Check == nil {
		facts, instead = compareValues(a, claim)
		if instead != "" && !a.Expected.Present() && len(a.Checks) > 0 {
			instead += "; to speak of one of its checks, add `check: 1` or another's number"
		}
		return facts, instead
	}
	n := *claim.Check
	if n > len(a.Checks) {
		return nil, fmt.Sprintf("has no check %d: it has %d on record", n, len(a.Checks))
	}
	c := a.Checks[n-1]
	outcome := "held"
	if !c.Passed {
		outcome = "failed"
	}
	which := fmt.Sprintf("made check %d, which %s and ", n, outcome)
	if facts, instead = compareValues(&evidence.Assertion{Expected: c.Expected, Actual: c.Actual, Abbreviated: c.Abbreviated}, claim); instead != "" {
		return nil, which + instead
	}
	return []string{which + strings.Join(facts, " and ")}, ""
}

func compareValues(a *evidence.Assertion, claim *note.Claim) (facts []string, instead string) {
	for _, v := range []struct {
		field     string
		want, got evidence.Value
	}{{"expected", claim.Expected, a.Expected}, {"actual", claim.Actual, a.Actual}} {
		switch _, altered := a.Altered[v.field]; {
		case !v.want.Present():
		case !v.got.Present():
			return nil, fmt.Sprintf("has no %s value on record", v.field)
		case altered || a.Abbreviated:
			return nil, fmt.Sprintf("has an %s value that was redacted or cut short, and so cannot be compared", v.field)
		case !evidence.Equal(v.want, v.got):
			return nil, fmt.Sprintf("has the %s value %.300s, not %s", v.field, v.got, v.want)
		default:
			facts = append(facts, fmt.Sprintf("has the %s value %s", v.field, v.want))
		}
	}
	return facts, ""
}
