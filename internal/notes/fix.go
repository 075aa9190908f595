package notes

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/fixed"
	"github.com/asrun-dev/asrun/internal/words"
)

// checkFixed checks a `fixed` claim about two runs, or about the assertion of
// that name in them. [fixed.Judge] decides; this puts its ruling into words.
func checkFixed(before, after *claimedRun, renamed renaming, name string) (string, error) {
	retest := fixed.Retest{BeforeTest: before.test(), AfterTest: after.test(), OneAssertion: name != ""}
	if renamed.coversAll(before, after) {
		retest.BeforeTest = retest.AfterTest
	}
	if !retest.SameTest() {
		return "", deny("%s and %s are not the same test: their fingerprints are %s and %s",
			before, after, evidence.Short(before.Fingerprint), evidence.Short(after.Fingerprint))
	}
	if retest.OneAssertion {
		return checkFixedAssertion(retest, before, after, renamed, name)
	}
	retest.Before, retest.After = fixed.ResultOf(before.Verdict), fixed.ResultOf(after.Verdict)
	retest.FailureSkipped = renamed.anyFailed(before, after.skipped)
	switch fixed.Judge(retest) {
	case fixed.Yes:
		if before.Fingerprint != after.Fingerprint {
			return fmt.Sprintf("%s failed and %s passed, with the same tests under names that differ from run to run", before, after), nil
		}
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

func checkFixedAssertion(retest fixed.Retest, before, after *claimedRun, renamed renaming, name string) (string, error) {
	was, errBefore := before.assertion(name)
	is, errAfter := after.assertion(name)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return "", err
	}
	if was.Title() != is.Title() && renamed[is.Key()] != was.Key() {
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

// weighFix applies what version 2 of the rules adds to a `fixed` claim that
// holds by version 1. It returns the doubts, or a denial.
func (c *Checker) weighFix(n Published, before, after *claimedRun, name string) ([]string, error) {
	order, err := c.order(n, before, after)
	if err != nil {
		return nil, err
	}
	retest := fixed.Retest{
		BeforeTest: before.test(), AfterTest: after.test(), OneAssertion: true, Before: fixed.Failed, After: fixed.Passed,
		PassIsOlder: order.passIsOlder, SameCode: before.SameCode(after.Run),
	}
	if fixed.Judge(retest) == fixed.PassIsOlder {
		return nil, deny("%s passed on commit %s, an ancestor of %s, on which %s failed",
			after, evidence.Short(after.Commit.ID), evidence.Short(before.Commit.ID), before)
	}
	pair := runPair{before, after}
	conditions := pair.conditions()
	conditions.InOrder = order.doubt == ""
	inCode, err := c.testsInCode(before, after, name)
	if err != nil {
		return nil, err
	}
	conditions.TestInCode = len(inCode) > 0
	var doubts []string
	for _, doubt := range fixed.Doubts(retest, conditions) {
		text := pair.describe(doubt)
		switch doubt {
		case fixed.OrderUnknown:
			text = order.doubt
		case fixed.TestInCode:
			text = "the test is in " + words.List(inCode, mostNamed) + ", which counts as code, so nothing shows that it stayed the same"
		case fixed.TestFilesChanged:
			if text, err = c.describeTestFiles(before, after); err != nil {
				return nil, err
			}
		}
		doubts = append(doubts, text)
	}
	return doubts, nil
}

// testsInCode returns the files that hold a test which is said to be fixed, and that
// are no test files, as with a doctest. Only the last part of a name is compared,
// since each tool names files from a folder of its own choice.
func (c *Checker) testsInCode(before, after *claimedRun, name string) ([]string, error) {
	mended := before.failed
	if name != "" {
		only, err := before.assertion(name)
		if err != nil {
			return nil, err
		}
		mended = map[evidence.Key]bool{only.Key(): true}
	}
	tests, err := evidence.ReadTestFiles(c.archive, after.Run)
	isTest := map[string]bool{}
	for _, f := range tests {
		isTest[path.Base(f.Path)] = true
	}
	var files []string
	renamed := renamingOf(before, after)
	for key, file := range after.files {
		if mended[renamed.earlier(key)] && !isTest[path.Base(file)] {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

// A runPair is the failure and the pass of a `fixed` claim.
type runPair [2]*claimedRun

// where returns the runs of which something is true.
func (p runPair) where(holds func(*claimedRun) bool) []*claimedRun {
	return slices.DeleteFunc(p[:], func(r *claimedRun) bool { return !holds(r) })
}

func (r *claimedRun) imported() bool { return r.Origin == evidence.OriginImported }

func (r *claimedRun) lacksSource() bool { return r.Source == nil && !r.imported() }

func (r *claimedRun) installed() []string {
	if r.Source == nil {
		return nil
	}
	return r.Source.Installed
}

func (p runPair) installed() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p[0].installed(), p[1].installed()))))
}

func (p runPair) conditions() fixed.Conditions {
	before, after := p[0], p[1]
	was, is := before.Circumstances().Source, after.Circumstances().Source
	return fixed.Conditions{
		Judged:   before.Origin == evidence.OriginJudged && after.Origin == evidence.OriginJudged,
		Imported: before.imported() || after.imported(), NoSource: before.lacksSource() || after.lacksSource(),
		NoTestFiles: was.Tests == "" && is.Tests == "", SameTestFiles: was.SameTests(is),
		SameLabel: before.Label == after.Label, SameCommand: slices.Equal(before.Command, after.Command),
		Installed: len(p.installed()) > 0,
	}
}

// describe puts into words a doubt that the two headers explain.
func (p runPair) describe(doubt fixed.Doubt) string {
	subject := func(holds func(*claimedRun) bool) string {
		if runs := p.where(holds); len(runs) == 1 {
			return runs[0].String() + " was"
		}
		return "both runs were"
	}
	switch doubt {
	case fixed.WasImported:
		return subject((*claimedRun).imported) + " imported, so nothing shows that the test stayed the same"
	case fixed.SourceUnknown:
		return subject((*claimedRun).lacksSource) + " recorded with no source, as in format version 1, so nothing shows that the test stayed the same"
	case fixed.TestFilesUnknown:
		return "neither run has a file that counts as a test file, so nothing shows that the test stayed the same"
	case fixed.LabelsDiffer:
		return fmt.Sprintf("the labels differ: %s failed and %s passed", p[0].Series, p[1].Series)
	case fixed.CommandsDiffer:
		return fmt.Sprintf("another command ran: %.200q, and then %.200q", strings.Join(p[0].Command, " "), strings.Join(p[1].Command, " "))
	case fixed.InstalledCopy:
		return "the tests could import an installed copy of " + words.List(p.installed(), mostNamed) + ", and not the code that was recorded"
	default:
		return "the same code gave both results"
	}
}

func (c *Checker) describeTestFiles(before, after *claimedRun) (string, error) {
	was, errBefore := evidence.ReadTestFiles(c.archive, before.Run)
	is, errAfter := evidence.ReadTestFiles(c.archive, after.Run)
	changed := evidence.ChangedFiles(was, is)
	text := "a test file changed: "
	if len(changed) > 1 {
		text = "test files changed: "
	}
	return text + words.List(changed, mostNamed), errors.Join(errBefore, errAfter)
}
