package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/git"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/source"
)

// trees lists the project's files once for each set of mounts and each revision.
type trees struct {
	project *project.Project
	sides   map[string]*project.Sides
	at      map[string]*source.Side
	// Suites often have the same patterns, and so the same source.
	sources map[sourceKey]*source.Source
	headers map[*source.Source]*evidence.RunSource
	// working is for the working tree's fixtures.
	working *execute.WorkingTree
	// isClean is nil until it is known whether the working tree has just its commit's files.
	isClean *bool
}

// A sourceKey is all that a suite's source depends on.
type sourceKey struct {
	side *source.Side
	// patterns are those for test files and for reports.
	patterns string
}

func newTrees(p *project.Project) *trees {
	return &trees{
		project: p, sides: map[string]*project.Sides{}, at: map[string]*source.Side{},
		sources: map[sourceKey]*source.Source{}, headers: map[*source.Source]*evidence.RunSource{},
	}
}

func (t *trees) close() {
	if t.working != nil {
		t.working.Close()
	}
}

// variantNow returns what a run of a variant would test in the working tree.
func (t *trees) variantNow(ctx context.Context, f *runner.Fixture, v runner.Variant) (*source.Source, error) {
	if t.working == nil {
		working, err := execute.OpenWorkingTree(ctx, t.project)
		if err != nil {
			return nil, err
		}
		t.working = working
	}
	task, err := t.working.Task(ctx, f, v)
	return task.Source, err
}

// treeAt returns the files that a suite, which may be nil, would get at a commit, or for "" now.
func (t *trees) treeAt(ctx context.Context, s *suite.Suite, commit string) (tree *source.Tree, err error) {
	var read, write []string
	if s != nil {
		if read, write, err = s.Mounted(t.project); err != nil {
			return nil, err
		}
	}
	beside := slices.Concat(read, write)
	var key string
	if repo, err := t.project.Repo(); err == nil {
		key = fmt.Sprintf("%q", source.Folders(repo, beside...))
	}
	if t.sides[key] == nil {
		if t.sides[key], err = t.project.GlanceSides(ctx, beside...); err != nil {
			return nil, err
		}
	}
	if t.at[key+commit] == nil {
		if t.at[key+commit], err = t.sides[key].At(ctx, commit); err != nil {
			return nil, err
		}
	}
	return t.sides[key].Tree(t.at[key+commit], t.at[key+commit], nil), nil
}

// code is the working tree or a commit, with its own settings and fixtures.
type code struct {
	*trees
	// commit is "" only for a working tree that has none.
	commit        string
	isWorkingTree bool
	// isPublished is set for an auditor's commit, of which no file is known.
	isPublished bool
	settings    config.Config
	fixtures    []*runner.Fixture
	// hasSettings is false for a commit with no asrun.yaml.
	hasSettings bool
}

// rev returns the commit's id, or "" for the working tree.
func (c *code) rev() string {
	if c.isWorkingTree {
		return ""
	}
	return c.commit
}

func openCode(ctx context.Context, t *trees, rev string) (*code, error) {
	p := t.project
	if rev == "" {
		fixtures, err := execute.AllFixtures(p, nil)
		return &code{trees: t, commit: p.RevParse("HEAD"), isWorkingTree: true, settings: p.Config, hasSettings: true, fixtures: fixtures}, err
	}
	repo, err := p.Repo()
	if err != nil {
		return nil, fmt.Errorf("cannot look at %s: %w", rev, err)
	}
	commit, err := repo.Commit(ctx, rev)
	if err != nil {
		return nil, err
	}
	tree, err := repo.Tree(ctx, commit.ID)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	c := &code{trees: t, commit: commit.ID}
	data, err := fs.ReadFile(tree, config.File)
	if c.hasSettings = err == nil; err == nil || errors.Is(err, fs.ErrNotExist) {
		c.settings, err = config.Parse(data)
	}
	if err == nil {
		c.fixtures, err = execute.AllFixtures(p.WithConfig(c.settings), tree)
	}
	if err != nil {
		return c, unreadableError{fmt.Errorf("at %s: %w", rev, err)}
	}
	return c, nil
}

// An unreadableError reports a commit whose asrun.yaml or fixtures are malformed.
type unreadableError struct{ error }

// rules returns the code's own policy, suites, fixtures and signers.
func (c *code) rules(ctx context.Context) *rules {
	r := &rules{project: c.project.WithConfig(c.settings), policy: *cmp.Or(c.settings.Policy, new(config.Policy)), fixtures: c.fixtures}
	r.identities = keys.Identities(c.settings.Signers)
	r.signers = sync.OnceValues(func() ([]keys.Signer, error) {
		return keys.ReadSigners(c.settings.Signers, func(name string) (*attest.PublicKey, error) { return c.readKey(ctx, name) })
	})
	return r
}

// readKey reads a public key as the code has it. One that lies outside the repository is read from the disk.
func (c *code) readKey(ctx context.Context, file string) (*attest.PublicKey, error) {
	repo, err := c.project.Repo()
	if c.isWorkingTree || err != nil {
		return keys.ReadPublicKey(c.project.Path(file))
	}
	name := path.Clean(filepath.ToSlash(file))
	if _, inside := repo.NameOf(c.project.Path(file)); !inside || filepath.IsAbs(file) {
		return keys.ReadPublicKey(c.project.Path(file))
	}
	entries, err := repo.Entries(ctx, c.commit, name)
	if err != nil {
		return nil, err
	}
	if mode := entries[name].Mode; mode != git.Regular && mode != git.Executable {
		return nil, fmt.Errorf("commit %s lacks the public key %s: commit it, or give it with --key", evidence.Short(c.commit), name)
	}
	text, err := repo.Content(ctx, entries[name])
	if err != nil {
		return nil, err
	}
	return attest.ParsePublicKey(string(text))
}

// variant returns the code's own version of a fixture that is needed, or nil.
func (c *code) variant(n *need) (*runner.Fixture, runner.Variant) {
	if f := fixtureNamed(c.fixtures, n.Suite); f != nil {
		if v, has := f.Variant(n.Variant); has {
			return f, v
		}
	}
	return nil, runner.Variant{}
}

// sourceOf returns what a run of a fixture or a declared suite would test here, or nil
// for anything else. patterns, if any, replace the suite's own.
func (c *code) sourceOf(ctx context.Context, n *need, patterns ...string) (*source.Source, error) {
	if c.isPublished {
		return nil, nil
	}
	if f, v := c.variant(n); n.isFixture && f != nil {
		if c.isWorkingTree {
			return c.variantNow(ctx, f, v)
		}
		tasks, err := execute.Tasks(ctx, c.project, []*runner.Fixture{f}, execute.RunOptions{Variants: []string{n.Variant}, At: c.rev(), TestsAt: c.rev()})
		if err != nil {
			return nil, err
		}
		return tasks[0].Source, nil
	}
	s := n.suite
	if s == nil && len(patterns) == 0 {
		return nil, nil
	}
	if s == nil {
		s = suite.OfRun(c.project, new(evidence.Run))
	}
	tree, err := c.treeAt(ctx, s, c.rev())
	if err != nil {
		return nil, err
	}
	if tree.Patterns = patterns; len(patterns) == 0 {
		tree.Patterns = s.Patterns(ctx, c.project, tree.Code)
	}
	key := sourceKey{tree.Code, fmt.Sprintf("%q %q", tree.Patterns, s.Reports)}
	if c.sources[key] == nil {
		c.sources[key] = s.SourceOn(ctx, tree)
	}
	return c.sources[key], nil
}

// headerOf returns a source as a run would have it.
func (t *trees) headerOf(s *source.Source) *evidence.RunSource {
	if t.headers[s] == nil {
		t.headers[s], _, _ = s.Header(t.project.Redactor.Text)
	}
	return t.headers[s]
}

func (c *code) digests(s *source.Source) evidence.SourceDigests { return c.headerOf(s).SourceDigests }

// isCommit reports whether the code has just its commit's files, so that a run with no source can be of it.
func (c *code) isCommit(ctx context.Context) (bool, error) {
	if !c.isWorkingTree {
		return true, nil
	}
	if c.isClean == nil {
		head, err := c.project.Head(ctx)
		if err != nil {
			return false, err
		}
		c.isClean = new(head != nil && !head.Dirty)
	}
	return *c.isClean, nil
}

// isPlainlyDirty reports whether a suite's source shows, with no need to ask git, that the code is not its commit.
// A file that is missing does not, since it may never have been fetched, and nor does a report that lies about.
func (c *code) isPlainlyDirty(s *source.Source) bool {
	isEdited := func(f evidence.FileDigest) bool {
		_, changed := slices.BinarySearch(s.Changed, f.Path)
		return changed
	}
	return slices.ContainsFunc(s.Code, isEdited) || slices.ContainsFunc(s.Tests, isEdited) ||
		slices.ContainsFunc(s.Untracked, func(name string) bool { return !project.IsReport(c.project.Path(name)) })
}
