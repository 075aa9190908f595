package runner

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
)

func TestExpect(t *testing.T) {
	type A = evidence.Assertion
	failed := func(a A) *A { a.Name, a.Status = "a", evidence.StatusFailed; return &a }
	passed := &A{Name: "a", Status: evidence.StatusPassed}
	wrong := failed(A{Reason: evidence.ReasonMismatch, Actual: "999"})
	threw := failed(A{Reason: evidence.ReasonThrew, Thrown: new("TypeError: x"), Error: "TypeError: x\n at RangeError.js"})
	notLoaded := failed(A{Reason: evidence.ReasonThrew, NotLoaded: true, Thrown: new("SyntaxError: x")})
	timeout, killed := failed(A{Reason: evidence.ReasonTimeout}), failed(A{Reason: evidence.ReasonKilled})
	for _, test := range []struct {
		variant string
		got     *A
		unmet   string
	}{
		{"expect: pass", passed, ""},
		{"expect: pass", wrong, "1 of 2 assertions failed"},
		{"expect: fail", passed, "every assertion passed"},
		{"expect: fail", wrong, ""},
		{"expect: fail", notLoaded, "could not be loaded"},
		{"expect: fail", timeout, "timed out"},
		{"expect: fail", killed, "was killed"},
		{"expect: fail, because: {assertion: a}", timeout, "timed out"},
		{"expect: fail, because: {assertion: b}", wrong, `"b" passed`},
		{"expect: fail, because: {reason: timeout}", timeout, ""},
		{"expect: fail, because: {reason: killed}", killed, ""},
		{"expect: fail, because: {reason: timeout}", wrong, "for the reason mismatch"},
		{"expect: fail, because: {reason: threw}", notLoaded, "could not be loaded"},
		{"expect: fail, because: {error: SyntaxError}", notLoaded, ""},
		{"expect: fail, because: {assertion: a, error: TypeError}", threw, ""},
		{"expect: fail, because: {error: RangeError}", threw, "not with that error"},
		{"expect: fail, because: {actual: 999.0}", wrong, ""},
		{"expect: fail, because: {actual: null}", threw, "not with that actual value"},
	} {
		f := mustParse(t, "variants: [{name: v, file: f.js, "+test.variant+"}]\nassertions: [{name: a, expected: 1}, {name: b, expected: 1}]")
		e := f.Variants[0].meet([]*A{test.got, {Name: "b", Status: evidence.StatusPassed}})
		if e.Met != (test.unmet == "") || !strings.Contains(e.Unmet, test.unmet) {
			t.Errorf("%s, given %s: got %+v", test.variant, describe(test.got), e)
		}
	}
}
