package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/stale"
	"github.com/asrun-dev/asrun/internal/selector"
)

// checkedOut returns, for each series on the commit that is checked out, the
// newest run that tested the files as they are now. It refuses if a series has
// none. If the changes that were last tested have been committed since, the runs
// that were made with them count too.
func (d *differ) checkedOut(ctx context.Context) (diffSide, error) {
	none := fmt.Errorf("%w the commit that is checked out: run the tests first, or name a run or a report", evidence.ErrNoMatch)
	head := d.RevParse("HEAD")
	all, err := d.ledger.Find(evidence.Query{})
	if err != nil {
		return diffSide{}, err
	}
	if head == "" || len(all) == 0 {
		return diffSide{}, none
	}
	tree, err := stale.Open(ctx, d.Project)
	if err != nil {
		return diffSide{}, err
	}
	defer tree.Close()
	s := &treeFilter{tree: tree, ledger: d.ledger, all: all}
	runs, outdated, err := s.filter(ctx, onCommit(all, head))
	if err != nil {
		return diffSide{}, err
	}
	if len(outdated) > 0 {
		return diffSide{}, outdated[0].refusal()
	}
	earlier, outdated, err := s.beforeCommit(ctx, head)
	if err != nil {
		return diffSide{}, err
	}
	if len(runs) == 0 && len(outdated) > 0 {
		return diffSide{}, fmt.Errorf("%w the commit that is checked out: %w", evidence.ErrNoMatch, outdated[0].refusal())
	}
	if runs = newestOfEach(append(runs, earlier...)); len(runs) == 0 {
		return diffSide{}, none
	}
	sides, err := readSides(d.ledger, runs...)
	return diffSide{text: "HEAD", runs: sides, whole: true, catalogs: []evidence.Catalog{d.ledger}}, err
}

// refuseStale refuses a B that stands for the present, and that has a run of other
// files than those that are checked out.
func (d *differ) refuseStale(ctx context.Context, b diffSide) error {
	if !b.meansNow() || d.RevParse("HEAD") == "" {
		return nil
	}
	tree, err := stale.Open(ctx, d.Project)
	if err != nil {
		return err
	}
	defer tree.Close()
	s := &treeFilter{tree: tree, ledger: b.store}
	for _, run := range b.runs {
		if run.Summary.Commit == "" {
			continue // it has no base either, which is the better message
		}
		switch changed, err := s.changedSince(ctx, run.Summary); {
		case errors.Is(err, errModelWork):
		case errors.Is(err, stale.ErrNoFixture):
			return staleRun{run.Summary, "its fixture"}.refusal()
		case err != nil:
			return err
		case changed != "":
			return staleRun{run.Summary, changed}.refusal()
		}
	}
	return nil
}

// meansNow reports whether a side is the newest of something, or is at HEAD. An id,
// any other revision and a file each say just what is meant.
func (s diffSide) meansNow() bool {
	switch sel := selector.Parse(s.text); {
	case s.files:
		return false
	case sel.HasRev:
		return sel.Rev == "HEAD" || sel.Rev == "@"
	}
	return !s.isID()
}

func onCommit(runs []evidence.Summary, id string) []evidence.Summary {
	return slices.DeleteFunc(slices.Clone(runs), func(s evidence.Summary) bool { return s.Commit != id })
}

// wasOnlyTriedOut reports whether a run is of a command that was only tried out: it never
// ran clean, so no base has it, and a later command has tested the files as they are.
func (s *treeFilter) wasOnlyTriedOut(run evidence.Summary, current []evidence.Summary) bool {
	ranClean := func(r evidence.Summary) bool { return r.SeriesHash == run.SeriesHash && !r.Dirty }
	isLater := func(r evidence.Summary) bool { return r.Origin != evidence.OriginJudged && r.Index > run.Index }
	return run.Origin != evidence.OriginJudged && !slices.ContainsFunc(s.all, ranClean) && slices.ContainsFunc(current, isLater)
}

// A staleRun is the newest run of a series, and what has changed since.
type staleRun struct {
	evidence.Summary
	changed string
}

func (r staleRun) refusal() error {
	return fmt.Errorf("%s changed after run %s of %s, so this code has not been tested: run the tests again, or name a run by its id",
		r.changed, evidence.Short(r.ID), r.Series())
}

// A treeFilter tells the runs of the working tree from those of other files.
type treeFilter struct {
	tree   *stale.Tree
	ledger store
	// all are the ledger's runs, the newest first.
	all []evidence.Summary
}

// errModelWork marks a run of `explore` or `repro`, which cannot be made again, and gates nothing.
var errModelWork = errors.New("a model took part in the run")

// filter returns the newest run of each series that tested the working tree, and the
// series that have none. It leaves out those whose fixture is gone, those that were only tried out, and a model's.
func (s *treeFilter) filter(ctx context.Context, runs []evidence.Summary) (current []evidence.Summary, outdated []staleRun, err error) {
	settled, tried := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		// Runs with no source are told apart only by whether they are dirty.
		key := fmt.Sprint(run.SeriesHash, run.Source.SourceDigests, run.Dirty)
		if settled[run.SeriesHash] || tried[key] {
			continue
		}
		tried[key] = true
		switch changed, err := s.changedSince(ctx, run); {
		case errors.Is(err, stale.ErrNoFixture) || errors.Is(err, errModelWork):
		case err != nil:
			return nil, nil, err
		case changed == "":
			current, settled[run.SeriesHash] = append(current, run), true
		default:
			outdated = append(outdated, staleRun{run, changed})
		}
	}
	return current, slices.DeleteFunc(outdated, func(r staleRun) bool { return settled[r.SeriesHash] || s.wasOnlyTriedOut(r.Summary, current) }), nil
}

func (s *treeFilter) changedSince(ctx context.Context, summary evidence.Summary) (string, error) {
	run := &evidence.Run{RecordedAt: summary.RecordedAt, Commit: &evidence.Commit{ID: summary.Commit, Dirty: summary.Dirty}}
	if summary.HasContent() {
		var err error
		if run, err = evidence.ReadRun(s.ledger, summary.ID); err != nil {
			return "", err
		}
	}
	if run.Model != nil {
		return "", errModelWork
	}
	return s.tree.ChangedSince(ctx, s.ledger, run)
}

// beforeCommit filters the runs on the commit where uncommitted changes were last
// tested. It returns no current run unless one of them had those changes.
func (s *treeFilter) beforeCommit(ctx context.Context, head string) ([]evidence.Summary, []staleRun, error) {
	// Only a source can show that a run on another commit tested these files.
	all := slices.DeleteFunc(slices.Clone(s.all), func(r evidence.Summary) bool {
		return r.Commit == head || r.Source.Code == "" || !r.HasContent()
	})
	i := slices.IndexFunc(all, func(r evidence.Summary) bool { return r.Dirty })
	if i < 0 {
		return nil, nil, nil
	}
	current, outdated, err := s.filter(ctx, onCommit(all, all[i].Commit))
	if !slices.ContainsFunc(current, func(r evidence.Summary) bool { return r.Dirty }) {
		current = nil
	}
	return current, outdated, err
}
