package sitetest

import (
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

// A Fix is a change from commit 1 to commit 2, in the suite "cart".
type Fix struct {
	// Tests are the results of each pairing.
	Tests [evidence.Pairings][]*evidence.Assertion
	// Edit, unless nil, may change each run before it is signed, and then the proof's record.
	Edit func(*evidence.Draft)
}

// RealFix returns a fix whose new test "total" proves.
func RealFix() Fix {
	double := func() *evidence.Assertion { return Reported("double", evidence.StatusPassed) }
	return Fix{Tests: [evidence.Pairings][]*evidence.Assertion{
		{double()}, {double()}, {double(), Reported("total", evidence.StatusFailed)}, {double(), Reported("total", evidence.StatusPassed)},
	}}
}

// RunOf returns a draft of an ordinary run on the source of a pairing.
func RunOf(p evidence.Pairing, tests ...*evidence.Assertion) *evidence.Draft {
	side, commit := map[bool]string{false: "old", true: "new"}, map[bool]int{false: 1, true: 2}
	header := evidence.Run{Series: evidence.Series{Suite: "cart"}, Origin: evidence.OriginObserved, Commit: CommitAt(commit[p.NewCode()])}
	if p.NewCode() != p.NewTests() {
		header.Overlay = &evidence.Overlay{Code: CommitID(commit[p.NewCode()]), Tests: CommitID(commit[p.NewTests()])}
	}
	return Tested(evidencetest.Draft(header, tests...), side[p.NewCode()], "cart_test.py="+side[p.NewTests()])
}

// Add records the four runs, and a proof that says that they give a result.
func (f Fix) Add(log *evidencetest.Log, result evidence.ProofResult) (record *evidence.Run, runs [evidence.Pairings]*evidence.Run) {
	add := func(d *evidence.Draft) *evidence.Run {
		if f.Edit != nil {
			f.Edit(d)
		}
		return log.Record(d)
	}
	p := &evidence.Proof{Result: result, Base: CommitAt(1)}
	for pairing := range evidence.Pairings {
		d := RunOf(pairing, f.Tests[pairing]...)
		d.Run.ForProof = d.Run.Overlay != nil
		runs[pairing] = add(d)
		*p.Runs.Of(pairing) = []string{runs[pairing].ID}
	}
	d := RunOf(evidence.NewOnNew, p.Assertion())
	d.Run.Origin, d.Run.Proof = evidence.OriginJudged, p
	p.Files = []evidence.ProofFile{
		{Name: "cart.py", Before: new(Keep(d, "cart.py", []byte("round(x)\n"))), After: new(Keep(d, "cart.py", []byte("half_up(x)\n")))},
		{Name: "cart_test.py", Test: true, Before: new(Keep(d, "cart_test.py", nil)), After: new(Keep(d, "cart_test.py", []byte("test_total\n")))},
	}
	return add(d), runs
}
