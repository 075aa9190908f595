package bisect

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
)

func TestOnlyAWatchedTestsOwnResultDecides(t *testing.T) {
	failed := &evidence.Assertion{Name: "a", Status: evidence.StatusFailed, Reason: evidence.ReasonReported}
	unfinished := &evidence.Assertion{Name: "a", Status: evidence.StatusFailed, Reason: evidence.ReasonUnfinished}
	unbuilt := &evidence.Assertion{Name: "another package", Status: evidence.StatusFailed, NotLoaded: true}
	for what, c := range map[string]struct {
		atBad *evidence.Assertion
		here  []*evidence.Assertion
		want  Result
	}{
		"another package does not build": {failed, []*evidence.Assertion{unbuilt, {Name: "a", Status: evidence.StatusPassed}}, Good},
		"it fails beside that":           {failed, []*evidence.Assertion{unbuilt, failed}, Bad},
		"its own does not build":         {failed, []*evidence.Assertion{unbuilt}, Skipped},
		"it is not loaded":               {failed, []*evidence.Assertion{{Name: "a", Status: evidence.StatusFailed, NotLoaded: true}}, Skipped},
		"it is skipped":                  {failed, []*evidence.Assertion{{Name: "a", Status: evidence.StatusSkipped}}, Skipped},
		"it was cut short":               {failed, []*evidence.Assertion{unfinished}, Skipped},
		"that is how it broke":           {unfinished, []*evidence.Assertion{unfinished}, Bad},
	} {
		tests := []*evidence.Assertion{c.atBad}
		if got, why := (watch{tests, tests}).judge(trial{tests: c.here}); got != c.want {
			t.Errorf("%s: got %s (%s), want %s", what, got, why, c.want)
		}
	}
}
