package standing

import (
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// A Run is a receipt and its place in the log.
type Run struct {
	evidence.Receipt
	Index int64
}

// Read returns the runs of a source that a standing is made from, oldest first:
// no proof is, nor its overlays. A receipt of version 1 says too little, so such a run is
// among them only if the source has its header and shown, unless nil, accepts its id.
func Read(src evidence.Source, shown func(id string) bool) ([]Run, error) {
	entries, err := evidence.ReadLog(src)
	if err != nil {
		return nil, err
	}
	runs := make([]Run, 0, len(entries))
	for i, e := range entries {
		if e.Receipt == nil || e.Receipt.Proof || e.Receipt.ForProof || e.Version == 1 && shown != nil && !shown(e.Receipt.ID) {
			continue
		}
		r := Run{*e.Receipt, int64(i)}
		if e.Version == 1 {
			header, err := evidence.ReadRun(src, r.ID)
			if evidence.ReceiptOnly(err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			r.Circumstances = header.Circumstances()
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// An Archive is a site or an export.
type Archive interface {
	evidence.Source
	Main() *evidence.MainLine
	Retired() []string
}

// StandsPassed reports whether a run passed, or failed just as its fixture expects.
func (r *Run) StandsPassed() bool {
	if r.Expects != "" {
		return r.Met
	}
	return r.Verdict == evidence.VerdictPassed
}

// counts reports whether a run speaks for its commit, or for its source where there is no git.
func (r *Run) counts() bool {
	return !r.Dirty && !r.Overlay && !r.Job && !r.Proof && (r.Declared != evidence.OtherCommand || !r.StandsPassed())
}

// place names what a run is known to have tested: its commit, or else its
// source. A run with neither is alone in its place.
func (r *Run) place() string {
	switch {
	case r.Commit != "":
		return r.Commit
	case r.Source.Code != "":
		return "source " + r.Source.Code + r.Source.Tests
	default:
		return "run " + r.ID
	}
}

// results is the number of tests that passed or failed.
func (r *Run) results() int { return r.Counts.Passed + r.Counts.Failed }

// isPartOf reports whether a pass may have left out tests of an earlier run, which
// may be nil: another command than that run's made it, and it ran fewer tests.
func (r *Run) isPartOf(earlier *Run) bool {
	return earlier != nil && r.Declared != evidence.DeclaredCommand && r.Command != earlier.Command && r.results() < earlier.results()
}

// answers reports whether a pass can be taken to have run the tests that failed
// earlier. whole is the last pass of the whole suite, or nil.
func (r *Run) answers(failure, whole *Run) bool {
	return r.Command == failure.Command || !r.isPartOf(failure) && !r.isPartOf(whole)
}

// HasName reports whether SUITE[/VARIANT][:LABEL] is the run's series, or a shorter name for it.
func (r *Run) HasName(name string) bool {
	return slices.Contains([]string{r.Series, r.Groups.Suite, r.Groups.Variant, r.Groups.Label}, evidence.Digest([]byte(name)))
}
