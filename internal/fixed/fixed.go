// Package fixed holds the one rule for calling something fixed: the same test
// went from failing to passing. A diff, a note's claim and a finding each
// describe what their records show as a [Retest], and [Judge] decides. A claim
// must also say how far that is shown, which [Doubts] decides.
//
// Package evidence imports it, so it imports no other package of this module.
package fixed

// A Test identifies what a run ran.
type Test struct {
	Fingerprint string
	// NamesOnly is set where the fingerprint covers only a list of test names,
	// and not a fixture's inputs and expected values.
	NamesOnly bool
}

// A Result is what a run, or one assertion in it, showed.
type Result int

// The results.
const (
	NoResult Result = iota // skipped, unverified, withheld, or in a broken run
	Failed
	Passed
)

// ResultOf converts the status of an assertion or the verdict of a run.
func ResultOf[S ~string](statusOrVerdict S) Result {
	switch statusOrVerdict {
	case "failed":
		return Failed
	case "passed":
		return Passed
	}
	return NoResult
}

// A Retest is what the records show of a failure and of the pass that may have
// fixed it. A caller sets the facts that it has looked for.
type Retest struct {
	BeforeTest, AfterTest Test
	Before, After         Result

	// OneAssertion says that the results are those of one assertion, found by
	// its title in both runs. Otherwise they are those of the whole runs.
	OneAssertion bool
	// SameContract says that both records hold that assertion's inputs and
	// expected value in full, and that they are equal.
	SameContract bool

	// Edited says that the assertion's inputs or expected value changed.
	Edited bool
	// FailureSkipped says that the passing run skipped an assertion that had failed.
	FailureSkipped bool
	// PassIsOlder says that the pass is on an earlier commit than the failure.
	PassIsOlder bool
	// SameCode says that both runs tested the same code, so the test is flaky.
	SameCode bool
}

// A Ruling is [Yes], or the first reason why a retest is no fix.
type Ruling int

// The reasons, in the order in which [Judge] looks for them, and Yes.
const (
	DifferentTest Ruling = iota
	DidNotFail
	DidNotPass
	Edited
	FailureSkipped
	PassIsOlder
	SameCode
	Yes
)

// SameTest reports whether both results are of one test. Equal fingerprints
// show that. One assertion can also stay the same while those around it change:
// in a list of names its title is enough, and in a fixture its contract must be equal.
func (r Retest) SameTest() bool {
	return r.BeforeTest == r.AfterTest || r.OneAssertion && (r.SameContract || r.BeforeTest.NamesOnly && r.AfterTest.NamesOnly)
}

// Judge decides whether a retest shows a fix.
func Judge(r Retest) Ruling {
	switch {
	case !r.SameTest():
		return DifferentTest
	case r.Before != Failed:
		return DidNotFail
	case r.After != Passed:
		return DidNotPass
	case r.Edited:
		return Edited
	case r.FailureSkipped:
		return FailureSkipped
	case r.PassIsOlder:
		return PassIsOlder
	case r.SameCode:
		return SameCode
	}
	return Yes
}
