package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/selector"
)

var (
	// ErrNoMatch reports a RUN selector that matches nothing.
	ErrNoMatch = errors.New("no run matches")
	// ErrAmbiguous reports a RUN selector that could mean several things.
	ErrAmbiguous = errors.New("ambiguous")
)

// A RevParser turns a revision into a full commit id, as git does. It returns
// "" for one that it does not know.
type RevParser func(rev string) string

// Select resolves a RUN selector: an id prefix, "latest", or
// SUITE[/VARIANT][:LABEL][@REV], which is the newest match. "@REV" alone is
// the newest run of every series at that commit, oldest first; every other
// form gives one run. revParse may be nil.
//
// The newest match may be withheld or pruned. Select returns it all the same,
// and never an older run in its place.
func Select(c Catalog, text string, revParse RevParser) ([]Summary, error) {
	sel := selector.Parse(text)
	if text == "" || sel.HasRev && sel.Rev == "" {
		return nil, fmt.Errorf("%w %q: give an id, latest, or SUITE[/VARIANT][:LABEL][@REV]", ErrNoMatch, text)
	}
	var q Query
	var err error
	if sel.Name != "" {
		q.Limit = 1
	}
	if !sel.AnySeries() {
		if q.SeriesHashes, err = MatchingSeries(c, sel.Name); err != nil {
			return nil, err
		}
	}
	if sel.HasRev {
		if q.CommitPrefix, err = ResolveRev(c, sel.Rev, revParse); err != nil {
			return nil, err
		}
	}
	found, err := c.Find(q)
	if err == nil && !sel.HasRev {
		found, err = withIDMatches(c, sel.Name, found)
	}
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, noMatch(text, sel.HasRev)
	}
	return newestOfEachSeries(found), nil
}

// SelectOne is [Select] where only one run will do.
func SelectOne(c Catalog, text string, revParse RevParser) (Summary, error) {
	found, err := Select(c, text, revParse)
	if err != nil {
		return Summary{}, err
	}
	if len(found) > 1 {
		return Summary{}, ambiguous(text, describe(found))
	}
	return found[0], nil
}

// ResolveRev returns the full id of a revision. It tries the commits that the
// catalog has, then revParse, then the branches that runs were recorded on.
func ResolveRev(c Catalog, rev string, revParse RevParser) (string, error) {
	if prefix := strings.ToLower(rev); selector.IsIDPrefix(prefix) {
		found, err := c.Find(Query{CommitPrefix: prefix})
		if err != nil {
			return "", err
		}
		var commits []string
		for _, s := range found {
			commits = append(commits, s.Commit)
		}
		slices.Sort(commits)
		commits = slices.Compact(commits)
		if len(commits) > 1 {
			return "", ambiguous(rev, commits)
		} else if len(commits) == 1 {
			return commits[0], nil
		}
	}
	if revParse != nil {
		if id := revParse(rev); id != "" {
			return id, nil
		}
	}
	found, err := c.Find(Query{Branch: rev, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", fmt.Errorf("%w @%s: it is neither a recorded commit nor a revision that git knows here", ErrNoMatch, rev)
	}
	return found[0].Commit, nil
}

// MatchingSeries returns the hashes of the series that the name
// SUITE[/VARIANT][:LABEL] matches, also of those that have only receipts left.
func MatchingSeries(c Catalog, name string) ([]string, error) {
	want := selector.ParseSeries(name)
	hash := Series{Suite: want.Suite, Variant: want.Variant, Label: want.Label}.Hash()
	known, err := c.Series()
	hashes := []string{hash}
	for _, s := range known {
		if want.Matches(s.Suite, s.Variant, s.Label) {
			hashes = append(hashes, s.Hash())
		}
	}
	// "SUITE:" asks for no label, and no group stands for that.
	if err != nil || want.HasLabel && want.Label == "" {
		return hashes, err
	}
	receipts, err := c.Find(Query{Group: hash})
	for _, s := range receipts {
		hashes = append(hashes, s.SeriesHash)
	}
	slices.Sort(hashes)
	return slices.Compact(hashes), err
}

// withIDMatches adds the runs whose id starts with name to those that it names
// as a suite. More than one in all is ambiguous.
func withIDMatches(c Catalog, name string, found []Summary) ([]Summary, error) {
	prefix := strings.ToLower(name)
	if !selector.IsIDPrefix(prefix) {
		return found, nil
	}
	byID, err := c.Find(Query{IDPrefix: prefix})
	found = slices.CompactFunc(append(found, byID...), func(a, b Summary) bool { return a.ID == b.ID })
	if len(found) > 1 {
		return nil, ambiguous(name, describe(found))
	}
	return found, err
}

func newestOfEachSeries(newestFirst []Summary) []Summary {
	var newest []Summary
	seen := map[string]bool{}
	for _, s := range newestFirst {
		if !seen[s.SeriesHash] {
			seen[s.SeriesHash] = true
			newest = append(newest, s)
		}
	}
	slices.Reverse(newest)
	return newest
}

func noMatch(text string, hasRev bool) error {
	if hasRev {
		return fmt.Errorf("%w %q (a run on a dirty tree never matches a revision): `asrun log` lists the runs", ErrNoMatch, text)
	}
	return fmt.Errorf("%w %q: `asrun log` lists the runs", ErrNoMatch, text)
}

func describe(runs []Summary) []string {
	lines := make([]string, len(runs))
	for i, s := range runs {
		lines[i] = strings.TrimSpace(Short(s.ID) + " " + s.Series().String())
	}
	return lines
}

func ambiguous(text string, matches []string) error {
	return fmt.Errorf("%q is %w; name one of:\n  %s", text, ErrAmbiguous, strings.Join(matches, "\n  "))
}
