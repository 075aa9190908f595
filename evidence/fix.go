package evidence

import (
	"cmp"
	"slices"
)

// A retest is a run of a confirming run's test. Its header is nil if it is withheld.
type retest struct {
	*Summary
	header *Run
}

// findFix applies the rule that [TrackFindings] states to a confirmed finding.
func findFix(src Source, f *TrackedFinding, runs []Summary) error {
	confirming, err := ReadRun(src, f.ConfirmedBy.ID)
	if err != nil {
		return err
	}
	retests, err := readRetests(src, f.ConfirmedBy, runs)
	if err != nil {
		return err
	}
	var pass, undone, spoiler *Summary
	// lapse is the newest run of each series that did not pass.
	seen, lapse := map[string]bool{}, map[string]*Summary{}
	for _, r := range withoutEarlierPasses(retests, confirming.Commit) {
		if !seen[r.SeriesHash] && r.Verdict != VerdictPassed && !r.meantToFail() {
			spoiler = cmp.Or(spoiler, r.Summary)
		}
		seen[r.SeriesHash] = true
		switch later := lapse[r.SeriesHash]; {
		case r.Verdict != VerdictPassed:
			lapse[r.SeriesHash] = cmp.Or(later, r.Summary)
		case r.header == nil || sameCode(r.header, confirming):
		case later == nil:
			pass = cmp.Or(pass, r.Summary)
		default:
			undone = cmp.Or(undone, later)
		}
	}
	if pass != nil && spoiler == nil {
		f.State, f.FixedBy = FindingFixed, pass
	} else if pass != nil || undone != nil {
		f.DoubtedBy = cmp.Or(spoiler, undone)
	}
	return nil
}

func readRetests(src Source, confirming *Summary, runs []Summary) (retests []retest, err error) {
	for i := 0; i < len(runs) && runs[i].Index > confirming.Index; i++ {
		r := retest{Summary: &runs[i]}
		if r.Origin != OriginJudged || r.Fingerprint != confirming.Fingerprint {
			continue
		}
		if r.HasContent() {
			if r.header, err = ReadRun(src, r.ID); err != nil {
				return nil, err
			}
		}
		retests = append(retests, r)
	}
	return retests, nil
}

// withoutEarlierPasses drops what a bisection or a run of an old release may
// record: a pass from before the bug is no fix. A commit is earlier by its
// time, or as an ancestor that the runs' own parents lead to.
func withoutEarlierPasses(retests []retest, confirmed *Commit) []retest {
	if confirmed == nil {
		return retests
	}
	parents := map[string][]string{}
	for _, r := range retests {
		if r.header != nil && r.header.Commit != nil {
			parents[r.Commit] = append(parents[r.Commit], r.header.Commit.Parents...)
		}
	}
	ancestors := map[string]bool{}
	for next := slices.Clone(confirmed.Parents); len(next) > 0; next = next[1:] {
		if id := next[0]; !ancestors[id] {
			ancestors[id], next = true, append(next, parents[id]...)
		}
	}
	return slices.DeleteFunc(retests, func(r retest) bool {
		return r.header != nil && r.header.Commit != nil && r.Verdict == VerdictPassed &&
			(ancestors[r.Commit] || r.header.Commit.Time.Before(confirmed.Time))
	})
}

func (r retest) meantToFail() bool {
	return r.header != nil && r.Verdict == VerdictFailed && r.header.Expect != nil && r.header.Expect.Met
}

// sameCode tells a flaky pass from a fix.
func sameCode(a, b *Run) bool {
	return len(a.Code) > 0 && slices.EqualFunc(a.Code, b.Code, func(a, b File) bool { return a.Blob == b.Blob })
}
