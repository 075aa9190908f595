package check

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/disk"
)

// Options say which code is judged, by which runs and which policy.
type Options struct {
	// Rev is the code: by default the working tree, or for an auditor the tip of the published main branch.
	Rev string
	// Base is the revision that a change is to be merged into.
	Base string
	// From is a site or an export. With no Base it has the only runs, and the check is an auditor's.
	From string
	// Runs are exports with more runs of the change, or patterns for them. They need a Base.
	Runs []string
	// Trusted take the place of the signers.
	Trusted verify.Named
	// Policy is a file that replaces the policy, and Require replaces its `require`.
	Policy  string
	Require []string
	// Accept adds to the patterns of the commits' Changes-Test trailers.
	Accept       []string
	AcceptPolicy bool
}

// A checker is one call of Check.
type checker struct {
	opts    Options
	project *project.Project
	report  Report
	rules   *rules
	// head is the code that is judged. change is nil without a base.
	head   *code
	change *change
	stores []*store
	// runs are those of all the stores, each once, oldest first.
	runs []*run
}

// Check judges the code. An error means that it could not, or that the evidence
// does not verify. p may be nil for an auditor.
func Check(ctx context.Context, p *project.Project, host project.Host, opts Options) (_ *Report, err error) {
	c := &checker{opts: opts, project: p}
	defer func() {
		if c.head != nil && c.head.trees != nil {
			c.head.close()
		}
		for _, s := range c.stores {
			err = errors.Join(err, s.Close())
		}
	}()
	switch {
	case opts.Base == "" && (len(opts.Runs) > 0 || len(opts.Accept) > 0 || opts.AcceptPolicy):
		err = errors.New("--runs, --accept and --accept-policy are about a change: name what it is merged into with --base")
	case opts.Base == "" && opts.From != "":
		err = c.openAsAuditor(ctx, host)
	default:
		err = c.openProject(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := c.judgeAll(ctx); err != nil {
		return nil, err
	}
	r := &c.report
	if repo, err := c.project.Repo(); err == nil {
		r.Dir, _ = filepath.Rel(repo.Top(), disk.RealPath(c.project.Dir))
		r.Dir = filepath.ToSlash(r.Dir)
	}
	for _, s := range r.Suites {
		slices.SortStableFunc(s.Tests, func(a, b Test) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	r.OK = len(r.Problems) == 0 && (len(r.PolicyChanges) == 0 || r.PolicyAccepted) &&
		!slices.ContainsFunc(r.Suites, func(s *Result) bool { return s.Status != Passed })
	return r, nil
}

// openProject prepares to judge the project's own working tree, or one of its commits.
func (c *checker) openProject(ctx context.Context) (err error) {
	if c.head, err = openCode(ctx, newTrees(c.project), c.opts.Rev); err != nil {
		return err
	}
	c.report.Commit, c.report.WorkingTree = c.head.commit, c.head.isWorkingTree
	c.rules = c.head.rules(ctx)
	if c.opts.Base != "" {
		if err := c.openChange(ctx); err != nil {
			return err
		}
	}
	return c.rules.override(c.opts)
}

// readCodeAndStores returns the code as each requirement sees it. Meanwhile it opens the stores, unless they are open.
func (c *checker) readCodeAndStores(ctx context.Context, needs []*need) ([]*tested, error) {
	var stores errgroup.Group
	if c.stores == nil {
		stores.Go(func() error { return c.openStores(ctx) })
	}
	all := make([]*tested, len(needs))
	var err error
	for i := 0; i < len(needs) && err == nil; i++ {
		all[i], err = c.head.seenBy(ctx, needs[i])
	}
	return all, cmp.Or(stores.Wait(), err)
}

func (c *checker) judgeAll(ctx context.Context) error {
	needs, err := c.rules.needs()
	if err != nil {
		return err
	}
	picked, err := c.readCodeAndStores(ctx, needs)
	if err != nil {
		return err
	}
	for i, n := range needs {
		if err := picked[i].pick(ctx, n, c.runsOf(n)); err != nil {
			return err
		}
	}
	if err := authenticatePicked(ctx, picked...); err != nil {
		return err
	}
	var all []*judged
	for i, n := range needs {
		j, err := c.judge(ctx, n, picked[i])
		if err != nil {
			return err
		}
		all, c.report.Suites = append(all, j), append(c.report.Suites, j.Result)
	}
	if c.change == nil {
		if c.rules.policy.Proof != "" && !c.head.isPublished {
			c.report.note("The policy's `proof` is checked only with --base.")
		}
		return nil
	}
	return c.judgeChange(ctx, all)
}
