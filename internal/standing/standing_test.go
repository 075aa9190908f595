package standing_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/standing"
)

// line is the main branch of every case. Commits named f… are on other branches.
var line = &evidence.MainLine{Branch: "main", Commits: []string{"c0", "c1", "c2", "c3"}}

// runs reads a log such as "fail c2, pass c2 dirty". A run has ten tests unless it says otherwise.
func runs(t *testing.T, log string) []standing.Run {
	var all []standing.Run
	for i, text := range strings.Split(log, ",") {
		r, series := standing.Run{Index: int64(i)}, evidence.Series{Suite: "unit"}
		r.ID, r.Command = fmt.Sprint(i), "whole"
		for word := range strings.FieldsSeq(text) {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "pass":
				r.Verdict, r.Counts = evidence.VerdictPassed, evidence.Counts{Passed: 10}
			case "fail":
				r.Verdict, r.Counts = evidence.VerdictFailed, evidence.Counts{Passed: 9, Failed: 1}
			case "broke":
				r.Verdict = evidence.VerdictError
			case "crashed":
				r.Verdict, r.Counts = evidence.VerdictError, evidence.Counts{Passed: 3}
			case "skipped":
				r.Verdict, r.Counts = evidence.VerdictUnverified, evidence.Counts{Skipped: 10}
			case "fewer":
				r.Counts.Passed = 1
			case "c0", "c1", "c2", "c3", "f1":
				r.Commit = key
			case "dirty":
				r.Dirty = true
			case "overlay":
				r.Overlay = true
			case "job":
				r.Job = true
			case "source":
				r.Source.Code = value
			case "command":
				r.Command = value
			case "declared":
				r.Declared = evidence.Declaration(value)
			case "expects":
				r.Expects, r.Met = evidence.Verdict(value), evidence.Verdict(value) == r.Verdict
			case "unmet":
				r.Met = false
			case "suite":
				series.Suite = value
			case "label":
				series.Label = value
			default:
				t.Fatalf("unknown word %q", word)
			}
		}
		r.Series, r.Groups = series.Hash(), series.Groups()
		all = append(all, r)
	}
	return all
}

func TestStandingOnTheMainLine(t *testing.T) {
	for log, want := range map[string]standing.Status{
		"pass c3":                          standing.Passed,
		"fail c1, pass c2":                 standing.Passed,
		"fail c3, pass c1":                 standing.Failed,
		"pass c3, fail c1":                 standing.Passed,
		"fail c3, pass f1":                 standing.Failed,
		"pass c3, fail f1":                 standing.Passed,
		"pass f1":                          standing.None,
		"pass":                             standing.None,
		"fail c3, pass c3":                 standing.Mixed,
		"pass c3, fail c3, pass c3":        standing.Mixed,
		"fail c3, pass c3 dirty":           standing.Failed,
		"pass c3, fail c3 dirty":           standing.Passed,
		"fail c2, pass c3 overlay":         standing.Failed,
		"pass c2, fail c3 overlay":         standing.Passed,
		"pass c3, skipped c3 job":          standing.Passed,
		"broke c3":                         standing.Failed,
		"skipped c3":                       standing.Failed,
		"pass c2, broke c3":                standing.Failed,
		"broke c3, pass c3":                standing.Passed,
		"pass c3, broke c3":                standing.Mixed,
		"crashed c3, pass c3":              standing.Mixed,
		"fail c3 expects=failed":           standing.Passed,
		"fail c3 expects=failed unmet":     standing.Failed,
		"pass c3 expects=failed":           standing.Failed,
		"pass c3, fail c1 suite=nightly":   standing.Failed,
		"fail c3 label=a, pass c3 label=b": standing.Failed,

		"fail c2 source=a, pass c3 source=a":       standing.Mixed,
		"fail f1 source=a, pass c3 source=a":       standing.Mixed,
		"fail c2 source=a, pass c3 source=b":       standing.Passed,
		"fail c2 source=a dirty, pass c3 source=a": standing.Passed,

		"pass c3 declared=no":                             standing.None,
		"fail c2 declared=yes, pass c3 declared=no":       standing.Failed,
		"pass c3 declared=yes, fail c3 declared=no":       standing.Mixed,
		"fail c2, pass c3 fewer command=new declared=yes": standing.Passed,

		"pass c2, broke c3, pass c3 fewer command=one":                  standing.Mixed,
		"pass c2, broke c3 command=typo, pass c3":                       standing.Passed,
		"fail c2, pass c3 fewer command=one":                            standing.Failed,
		"fail c1, fail c2 fewer command=one, pass c3 fewer command=one": standing.Failed,
		"fail c2, pass c3 fewer command=one, pass c3":                   standing.Passed,
		"fail c2, pass c3 fewer":                                        standing.Passed,
		"fail c2, pass c3 command=other":                                standing.Passed,
		"fail c1, pass c2, pass c3 fewer command=one":                   standing.Passed,

		"pass c1, broke c2, pass c3 fewer command=one":                            standing.Failed,
		"pass c1, crashed c2 fewer, pass c3 fewer command=one":                    standing.Failed,
		"pass c0, pass c1 fewer command=one, broke c2, pass c3 fewer command=one": standing.Failed,
		"pass c1, crashed c2 fewer command=one, pass c3 fewer command=two":        standing.Failed,
		"pass c1, crashed c2 fewer command=one, pass c3 fewer command=one":        standing.Passed,
		"pass c1, broke c2, pass c3 command=other":                                standing.Passed,
	} {
		if got := standing.Of(runs(t, log), line, nil).Status; got != want {
			t.Errorf("%s: got %s, want %s", log, got, want)
		}
	}
}

func TestWithNoMainLineTheOrderIsTheLogs(t *testing.T) {
	for log, want := range map[string]standing.Status{
		"fail, pass":                                  standing.Passed,
		"pass, fail":                                  standing.Failed,
		"fail source=a, pass source=a":                standing.Mixed,
		"fail source=a, pass source=b":                standing.Passed,
		"fail source=a, pass source=b, fail source=a": standing.Failed,
		"fail c1, pass c2, pass c1":                   standing.Mixed,
	} {
		if got := standing.Of(runs(t, log), nil, nil).Status; got != want {
			t.Errorf("%s: got %s, want %s", log, got, want)
		}
	}
	if got := standing.Of(runs(t, "pass c3"), &evidence.MainLine{Branch: "main"}, nil).Status; got != standing.None {
		t.Errorf("with an empty line: got %s", got)
	}
}

func TestARetiredNameCoversItsLegsAndNoOtherSuite(t *testing.T) {
	log := runs(t, "fail c1 suite=old label=linux, pass c3")
	for name, want := range map[string]standing.Status{"old": standing.Passed, "old:linux": standing.Passed, "old:mac": standing.Failed, "unit": standing.Failed} {
		if got := standing.Of(log, line, []string{name}).Status; got != want {
			t.Errorf("with %s retired: got %s, want %s", name, got, want)
		}
	}
}

func TestASeriesNamesTheRunsBehindIt(t *testing.T) {
	site := standing.Of(runs(t, "pass c1, fail c2, fail c2 fewer, pass c2, pass c3 fewer command=one, fail f1"), line, nil)
	s := site.Find(evidence.Series{Suite: "unit"}.Hash())
	if s.Commit != "c2" || s.Behind != 1 || s.Failure.ID != "1" || s.Pass.ID != "3" || s.Partial.ID != "4" || len(s.Steps) != 2 || s.Run() != s.Failure {
		t.Errorf("got %+v", s)
	}
	if s.At("f1").Status != standing.Failed || s.At("c9").Status != standing.None || site.Find("other").Status != standing.None {
		t.Errorf("got %+v at f1, and %+v at c9", s.At("f1"), s.At("c9"))
	}
}
