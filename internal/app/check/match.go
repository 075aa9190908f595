package check

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/source"
	"github.com/asrun-dev/asrun/internal/words"
)

// tested is some code as one requirement sees it, and the runs that were made on it.
type tested struct {
	code *code
	// source and digests are what a run would have now. They are zero where that is not known.
	source  *source.Source
	digests evidence.SourceDigests
	// header is the source as a run would have it.
	header *evidence.RunSource
	// runs are oldest first. They count only once they are authenticated.
	runs []*run
}

// seenBy returns the code as a requirement sees it, with no runs yet.
func (c *code) seenBy(ctx context.Context, n *need) (t *tested, err error) {
	t = &tested{code: c}
	if t.source, err = c.sourceOf(ctx, n); t.source != nil {
		t.header = c.headerOf(t.source)
		t.digests = t.header.SourceDigests
	}
	return t, err
}

// match is seenBy, pick and then authenticatePicked.
func (c *code) match(ctx context.Context, n *need, candidates []*run) (*tested, error) {
	t, err := c.seenBy(ctx, n)
	if err == nil {
		err = t.pick(ctx, n, candidates)
	}
	if err != nil {
		return nil, err
	}
	return t, authenticatePicked(ctx, t)
}

// pick picks the runs that tested this code: by content, or else by commit.
func (t *tested) pick(ctx context.Context, n *need, candidates []*run) error {
	c := t.code
	same, err := t.sameDigests(ctx, n, candidates)
	if err != nil {
		return err
	}
	// An edit to another file leaves a fixture's run as good as it was, but nobody knows what a report covers.
	isCommit := sync.OnceValues(func() (bool, error) {
		if t.source != nil && !n.isFixture && c.isPlainlyDirty(t.source) {
			return false, nil
		}
		return c.isCommit(ctx)
	})
	for _, r := range candidates {
		matches := same[r.Source]
		if !matches && r.isOn(c.commit) {
			if matches, err = isCommit(); err != nil {
				return err
			}
		}
		if matches {
			t.runs = append(t.runs, r)
		}
	}
	return nil
}

// authenticatePicked authenticates the runs that were picked. It checks the whole log, so one call for all is quicker than one for each.
func authenticatePicked(ctx context.Context, all ...*tested) error {
	var runs []*run
	for _, t := range all {
		runs = append(runs, t.runs...)
	}
	if err := authenticate(ctx, runs...); err != nil {
		return err
	}
	for _, t := range all {
		t.runs = slices.DeleteFunc(t.runs, func(r *run) bool { return r.Job }) // in version 1, only its header says so
	}
	return nil
}

// isOn reports whether a run speaks for a commit.
func (r *run) isOn(commit string) bool {
	return commit != "" && r.Commit == commit && !r.Dirty && !r.Overlay
}

// sameDigests returns the digests that stand for this code. They differ with the
// patterns for test files, and another command may have had other patterns. So may
// the same one, which is worth reading a header for only where a failure could be missed.
func (t *tested) sameDigests(ctx context.Context, n *need, candidates []*run) (map[evidence.SourceDigests]bool, error) {
	same, seen := map[evidence.SourceDigests]bool{}, map[string]bool{}
	if t.source != nil {
		same[t.digests], seen[fmt.Sprintf("%q", t.source.Patterns)] = true, true
	}
	for _, r := range slices.Backward(candidates) {
		way := r.Command + string(r.Declared)
		if !r.StandsPassed() {
			way += r.Source.Code + r.Source.Tests
		}
		switch {
		case r.Source.Code == "":
		case t.code.isPublished:
			same[r.Source] = same[r.Source] || r.isOn(t.code.commit)
		case r.Origin == evidence.OriginObserved && !n.isFixture && !seen[way] && !same[r.Source]:
			if err := r.read(); err != nil {
				return nil, err
			}
			if r.header == nil || len(r.header.Source.Patterns) == 0 {
				continue
			}
			seen[way] = true
			if patterns := fmt.Sprintf("%q", r.header.Source.Patterns); !seen[patterns] {
				other, err := t.code.sourceOf(ctx, n, r.header.Source.Patterns...)
				if err != nil {
					return nil, err
				}
				same[t.code.digests(other)], seen[patterns] = true, true
			}
		}
	}
	return same, nil
}

// whyMissing says how the code differs from what was last tested.
func (t *tested) whyMissing(ctx context.Context, n *need, candidates []*run) (string, error) {
	c := t.code
	if f, _ := c.variant(n); n.isFixture && f == nil && !c.isPublished {
		return "the fixture no longer has this variant, or is gone", nil
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(r *run) bool { return r.ForProof })
	if len(candidates) == 0 {
		return "it has no run", nil
	}
	last := candidates[len(candidates)-1]
	if i := slices.IndexFunc(candidates, func(r *run) bool { return r.isOn(c.commit) }); i >= 0 && last.Commit != c.commit {
		last = candidates[i] // a proof may have run the base since
	}
	if err := last.read(); err != nil {
		return "", err
	}
	var names []string
	if !c.isPublished && last.header != nil && last.store.kind != published {
		names = t.changedSince(ctx, n, last.header)
	}
	switch {
	case len(names) > 0:
		text, _ := c.project.Redactor.Text(words.List(names, 5))
		return text + " changed after the last run", nil
	case last.Commit == "":
		return "the last run was not of this code", nil
	case last.Dirty:
		return "the last run was of uncommitted changes to " + evidence.Short(last.Commit), nil
	}
	return "it has no run on this code; the last was on " + evidence.Short(last.Commit), nil
}

// changedSince names the files that a run did not see as they are. It only explains a
// finding, so it does without what git cannot tell, and may go by the files' times.
func (t *tested) changedSince(ctx context.Context, n *need, run *evidence.Run) (names []string) {
	c := t.code
	now, err := c.treeAt(ctx, n.suite, c.rev())
	if err != nil {
		return nil
	}
	var then *source.Tree
	if run.Commit != nil {
		if then, err = c.treeAt(ctx, n.suite, run.Commit.ID); err == nil {
			names = source.Differing(then.Code, now.Code)
		}
	}
	if !n.isFixture && then != nil && !run.Commit.Dirty {
		return names
	}
	var files []string
	if t.source != nil {
		for _, f := range slices.Concat(t.source.Code, t.source.Tests) {
			files = append(files, f.Path)
		}
	}
	if n.isFixture {
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.Contains(files, name) && !slices.ContainsFunc(run.Code, func(f evidence.File) bool { return f.Name == name })
		})
	}
	if run.Source == nil || then != nil && !run.Commit.Dirty {
		return names
	}
	// The run had changes of its own, whose content is not on record.
	suspects := slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, run.Source.Changed))))
	if then == nil {
		suspects = files
	}
	certain := slices.DeleteFunc(slices.Clone(suspects), func(name string) bool {
		wasCommitted := then != nil && then.Code.Tracks(name) && run.Source.MoreChanged == 0 && !slices.Contains(run.Source.Changed, name)
		info, err := os.Lstat(c.project.Path(name))
		return !wasCommitted && (err != nil || info.ModTime().Before(run.RecordedAt))
	})
	if len(certain) > 0 || then == nil {
		return certain
	}
	return suspects
}

// modeChanges names the files in which a run with the same digests still differs from
// this code: by an executable bit, or by an edit to a mounted file while it ran.
func (t *tested) modeChanges(ctx context.Context, n *need, run *evidence.Run) []string {
	if n.suite == nil || t.source == nil || run.Commit == nil || run.Commit.ID != t.code.commit || run.Overlay != nil {
		return nil
	}
	now := t.header
	tree, err := t.code.treeAt(ctx, n.suite, t.code.rev())
	if err != nil || now.MoreChanged+run.Source.MoreChanged > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(now.Changed, run.Source.Changed), func(name string) bool {
		return tree.Code.Role(name) != source.Counted || slices.Contains(now.Changed, name) && slices.Contains(run.Source.Changed, name)
	})
}

// command returns the command that would test this code.
func (c *code) command(n *need, r *rules) string {
	args := []string{"asrun", "run", n.Suite}
	switch {
	case c.isPublished:
		return ""
	case n.suite == nil && !n.isFixture && r.policy.Accepts(evidence.OriginImported):
		args = []string{"asrun", "ingest", "REPORT", "--suite", n.Suite}
	case n.suite == nil && !n.isFixture:
		return "asrun init --detect"
	case n.isFixture:
		args = append(args, "--variant", n.Variant)
	}
	if n.Label != "" {
		args = append(args, "--label", n.Label)
	}
	short := evidence.Short(c.commit)
	if !c.isWorkingTree && args[1] == "run" {
		args = append(args, "--at", short, "--tests-at", short)
	}
	return words.Shell(args...)
}
