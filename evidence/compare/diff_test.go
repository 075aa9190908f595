package compare_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
)

type test = evidence.Assertion

func pass(name string) test { return test{Name: name, Status: evidence.StatusPassed} }
func skip(name string) test { return test{Name: name, Status: evidence.StatusSkipped} }

func fail(name, message string) test {
	return test{Name: name, Status: evidence.StatusFailed, Reason: evidence.ReasonReported, Error: message}
}

// judged is an assertion of a fixture, with the status that its values give it.
func judged(name string, args, expected, actual evidence.Value) test {
	a := test{Name: name, Args: args, Expected: expected, Actual: actual, ValuesFrom: evidence.FromHarness}
	a.Status, a.Reason, _ = evidence.Judge(&a)
	return a
}

func with(a test, edit func(*test)) test {
	edit(&a)
	return a
}

// side makes a run, which is a fixture's if its first assertion is judged.
func side(label string, tests ...test) compare.Side {
	r := &evidence.Run{Series: evidence.Series{Suite: "unit", Label: label}, Scheme: evidence.SchemeTestList}
	var all []*test
	for _, a := range tests {
		all = append(all, &a)
		r.Counts.Total++
		*map[evidence.Status]*int{"passed": &r.Counts.Passed, "failed": &r.Counts.Failed, "skipped": &r.Counts.Skipped}[a.Status]++
	}
	contract := &evidence.Contract{Mode: "function"}
	if len(tests) > 0 && tests[0].ValuesFrom == evidence.FromHarness {
		r.Scheme, r.Contract = evidence.SchemeFixture, contract
	}
	r.Fingerprint, r.Verdict = contract.Fingerprint(all), evidence.Decide(r)
	return compare.Side{Summary: r.Summary(0), Run: r, Assertions: func(yield func(*test, error) bool) {
		for _, a := range all {
			yield(a, nil)
		}
	}}
}

func receipt(s compare.Side) compare.Side { return compare.Side{Summary: s.Run.Receipt().Summary(0)} }

func kinds(d *compare.Diff, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, c := range d.Changes {
		lines = append(lines, fmt.Sprint(c.Kind, " ", c.Name))
	}
	return strings.Join(lines, ", ")
}

func TestKinds(t *testing.T) {
	reported := func(a test, expected evidence.Value) test {
		a.Expected, a.ValuesFrom = expected, evidence.FromReport
		return a
	}
	ok := pass("ok")
	for _, c := range []struct {
		name          string
		before, after []test
		want          string
	}{
		{"every status", []test{pass("a"), fail("b", ""), fail("c", ""), pass("d"), skip("e"), pass("gone"), skip("s")},
			[]test{skip("s"), pass("new"), pass("e"), skip("d"), fail("c", ""), pass("b"), fail("a", "")},
			"regressed a, still_failing c, removed gone, newly_skipped d, fixed b, unskipped e, added new"},
		{"a new or woken test fails", []test{skip("a")}, []test{fail("a", ""), fail("b", "")}, "regressed a, regressed b"},
		{"a failure is put away", []test{ok, fail("a", ""), fail("b", "")}, []test{ok, skip("a")}, "removed b, newly_skipped a"},
		{"nothing ran", []test{pass("a")}, []test{skip("a")}, "suite_error unit, newly_skipped a"},
		{"another path", []test{with(fail("a", ""), func(a *test) { a.Path = []string{"x"} })}, []test{fail("a", "")}, "regressed a, removed a"},

		{"twins swap", []test{pass("a"), fail("a", "boom\nat 1")}, []test{fail("a", "boom\nat 9"), pass("a")}, "still_failing a"},
		{"the other twin fails", []test{pass("a"), fail("a", "boom")}, []test{fail("a", "bang"), pass("a")}, "regressed a, fixed a"},
		{"both twins fail", []test{pass("a"), fail("a", "boom")}, []test{fail("a", "boom"), fail("a", "boom")}, "regressed a, still_failing a"},
		{"the failing twin goes", []test{fail("a", ""), pass("a")}, []test{pass("a")}, "removed a"},
		{"judged twins swap, and their results", []test{judged("a", "[1]", "1", "0"), judged("a", "[2]", "2", "2")},
			[]test{judged("a", "[2]", "2", "0"), judged("a", "[1]", "1", "1")}, "regressed a, fixed a"},

		{"the code is fixed", []test{judged("a", "[1]", "1", "0")}, []test{judged("a", "[1]", "1", "1"), judged("b", "", "1", "1")}, "fixed a, added b"},
		{"expected is bent", []test{judged("a", "[1]", "1", "0")}, []test{judged("a", "[1]", "0", "0")}, "expectation_changed a"},
		{"args are bent", []test{judged("a", "[1]", "1", "0")}, []test{judged("a", "[2]", "1", "1")}, "expectation_changed a"},
		{"bent with the code", []test{judged("a", "[1]", "1", "1")}, []test{judged("a", "[1]", "0", "0")}, "expectation_changed a"},
		{"bent and failing", []test{judged("a", "[1]", "1", "1")}, []test{judged("a", "[1]", "2", "1")}, "regressed a"},
		{"tolerance is widened", []test{judged("a", "", "1", "2")},
			[]test{with(judged("a", "", "1", "1"), func(a *test) { a.Tolerance = "5" })}, "expectation_changed a"},
		{"keys move", []test{judged("a", "", `{"x":1,"y":2}`, "0")}, []test{judged("a", "", `{"y":2,"x":1}`, `{"x":1,"y":2}`)}, "fixed a"},
		{"the fixture becomes a report", []test{judged("a", "", "1", "0")}, []test{pass("a")}, "expectation_changed a"},
		{"a report's expected is bent", []test{reported(fail("a", ""), "1")}, []test{reported(pass("a"), "2")}, "expectation_changed a"},
		{"a report's expected varies", []test{reported(pass("a"), "1")}, []test{reported(pass("a"), "2")}, ""},
	} {
		if got := kinds(compare.Runs(side("", c.before...), side("", c.after...))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAnEditThatTheAssertionDoesNotShow(t *testing.T) {
	before, after := side("", judged("a", "", "1", "0")), side("", judged("a", "", "1", "1"))
	after.Run.Contract, after.Run.Fingerprint = &evidence.Contract{Mode: "function", Export: "easy"}, "other"
	if got := kinds(compare.Runs(before, after)); got != "expectation_changed a" {
		t.Errorf("another export: got %s", got)
	}
	after = side("", with(judged("a", "", "1", "1"), func(a *test) { a.Altered = map[string]evidence.Alteration{"args": {Redacted: 1}} }))
	if got := kinds(compare.Runs(before, after)); got != "fixed a" {
		t.Errorf("redacted under one fingerprint: got %s", got)
	}
	after.Run.Fingerprint = "other"
	if got := kinds(compare.Runs(before, after)); got != "expectation_changed a" {
		t.Errorf("redacted under another fingerprint: got %s", got)
	}
}

func TestABrokenRunFixesNothing(t *testing.T) {
	after := side("", pass("a"))
	after.Run.Verdict = evidence.VerdictError
	if got := kinds(compare.Runs(side("", fail("a", "")), after)); got != "suite_error unit" {
		t.Errorf("got %s", got)
	}
}

func TestSetsPairBySeries(t *testing.T) {
	before := []compare.Side{side("linux", fail("a", "")), side("windows", pass("a")), side("mac", pass("a"))}
	repro := side("repro", fail("c", ""))
	repro.Run.Expect = &evidence.Expect{Verdict: evidence.VerdictFailed, Met: true}
	after := []compare.Side{side("windows", fail("a", "")), side("linux", pass("a")), side("bsd", fail("b", "")), repro}
	if got, want := kinds(compare.Sets(before, after)), "suite_missing unit:mac, regressed b, regressed a, fixed a, added c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := compare.Sets(before, append(after, side("linux", fail("a", "")))); err == nil {
		t.Error("one run of a series hid another")
	}
}

func TestReceiptsProveOnlyThatAllStillPass(t *testing.T) {
	passing, failing := side("", pass("a")), side("", fail("a", ""))
	if d, err := compare.Runs(receipt(passing), passing); err != nil || d.Unchanged != 1 {
		t.Errorf("got %+v, %v", d, err)
	}
	skipping := side("", pass("a"), skip("b"))
	for i, pair := range [][2]compare.Side{
		{passing, receipt(failing)}, {receipt(failing), passing}, {receipt(skipping), skipping}, {passing, receipt(side("", pass("b")))},
	} {
		if _, err := compare.Runs(pair[0], pair[1]); !errors.Is(err, evidence.ErrWithheld) {
			t.Errorf("pair %d: got %v", i, err)
		}
	}
	if got := kinds(compare.Sets([]compare.Side{receipt(passing)}, nil)); !strings.HasPrefix(got, "suite_missing unnamed series") {
		t.Errorf("got %s", got)
	}
}

func TestDamagedAssertionsVoidTheDiff(t *testing.T) {
	after := side("", pass("a"))
	after.Assertions = func(yield func(*test, error) bool) { yield(nil, evidence.ErrDigest) }
	if _, err := compare.Runs(side("", pass("a")), after); !errors.Is(err, evidence.ErrDigest) {
		t.Errorf("got %v", err)
	}
}

func TestSlowdowns(t *testing.T) {
	run := func(ms ...float64) compare.Side {
		var tests []test
		for i := range ms {
			tests = append(tests, with(pass(fmt.Sprint(i)), func(a *test) { a.DurationMs = &ms[i] }))
		}
		return side("", tests...)
	}
	d, err := compare.Runs(run(1, 1000, 300, 100), run(50, 1900, 600, 5000))
	if err != nil || len(d.Changes) > 0 || len(d.Slowdowns) != 2 || d.Slowdowns[0].Name != "3" || d.Slowdowns[1].Name != "2" {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestOrderNeverMattersAndNoFailureSlips(t *testing.T) {
	tests := rapid.SliceOfN(rapid.SampledFrom([]test{
		pass("a"), fail("a", "x"), fail("a", "y"), skip("a"), pass("b"), fail("b", "x"),
		judged("c", "[1]", "1", "1"), judged("c", "[1]", "1", "0"), judged("c", "[2]", "1", "0"), judged("c", "[2]", "0", "0"),
	}), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		before, after := tests.Draw(t, "before"), tests.Draw(t, "after")
		d, _ := compare.Runs(side("", before...), side("", rapid.Permutation(before).Draw(t, "shuffled")...))
		if len(d.Changes) != d.Count(compare.StillFailing, compare.SuiteError) {
			t.Fatalf("shuffling changed %s", kinds(d, nil))
		}
		a, b := side("", before...), side("", after...)
		d, _ = compare.Runs(a, b)
		if d.Count(compare.Regressed, compare.StillFailing) != b.Run.Counts.Failed || d.Count(compare.StillFailing, compare.Fixed) > a.Run.Counts.Failed {
			t.Fatalf("failures were lost or made up: %s", kinds(d, nil))
		}
		if slices.ContainsFunc(d.Changes, func(c compare.Change) bool {
			return c.Kind == compare.Fixed && (c.After.Status != "passed" || c.Before.Args != c.After.Args || c.Before.Expected != c.After.Expected)
		}) {
			t.Fatalf("a false fix: %s", kinds(d, nil))
		}
	})
}
