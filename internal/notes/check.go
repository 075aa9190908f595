package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/notes/note"
)

// A Judged claim is one that is not false, as `verify --json` lists it.
type Judged struct {
	// Note is the note's slug.
	Note   string `json:"note"`
	Line   int    `json:"line"`
	Say    string `json:"say"`
	Result Result `json:"result"`
	// Reason says why the claim is only partly checked.
	Reason       string `json:"reason,omitzero"`
	ExitCodeOnly bool   `json:"exitCodeOnly,omitzero"`
}

// Place returns the claim's file and line.
func (j Judged) Place() string { return fmt.Sprintf("notes/%s.md:%d", j.Note, j.Line) }

// Check checks an archive's notes against its evidence: that each name stands
// for the newest match in the log, and that each claim is true. It returns the
// claims that are not false, and every [RefutedError] joined, or else what is malformed.
func Check(a *archive.Archive) ([]Judged, error) {
	notes, err := Read(a)
	if err != nil || len(notes) == 0 {
		return nil, err
	}
	index, err := evidence.ReadIndex(a)
	if err != nil {
		return nil, err
	}
	var found faults
	for _, n := range notes {
		checkNames(n, index, &found)
	}
	if err := found.err(); err != nil {
		return nil, err
	}
	checker := NewChecker(a, notes)
	var claims []Judged
	for _, n := range notes {
		for _, claim := range n.Claims {
			if outcome, err := checker.Check(n, claim); !found.add(err) {
				claims = append(claims, Judged{n.Slug, claim.Line, claim.Say, outcome.Result, outcome.Reason, outcome.ExitCodeOnly})
			}
		}
	}
	return claims, found.err()
}

// checkNames resolves a note's names again, and compares with what the
// publisher wrote down. Only what a revision such as a tag stood for is taken
// on the publisher's word; pages show the commit itself.
func checkNames(n Published, index evidence.Index, found *faults) {
	again := resolveNote(n.Note, Options{Catalog: index, RevParse: func(rev string) string { return n.Resolution.Revs[rev] }}, found)
	same := func(name note.Name, written, want map[string][]string) {
		if want[name.Text] != nil && !slices.Equal(written[name.Text], want[name.Text]) {
			found.add(&RefutedError{n.File(), name.Line, fmt.Sprintf("the site shows [%s] for %s, but by the log it is [%s]",
				shortIDs(written[name.Text]), name.Text, shortIDs(want[name.Text]))})
		}
	}
	for _, name := range n.Selectors() {
		same(name, n.Runs, again.Runs)
	}
	for _, e := range n.Evidence {
		same(e.Suite, n.Suites, again.Suites)
	}
	if len(n.Runs) > len(again.Runs) || len(n.Suites) > len(again.Suites) {
		found.add(n.Errorf(0, "%s resolves a name that the note does not use", resolvedFile))
	}
}

func shortIDs(ids []string) string {
	short := make([]string, len(ids))
	for i, id := range ids {
		short[i] = fmt.Sprintf("%.12s", id)
	}
	return strings.Join(short, ", ")
}
