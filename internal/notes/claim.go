package notes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/fixed"
	"github.com/asrun-dev/asrun/internal/notes/note"
)

// A Checker reads each run at most once, however many claims name it.
type Checker struct {
	src evidence.Source
	// wanted holds every name that a claim gives an assertion.
	wanted map[string]bool
	runs   map[string]*claimedRun
}

// A claimedRun is what claims can ask of a run.
type claimedRun struct {
	*evidence.Run
	loaded bool
	// byTitle and byName hold up to two matches, which is enough to tell that a name is ambiguous.
	byTitle, byName map[string][]*evidence.Assertion
	failed          map[evidence.Key]bool
	skipped         []evidence.Key
}

func (r *claimedRun) String() string {
	return fmt.Sprintf("run %s (%s)", evidence.Short(r.ID), r.Series)
}

// A denial says why a claim is false.
type denial string

func (d denial) Error() string { return string(d) }

func deny(format string, args ...any) error { return denial(fmt.Sprintf(format, args...)) }

// NewChecker returns a Checker for the claims of these notes. It is not safe for concurrent use.
func NewChecker(src evidence.Source, notes []Published) *Checker {
	c := &Checker{src: src, wanted: map[string]bool{}, runs: map[string]*claimedRun{}}
	for _, n := range notes {
		for _, claim := range n.Claims {
			c.wanted[claim.Assertion] = true
		}
	}
	return c
}

// Check returns what was checked, in words, or "" for an untested claim. A
// false claim is a [RefutedError].
func (c *Checker) Check(n Published, claim *note.Claim) (checked string, err error) {
	var runs []*claimedRun
	for _, name := range claim.Selectors() {
		if len(n.Runs[name.Text]) != 1 {
			return "", n.Errorf(name.Line, "%s does not stand for one run", name.Text)
		}
		run, err := c.run(n.Runs[name.Text][0], claim.Assertion != "" || claim.Fixed != nil)
		if err != nil {
			return "", err
		}
		runs = append(runs, run)
	}
	switch {
	case claim.Untested:
	case claim.Fixed != nil:
		checked, err = checkFixed(runs[0], runs[1], claim.Assertion)
	default:
		checked, err = checkRun(runs[0], claim)
	}
	if instead, ok := errors.AsType[denial](err); ok {
		return "", &RefutedError{n.File(), claim.Line, fmt.Sprintf("the claim %q is false: %s", claim.Say, instead)}
	} else if err != nil {
		return "", n.Errorf(claim.Line, "%v", err)
	}
	return checked, nil
}

func (c *Checker) run(id string, withAssertions bool) (*claimedRun, error) {
	r := c.runs[id]
	if r == nil {
		header, err := evidence.ReadRun(c.src, id)
		if err != nil {
			return nil, err
		}
		r = &claimedRun{Run: header}
		c.runs[id] = r
	}
	if r.loaded || !withAssertions {
		return r, nil
	}
	r.byTitle, r.byName = map[string][]*evidence.Assertion{}, map[string][]*evidence.Assertion{}
	r.failed, r.skipped = map[evidence.Key]bool{}, nil
	for a, err := range evidence.Assertions(c.src, r.Run) {
		if err != nil {
			return nil, err
		}
		if title := a.Title(); c.wanted[title] && len(r.byTitle[title]) < 2 {
			r.byTitle[title] = append(r.byTitle[title], a)
		}
		if c.wanted[a.Name] && len(r.byName[a.Name]) < 2 {
			r.byName[a.Name] = append(r.byName[a.Name], a)
		}
		switch a.Status {
		case evidence.StatusFailed:
			r.failed[a.Key()] = true
		case evidence.StatusSkipped:
			r.skipped = append(r.skipped, a.Key())
		}
	}
	r.loaded = true
	return r, nil
}

func (r *claimedRun) assertion(name string) (*evidence.Assertion, error) {
	matches := r.byName[name]
	if len(matches) == 0 {
		matches = r.byTitle[name]
	}
	switch {
	case r.Verdict == evidence.VerdictError:
		return nil, deny("%s has the verdict error, so its assertions bear nothing out", r)
	case len(matches) == 0:
		return nil, deny("%s has no assertion %q", r, name)
	case len(matches) > 1:
		return nil, fmt.Errorf("%s has several assertions called %q: write the whole title, such as %q", r, name, matches[1].Title())
	}
	return matches[0], nil
}

func checkRun(r *claimedRun, claim *note.Claim) (string, error) {
	if claim.Verdict != "" && r.Verdict != claim.Verdict {
		return "", deny("%s has the verdict %s, not %s (%s)", r, r.Verdict, claim.Verdict, CountsInWords(r.Counts))
	}
	if claim.Assertion == "" {
		return fmt.Sprintf("%s has the verdict %s", r, r.Verdict), nil
	}
	a, err := r.assertion(claim.Assertion)
	if err != nil {
		return "", err
	}
	facts, instead := checkAssertion(a, claim)
	if instead != "" {
		return "", deny("in %s, %q %s", r, a.Title(), instead)
	}
	checked := fmt.Sprintf("in %s, “%s” %s", r, a.Title(), strings.Join(facts, " and "))
	if claim.Verdict != "" {
		checked += ", and the run has the verdict " + string(r.Verdict)
	}
	return checked, nil
}

// checkAssertion returns the facts that hold, or what holds instead.
func checkAssertion(a *evidence.Assertion, claim *note.Claim) (facts []string, instead string) {
	if claim.Status != "" {
		if a.Status != claim.Status {
			return nil, fmt.Sprintf("has the status %s, not %s", a.Status, claim.Status)
		}
		facts = append(facts, "has the status "+string(a.Status))
		if a.PassedOnRetry() {
			facts[0] += " (after an attempt that failed)"
		}
	}
	if claim.Reason != "" {
		if a.Reason != claim.Reason {
			return nil, fmt.Sprintf("has the reason %q, not %q", a.Reason, claim.Reason)
		}
		facts = append(facts, "failed for the reason "+string(a.Reason))
	}
	if claim.Error != "" {
		// What was thrown comes without a stack, whose file names could match by chance.
		message := a.Error
		if a.Thrown != nil {
			message = *a.Thrown
		}
		if !strings.Contains(message, claim.Error) {
			return nil, fmt.Sprintf("has no error containing %q; its error is %.300q", claim.Error, message)
		}
		facts = append(facts, fmt.Sprintf("has an error containing “%s”", claim.Error))
	}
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

// checkFixed checks a `fixed` claim about two runs, or about the assertion of
// that name in them. [fixed.Judge] decides; this puts its ruling into words.
func checkFixed(before, after *claimedRun, name string) (string, error) {
	retest := fixed.Retest{BeforeTest: before.test(), AfterTest: after.test(), OneAssertion: name != ""}
	if !retest.SameTest() {
		return "", deny("%s and %s are not the same test: their fingerprints are %s and %s",
			before, after, evidence.Short(before.Fingerprint), evidence.Short(after.Fingerprint))
	}
	if retest.OneAssertion {
		return checkFixedAssertion(retest, before, after, name)
	}
	retest.Before, retest.After = fixed.ResultOf(before.Verdict), fixed.ResultOf(after.Verdict)
	retest.FailureSkipped = slices.ContainsFunc(after.skipped, func(key evidence.Key) bool { return before.failed[key] })
	switch fixed.Judge(retest) {
	case fixed.Yes:
		return fmt.Sprintf("%s failed and %s passed, both with the %s %s",
			before, after, strings.ToLower(FingerprintKind(after.Run)), evidence.Short(after.Fingerprint)), nil
	case fixed.DidNotFail:
		return "", deny("%s has the verdict %s, not failed", before, before.Verdict)
	case fixed.DidNotPass:
		return "", deny("%s has the verdict %s, not passed (%s)", after, after.Verdict, CountsInWords(after.Counts))
	case fixed.FailureSkipped:
		return "", deny("%s skipped an assertion that failed in %s", after, before)
	}
	return "", deny("%s does not fix %s", after, before)
}

func checkFixedAssertion(retest fixed.Retest, before, after *claimedRun, name string) (string, error) {
	was, errBefore := before.assertion(name)
	is, errAfter := after.assertion(name)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return "", err
	}
	if was.Title() != is.Title() {
		return "", deny("%q and %q are not the same assertion", was.Title(), is.Title())
	}
	retest.Before, retest.After = fixed.ResultOf(was.Status), fixed.ResultOf(is.Status)
	retest.Edited = was.Expected.Present() && is.Expected.Present() && !evidence.Equal(was.Expected, is.Expected)
	switch fixed.Judge(retest) {
	case fixed.Yes:
		return fmt.Sprintf("“%s” failed in %s and passed in %s", is.Title(), before, after), nil
	case fixed.DidNotFail:
		return "", deny("in %s, %q has the status %s, not failed", before, name, was.Status)
	case fixed.DidNotPass:
		return "", deny("in %s, %q has the status %s, not passed", after, name, is.Status)
	case fixed.Edited:
		return "", deny("the expected value of %q was changed between %s and %s", name, before, after)
	}
	return "", deny("%s does not fix %q in %s", after, name, before)
}

func (r *claimedRun) test() fixed.Test {
	return fixed.Test{Fingerprint: r.Fingerprint, NamesOnly: r.Scheme == evidence.SchemeTestList}
}

// CountsInWords writes a run's counts, for claims and for the pages beside them.
func CountsInWords(c evidence.Counts) string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
}

// FingerprintKind names what a run's fingerprint covers.
func FingerprintKind(r *evidence.Run) string {
	if r.Scheme == evidence.SchemeTestList {
		return "Test list fingerprint"
	}
	return "Test fingerprint"
}
