package fixed_test

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/fixed"
)

func TestJudge(t *testing.T) {
	fixture, otherFixture := fixed.Test{Fingerprint: "a"}, fixed.Test{Fingerprint: "b"}
	list, otherList := fixed.Test{Fingerprint: "c", NamesOnly: true}, fixed.Test{Fingerprint: "d", NamesOnly: true}
	for name, c := range map[string]struct {
		change func(*fixed.Retest)
		want   fixed.Ruling
	}{
		"the same fixture":                {func(*fixed.Retest) {}, fixed.Yes},
		"nothing known":                   {func(r *fixed.Retest) { *r = fixed.Retest{} }, fixed.DidNotFail},
		"another fixture":                 {func(r *fixed.Retest) { r.AfterTest = otherFixture }, fixed.DifferentTest},
		"one assertion, another fixture":  {func(r *fixed.Retest) { r.AfterTest, r.OneAssertion = otherFixture, true }, fixed.DifferentTest},
		"one assertion, same contract":    {func(r *fixed.Retest) { r.AfterTest, r.OneAssertion, r.SameContract = otherFixture, true, true }, fixed.Yes},
		"a whole run, same contract":      {func(r *fixed.Retest) { r.AfterTest, r.SameContract = otherFixture, true }, fixed.DifferentTest},
		"another list":                    {func(r *fixed.Retest) { r.BeforeTest, r.AfterTest = list, otherList }, fixed.DifferentTest},
		"one assertion, another list":     {func(r *fixed.Retest) { r.BeforeTest, r.AfterTest, r.OneAssertion = list, otherList, true }, fixed.Yes},
		"one assertion, fixture and list": {func(r *fixed.Retest) { r.AfterTest, r.OneAssertion = list, true }, fixed.DifferentTest},
		"one assertion, list and fixture": {func(r *fixed.Retest) { r.BeforeTest, r.OneAssertion = list, true }, fixed.DifferentTest},
		"passed before":                   {func(r *fixed.Retest) { r.Before = fixed.Passed }, fixed.DidNotFail},
		"no result before":                {func(r *fixed.Retest) { r.Before = fixed.NoResult }, fixed.DidNotFail},
		"still failing":                   {func(r *fixed.Retest) { r.After = fixed.Failed }, fixed.DidNotPass},
		"no result after":                 {func(r *fixed.Retest) { r.After = fixed.NoResult }, fixed.DidNotPass},
		"edited":                          {func(r *fixed.Retest) { r.Edited = true }, fixed.Edited},
		"skipped":                         {func(r *fixed.Retest) { r.FailureSkipped = true }, fixed.FailureSkipped},
		"older, on the same code":         {func(r *fixed.Retest) { r.PassIsOlder, r.SameCode = true, true }, fixed.PassIsOlder},
		"flaky":                           {func(r *fixed.Retest) { r.SameCode = true }, fixed.SameCode},
	} {
		r := fixed.Retest{BeforeTest: fixture, AfterTest: fixture, Before: fixed.Failed, After: fixed.Passed}
		c.change(&r)
		if got := fixed.Judge(r); got != c.want {
			t.Errorf("%s: got ruling %d, want %d", name, got, c.want)
		}
	}
}

func TestResultOfKnowsTheWordsOfEvidence(t *testing.T) {
	for status, want := range map[evidence.Status]fixed.Result{
		evidence.StatusFailed: fixed.Failed, evidence.StatusPassed: fixed.Passed, evidence.StatusSkipped: fixed.NoResult,
	} {
		if got := fixed.ResultOf(status); got != want {
			t.Errorf("the status %s gave %d", status, got)
		}
	}
	for verdict, want := range map[evidence.Verdict]fixed.Result{
		evidence.VerdictFailed: fixed.Failed, evidence.VerdictPassed: fixed.Passed, evidence.VerdictError: fixed.NoResult, evidence.VerdictUnverified: fixed.NoResult,
	} {
		if got := fixed.ResultOf(verdict); got != want {
			t.Errorf("the verdict %s gave %d", verdict, got)
		}
	}
}
