package pages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/pages/lineage"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/view"
)

// A log is the runs of an archive, arranged for pages.
type log struct {
	// runs has every receipt, and shown the runs with content. Both are oldest first.
	runs, shown []*run
	byID        map[string]*run
	// byFingerprint and byCommit have withheld runs too, oldest first. The first has no proof.
	byFingerprint, byCommit map[string][]*run
	// series are those with a run that is shown, by name.
	series []*series
	// unnamed are the series that have only receipts, in the order in which they first ran.
	unnamed []*series
	commits compare.Graph
	// main is nil where the publisher had no git.
	main  *evidence.MainLine
	lines *lineage.Lines
	// counted are the runs that standing is made from.
	counted  []standing.Run
	standing *standing.Site
}

// A run is a receipt, and what more the archive has of it.
type run struct {
	evidence.Summary
	// header is nil for a withheld or pruned run.
	header *evidence.Run
	// circumstances are zero for a withheld run of version 1.
	circumstances evidence.Circumstances
	// series does not list the run if that is a proof, or an overlay of one.
	series *series
	// previous is the run before this one on its own line of commits.
	previous lineage.Previous
	// recordedAfter is the last shown run of the series before this one in the log.
	recordedAfter *run
	cited         bool
	// proofs are those on show that rest on this run, oldest first.
	proofs []*run
	// proof is set for a proof that is shown, before any other page is drawn.
	proof *shownProof

	// The rest is filled in by scanning the run.

	// signer is the id of the key that its bundle names.
	signer string
	// tests are sorted by key. Of a large run that is compared with no other,
	// only those that failed at some attempt are kept.
	tests   []test
	outline evidence.Outline
	// lead holds every case of a small run, and the first failures of a large one.
	lead []leadCase
	// causes are the messages that several failures share.
	causes []view.Row
}

// A test is what pages other than the run's own need of an assertion.
type test struct {
	key  evidence.Key
	name string
	path []string
	// file is set if it is one of the repository's.
	file                string
	ordinal, occurrence int32
	// ms is negative where no duration was recorded.
	ms         float32
	outcome    evidence.Outcome
	hasHistory bool
	// gist says in a line why it failed.
	gist string
	// values is the assertion without its output, where it has values to compare.
	values *evidence.Assertion
}

func (t *test) everFailed() bool {
	return t.outcome == evidence.OutcomeFailed || t.outcome == evidence.OutcomePassedOnRetry
}

type leadCase struct {
	view.Case
	test test
	// expected and actual are the values, short enough for a table.
	expected, actual string
}

// compared reports whether any page sets the run beside another.
func (r *run) compared() bool { return r.hasHistory() || r.cited }

func (r *run) hasHistory() bool { return len(r.series.shown) > 1 && !r.OfProof() }

func (r *run) find(key evidence.Key) *test {
	if i, ok := slices.BinarySearch(r.outline.Keys, key); ok {
		return &r.tests[i]
	}
	return nil
}

// findCommon is find for the key that a test has throughout the series.
func (r *run) findCommon(key evidence.Key) *test {
	if r.OfProof() {
		return r.find(key)
	}
	return r.find(r.series.links.Own(r.ID, key))
}

// commonKey is the key by which findCommon finds t.
func (r *run) commonKey(t *test) evidence.Key {
	if r.OfProof() {
		return t.key
	}
	if common := r.series.links.Common(t.key); r.series.links.Own(r.ID, common) == t.key {
		return common
	}
	return t.key
}

// link follows the tests of each series through changes in their names.
func (l *log) link() {
	for _, s := range l.series {
		s.outlines = outlinesOf(s.runs)
		s.links, _ = compare.Link(s.outlines, func(id string) ([]*evidence.Assertion, error) { // which cannot fail
			tests := slices.Clone(l.byID[id].tests)
			slices.SortFunc(tests, func(a, b test) int { return int(a.ordinal - b.ordinal) })
			named := make([]*evidence.Assertion, len(tests))
			for i := range tests {
				named[i] = tests[i].assertion()
			}
			return named, nil
		})
	}
}

type series struct {
	evidence.Series
	hash        string
	runs, shown []*run
	standing    *standing.Series
	retired     bool
	// stoodAt has the commits of the standing's steps.
	stoodAt map[string]bool
	// outlines are those of its runs, with the common keys of links. Both are set once the runs are scanned.
	outlines []evidence.OutlinedRun
	links    *compare.Links
}

// lastRecorded may be withheld, or of any branch: it never says how the series stands.
func (s *series) lastRecorded() *run { return s.runs[len(s.runs)-1] }

func readLog(src standing.Archive) (*log, error) {
	entries, err := evidence.ReadLog(src)
	if err != nil {
		return nil, err
	}
	l := &log{byID: map[string]*run{}, byFingerprint: map[string][]*run{}, byCommit: map[string][]*run{}, commits: compare.Graph{}, main: src.Main()}
	bySeries := map[string]*series{}
	for i, e := range entries {
		if e.Receipt == nil {
			continue
		}
		r, err := readRun(src, *e.Receipt, int64(i))
		if err != nil {
			return nil, err
		}
		if l.byID[r.ID] != nil {
			return nil, fmt.Errorf("the log holds run %s twice", evidence.Short(r.ID))
		}
		if bySeries[r.SeriesHash] == nil {
			bySeries[r.SeriesHash] = &series{hash: r.SeriesHash}
		}
		r.series = bySeries[r.SeriesHash]
		l.add(r)
	}
	slices.SortFunc(l.series, func(a, b *series) int { return cmp.Compare(a.String(), b.String()) })
	l.lines = lineage.New(l.main, l.commits, slices.DeleteFunc(summariesOf(l.runs), evidence.Summary.OfProof))
	for _, s := range l.series {
		for i, previous := range l.lines.Previous(summariesOf(s.runs)) {
			s.runs[i].previous = previous
		}
	}
	return l, l.readStanding(src)
}

func summariesOf(runs []*run) []evidence.Summary {
	summaries := make([]evidence.Summary, len(runs))
	for i, r := range runs {
		summaries[i] = r.Summary
	}
	return summaries
}

func outlinesOf(runs []*run) []evidence.OutlinedRun {
	outlines := make([]evidence.OutlinedRun, len(runs))
	for i, r := range runs {
		outlines[i] = evidence.OutlinedRun{Summary: r.Summary, Outline: r.outline}
	}
	return outlines
}

func (l *log) readStanding(src standing.Archive) (err error) {
	if l.counted, err = standing.Read(src, nil); err != nil {
		return err
	}
	l.standing = standing.Of(l.counted, l.main, src.Retired())
	for _, r := range l.runs {
		s := r.series
		if s.standing != nil {
			continue
		}
		s.standing, s.stoodAt = l.standing.Find(s.hash), map[string]bool{}
		named := standing.Run{Receipt: evidence.Receipt{Series: s.hash, Groups: cmp.Or(s.Groups(), r.Groups)}}
		s.retired = slices.ContainsFunc(src.Retired(), named.HasName)
		for _, step := range s.standing.Steps {
			s.stoodAt[step.Commit] = true
		}
		if len(s.shown) == 0 && len(s.runs) > 0 {
			l.unnamed = append(l.unnamed, s)
		}
	}
	return nil
}

func readRun(src evidence.Source, receipt evidence.Receipt, index int64) (*run, error) {
	header, err := evidence.ReadRun(src, receipt.ID)
	switch {
	case evidence.ReceiptOnly(err):
		r := &run{Summary: receipt.Summary(index), circumstances: receipt.Circumstances}
		r.Pruned = errors.Is(err, evidence.ErrPruned)
		r.Withheld = !r.Pruned
		return r, nil
	case err != nil:
		return nil, err
	case header.Receipt() != receipt:
		return nil, fmt.Errorf("run %s is not what its receipt says", evidence.Short(receipt.ID))
	}
	return &run{Summary: header.Summary(index), header: header, circumstances: header.Circumstances()}, nil
}

func (l *log) add(r *run) {
	l.runs, l.byID[r.ID] = append(l.runs, r), r
	l.byCommit[r.Commit] = append(l.byCommit[r.Commit], r)
	if !r.Proof {
		l.byFingerprint[r.Fingerprint] = append(l.byFingerprint[r.Fingerprint], r)
	}
	if r.header != nil {
		l.shown = append(l.shown, r)
		if c := r.header.Commit; c != nil && c.ID != "" && (l.commits[c.ID] == nil || l.commits[c.ID].Subject == "") {
			l.commits[c.ID] = c
		}
	}
	if !r.OfProof() {
		l.addToSeries(r)
	}
}

func (l *log) addToSeries(r *run) {
	s := r.series
	if r.header != nil {
		if len(s.shown) == 0 {
			s.Series, l.series = r.Series(), append(l.series, s)
		} else {
			r.recordedAfter = s.shown[len(s.shown)-1]
		}
		s.shown = append(s.shown, r)
	}
	s.runs = append(s.runs, r)
}
