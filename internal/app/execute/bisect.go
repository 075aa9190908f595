package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/sandboxes"
	"github.com/asrun-dev/asrun/internal/runner"
)

// BisectOptions say where to search, and how each step is run.
type BisectOptions struct {
	// Good must be an ancestor of Bad, which is HEAD unless given.
	Good, Bad string
	// Variant is needed unless only one is expected to pass and has no `rev`.
	Variant string
	// Run gives the sandbox, the label and so on. Its Repeat is how many runs
	// must pass before a commit is good.
	Run RunOptions
	// Each, if set, is given each step as it ends.
	Each func(BisectStep)
}

// BisectResult is what a step found.
type BisectResult string

// The results of a step.
const (
	BisectGood    BisectResult = "good"
	BisectBad     BisectResult = "bad"
	BisectSkipped BisectResult = "skipped"
)

// A BisectStep is the fixture tried on one commit.
type BisectStep struct {
	Commit  string       `json:"commit"`
	Subject string       `json:"subject"`
	Result  BisectResult `json:"result"`
	// Why says why the commit was skipped.
	Why string `json:"why,omitzero"`
	// Run is the step's last run. There is none where the commit lacks the file.
	Run *evidence.Summary `json:"run,omitzero"`

	// failed has the titles of the assertions that failed.
	failed []string
}

// Bisected is the end of a search.
type Bisected struct {
	// FirstBad is "" where skipped commits leave several Candidates.
	FirstBad   string   `json:"firstBad,omitzero"`
	Candidates []string `json:"candidates"`
	URL        string   `json:"url,omitzero"`
	// Assertions are the titles of those that pass at the good commit and fail
	// at the bad one. A commit is bad if any of them fails.
	Assertions []string     `json:"assertions"`
	Steps      []BisectStep `json:"steps"`
}

// Found reports whether the search ended at one commit.
func (b *Bisected) Found() bool { return b.FirstBad != "" }

// A bisector is one call of Bisect.
type bisector struct {
	*project.Project
	opts    BisectOptions
	fixture *runner.Fixture
	variant runner.Variant
	runner  *runner.Runner
	working *Code
	Bisected
}

// Bisect finds the commit that broke a fixture, by running today's fixture on
// the code of past commits. It records every run.
func Bisect(ctx context.Context, p *project.Project, fixture string, opts BisectOptions) (*Bisected, error) {
	b := &bisector{Project: p, opts: opts}
	if err := b.choose(fixture); err != nil {
		return nil, err
	}
	good, commits, err := b.span(ctx)
	if err != nil {
		return nil, err
	}
	if b.working, err = WorkingCode(ctx, p, false); err != nil {
		return nil, err
	}
	defer b.working.Close()
	if b.runner, err = ReadyRunner(ctx, p, []*runner.Fixture{b.fixture}, opts.Run); err != nil {
		return nil, err
	}
	if err := b.runner.Check(ctx, b.fixture); err != nil {
		return nil, sandboxes.Error(err)
	}
	if err := b.checkEnds(ctx, good, commits[0].ID); err != nil {
		return nil, err
	}
	search := &bisection{commits: commits, skipped: map[string]bool{}}
	for id := search.next(); id != ""; id = search.next() {
		step, err := b.try(ctx, id)
		if err != nil {
			return nil, fault.Unfinished.Mark(err)
		}
		search.answer(id, b.note(step))
	}
	for _, c := range search.commits {
		b.Candidates = append(b.Candidates, c.ID)
	}
	if len(b.Candidates) == 1 {
		repo, _ := p.Repo() // span opened it
		commit, err := repo.Commit(ctx, b.Candidates[0])
		if err != nil {
			return nil, fault.Unfinished.Mark(err)
		}
		b.FirstBad, b.URL = commit.ID, p.Config.Site.Forge.CommitURL(commit)
	}
	return &b.Bisected, nil
}

// choose finds the fixture and its variant.
func (b *bisector) choose(name string) error {
	fixtures, err := Fixtures(b.Project, []string{name})
	if err != nil {
		return err
	}
	if len(fixtures) != 1 {
		return fmt.Errorf("%s holds %d fixtures: name one", name, len(fixtures))
	}
	b.fixture = fixtures[0]
	var names []string
	var chosen []runner.Variant
	for _, v := range b.fixture.Variants {
		usual := len(b.fixture.Variants) == 1 || v.Rev == "" && v.Expect == evidence.VerdictPassed
		names = append(names, v.Name)
		if v.Name == b.opts.Variant || b.opts.Variant == "" && usual {
			chosen = append(chosen, v)
		}
	}
	if len(chosen) != 1 {
		return fmt.Errorf("say with --variant which variant of %s to bisect: %s", b.fixture.Name, strings.Join(names, ", "))
	}
	b.variant = chosen[0]
	return nil
}

// span returns the good commit, and the commits after it up to the bad one, which is first.
func (b *bisector) span(ctx context.Context) (good string, commits []*evidence.Commit, err error) {
	repo, err := b.Repo()
	if err != nil {
		return "", nil, fmt.Errorf("cannot bisect: %w", err)
	}
	badRev := cmp.Or(b.opts.Bad, "HEAD")
	from, errGood := repo.Commit(ctx, b.opts.Good)
	to, errBad := repo.Commit(ctx, badRev)
	if err := errors.Join(errGood, errBad); err != nil {
		return "", nil, err
	}
	if commits, err = repo.Between(ctx, from.ID, to.ID); err != nil {
		return "", nil, err
	}
	if !slices.ContainsFunc(commits, func(c *evidence.Commit) bool { return slices.Contains(c.Parents, from.ID) }) {
		return "", nil, fmt.Errorf("%s does not come before %s here: give --good an ancestor, such as what `git merge-base` prints, "+
			"and fetch more if the clone is shallow", b.opts.Good, badRev)
	}
	return from.ID, commits, nil
}

// checkEnds finds the assertions that broke between the ends. Others may fail
// all along, since today's fixture can ask for more than old code ever did.
func (b *bisector) checkEnds(ctx context.Context, good, bad string) error {
	var ends [2]BisectStep
	for i, id := range []string{good, bad} {
		var err error
		if ends[i], err = b.try(ctx, id); err != nil {
			return err
		}
		if ends[i].Why != "" {
			return fault.Refuted.Mark(fmt.Errorf("cannot start from %s: %s; give --%s another commit", evidence.Short(id), ends[i].Why, []string{"good", "bad"}[i]))
		}
	}
	b.Assertions = slices.DeleteFunc(slices.Clone(ends[1].failed), func(title string) bool { return slices.Contains(ends[0].failed, title) })
	switch {
	case len(ends[1].failed) == 0:
		return fault.Refuted.Mark(fmt.Errorf("%s passes at the bad commit %s (run %s): commit the change that breaks it, or name another with --bad",
			b.fixture.Name, evidence.Short(bad), evidence.Short(ends[1].Run.ID)))
	case len(b.Assertions) == 0:
		return fault.Refuted.Mark(fmt.Errorf("%q already fails at the good commit %s (run %s): give --good an older one",
			ends[1].failed[0], evidence.Short(good), evidence.Short(ends[0].Run.ID)))
	}
	b.note(ends[0])
	b.note(ends[1])
	return nil
}

// try runs the fixture on a commit's code. The step has no result yet.
func (b *bisector) try(ctx context.Context, id string) (BisectStep, error) {
	code, err := b.working.At(ctx, id)
	if err != nil {
		return BisectStep{}, err
	}
	defer code.Close()
	step := BisectStep{Commit: id, Subject: code.Commit.Subject}
	task, err := code.Task(ctx, b.fixture, b.variant)
	if errors.Is(err, fs.ErrNotExist) {
		step.Why = "it has no " + b.variant.File
		return step, nil
	}
	if err != nil {
		return step, fmt.Errorf("at %s: %w", evidence.Short(id), err)
	}
	for range max(b.opts.Run.Repeat, 1) {
		run, err := RunTask(ctx, b.Project, b.runner, task, b.opts.Run)
		if err != nil {
			return step, err
		}
		step.take(run)
		if step.Why != "" || b.isBad(step) {
			break
		}
	}
	return step, nil
}

func (s *BisectStep) take(run Judged) {
	s.Run = &run.Summary
	if run.Verdict != evidence.VerdictPassed && run.Verdict != evidence.VerdictFailed {
		s.Why = "its run has the verdict " + string(run.Verdict)
	}
	occurrences := map[string]int{}
	for _, a := range run.Assertions {
		title := (&evidence.Assertion{Name: a.Name, Occurrence: occurrences[a.Name]}).Title()
		occurrences[a.Name]++
		if a.NotLoaded {
			s.Why = "its code cannot be loaded"
		}
		if a.Status == evidence.StatusFailed && !slices.Contains(s.failed, title) {
			s.failed = append(s.failed, title)
		}
	}
}

func (b *bisector) isBad(step BisectStep) bool {
	return slices.ContainsFunc(step.failed, func(title string) bool { return slices.Contains(b.Assertions, title) })
}

// note gives a step its result, and keeps it.
func (b *bisector) note(step BisectStep) BisectResult {
	switch {
	case step.Why != "":
		step.Result = BisectSkipped
	case b.isBad(step):
		step.Result = BisectBad
	default:
		step.Result = BisectGood
	}
	b.Steps = append(b.Steps, step)
	if b.opts.Each != nil {
		b.opts.Each(step)
	}
	return step.Result
}
