package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/selector"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// openAsAuditor prepares to judge a commit by someone's published evidence. Nothing in that sets a rule.
func (c *checker) openAsAuditor(ctx context.Context, host project.Host) (err error) {
	inProject := c.project != nil
	if !inProject {
		if c.project, err = project.Default(host); err != nil {
			return err
		}
	}
	if err := c.chooseAuditorsRules(ctx, inProject); err != nil {
		return err
	}
	switch _, err := c.rules.needs(); { // before a site is fetched
	case errors.Is(err, errNothingRequired):
		return fmt.Errorf("%w: name the suites that you want to have passed, with --require SUITE or --policy FILE", errNothingRequired)
	case err != nil:
		return err
	}
	src, err := c.openPublished(ctx, c.rules, true)
	if err != nil {
		return err
	}
	if err := c.readRuns(); err != nil {
		return err
	}
	c.report.Site = c.siteAddress()
	if err := c.resolve(src.Main); err != nil {
		return err
	}
	c.head = &code{trees: newTrees(c.project), commit: c.report.Commit, isPublished: true}
	if c.opts.Policy == "" || len(c.rules.project.Config.Suites) == 0 {
		c.takeSuitesFromGit(ctx)
	}
	return nil
}

// chooseAuditorsRules takes the rules from the flags. An auditor may well stand in the
// publisher's clone, so its asrun.yaml gives the policy only where no flag says anything.
func (c *checker) chooseAuditorsRules(ctx context.Context, inProject bool) error {
	p, o := c.project, c.opts
	c.rules = &rules{project: p.WithConfig(config.Config{Site: p.Config.Site}), signers: func() ([]keys.Signer, error) { return keys.Signers(p) }}
	c.rules.identities = keys.Identities(p.Config.Signers)
	if inProject && !o.Trusted.Any() && o.Policy == "" && len(o.Require) == 0 {
		here, err := openCode(ctx, newTrees(p), "")
		if err != nil {
			return err
		}
		c.rules = here.rules(ctx)
		c.rules.fixtures = followingHead(here.fixtures)
		c.report.note("The policy is that of %s: --policy and --require give your own.", p.Path(config.File))
	}
	if err := c.rules.override(o); err != nil {
		return err
	}
	if !o.Trusted.Any() && !c.rules.hasOwnSigners && len(p.Config.Signers) > 0 {
		c.report.note("The trusted signers are those of %s: --key and --identity give your own.", p.Path(config.File))
	}
	return nil
}

// followingHead leaves out the variants with a `rev`, whose runs are filed under that commit.
func followingHead(all []*runner.Fixture) (fixtures []*runner.Fixture) {
	for _, f := range all {
		follows := *f
		follows.Variants = slices.DeleteFunc(slices.Clone(f.Variants), func(v runner.Variant) bool { return v.Rev != "" })
		if len(follows.Variants) > 0 {
			fixtures = append(fixtures, &follows)
		}
	}
	return fixtures
}

// resolve finds the commit that the auditor means. Their own git goes before the publisher's word.
func (c *checker) resolve(main *evidence.MainLine) error {
	r, rev := &c.report, c.opts.Rev
	main = cmp.Or(main, new(evidence.MainLine))
	tagged := main.Tags[strings.TrimPrefix(rev, "refs/tags/")]
	switch own := c.project.RevParse(rev); {
	case rev == "" && main.Tip() == "":
		return fmt.Errorf("%s names no main branch: say which commit or tag to check", c.opts.From)
	case rev == "":
		r.Commit, r.CommitFrom = main.Tip(), FromPublisher
	case own != "":
		r.Commit, r.CommitFrom = own, FromGit
		if tagged != "" && tagged != own {
			r.Problems = append(r.Problems, fmt.Sprintf("The publisher says that %s is commit %s, but your git has %s.", rev, evidence.Short(tagged), evidence.Short(own)))
		}
	case selector.IsIDPrefix(rev) && len(c.commitsWith(rev, main)) == 1: // before a tag, which anyone can name like an id
		r.Commit, r.CommitFrom = c.commitsWith(rev, main)[0], FromAuditor
	case selector.IsIDPrefix(rev) && (len(rev) == 40 || len(rev) == 64):
		r.Commit, r.CommitFrom = rev, FromAuditor
	case tagged != "":
		r.Commit, r.CommitFrom = tagged, FromPublisher
	case rev == main.Branch && main.Tip() != "":
		r.Commit, r.CommitFrom = main.Tip(), FromPublisher
	default:
		hint := "give the commit's full id, or run this in a clone that has it"
		if len(main.Tags) > 0 {
			hint += "; " + yamlfile.Suggest(rev, slices.Sorted(maps.Keys(main.Tags)))
		}
		return fmt.Errorf("%s names no tag or single commit on the published main branch: %s", rev, hint)
	}
	return nil
}

// commitsWith returns the published commits whose ids begin so.
func (c *checker) commitsWith(prefix string, main *evidence.MainLine) []string {
	ids := slices.Clone(main.Commits)
	for _, r := range c.runs {
		ids = append(ids, r.Commit)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) }))))
}

// takeSuitesFromGit holds the runs to what the commit itself declares, where the auditor's git has it.
// That can only reject more: otherwise it is the signer's word that a command was the declared one.
func (c *checker) takeSuitesFromGit(ctx context.Context) {
	c.rules.policy.Require = c.rules.names()
	then, err := openCode(ctx, c.head.trees, c.report.Commit)
	if err != nil || !then.hasSettings {
		if len(c.rules.project.Config.Suites) == 0 {
			c.report.note("That a run's command is the suite's declared one is its signer's word. In a clone, the commit's own %s decides.", config.File)
		}
		return
	}
	then.settings.Site = c.rules.project.Config.Site
	c.rules.project = c.rules.project.WithConfig(then.settings)
	// A fixture's name then asks for each of its variants.
	for _, name := range c.rules.policy.Require {
		series := selector.ParseSeries(name)
		if f := fixtureNamed(followingHead(then.fixtures), series.Suite); f != nil && series.Variant == "" {
			c.rules.fixtures = append(c.rules.fixtures, f)
		}
	}
}
