package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/source"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Code is a tree to take variants from: the working tree, or a commit's.
type Code struct {
	Tree runner.Tree
	// Checkout is the working tree, which has the fixtures either way.
	Checkout *source.Checkout
	// Closer must be called for the working tree. It is nil for a commit.
	io.Closer
	// revision is nil for the working tree.
	revision *source.Revision

	project *project.Project
	// fixturesFrom is the id of the commit that the fixtures were read from, or "" for the working tree.
	fixturesFrom string
}

// Tasks reads the code of every variant that is to be run.
func Tasks(ctx context.Context, p *project.Project, fixtures []*runner.Fixture, opts RunOptions) ([]Task, error) {
	chosen, err := chooseVariants(fixtures, opts.Variants)
	if err != nil {
		return nil, err
	}
	fixtures = opts.Shard.take(fixtures, func(f *runner.Fixture) int { return len(chosen[f]) })
	codes, err := openCodes(ctx, p, slices.ContainsFunc(fixtures, (*runner.Fixture).HasInputs))
	if err != nil {
		return nil, err
	}
	defer codes.close()
	codes[""].fixturesFrom = opts.TestsAt
	var tasks []Task
	for _, f := range fixtures {
		for _, v := range chosen[f] {
			task, err := codes.task(ctx, f, v, opts.At)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}

func chooseVariants(fixtures []*runner.Fixture, names []string) (map[*runner.Fixture][]runner.Variant, error) {
	chosen := map[*runner.Fixture][]runner.Variant{}
	var known []string
	for _, f := range fixtures {
		for _, v := range f.Variants {
			known = append(known, v.Name)
			if len(names) == 0 || slices.Contains(names, v.Name) {
				chosen[f] = append(chosen[f], v)
			}
		}
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no variant is named %q; %s", name, yamlfile.Suggest(name, slices.Compact(known)))
		}
	}
	return chosen, nil
}

// FollowsCode reports whether a variant runs the code as it is, and should pass.
func FollowsCode(v runner.Variant) bool { return v.Rev == "" && v.Expect == evidence.VerdictPassed }

// OneVariant returns the variant with a name. For "" it returns a fixture's only one, or
// else its only one that follows the code and should pass. verb says what it is wanted for.
func OneVariant(f *runner.Fixture, name, verb string) (runner.Variant, error) {
	var names []string
	var chosen []runner.Variant
	for _, v := range f.Variants {
		usual := len(f.Variants) == 1 || FollowsCode(v)
		names = append(names, v.Name)
		if v.Name == name || name == "" && usual {
			chosen = append(chosen, v)
		}
	}
	if len(chosen) != 1 {
		return runner.Variant{}, fmt.Errorf("say with --variant which variant of %s to %s: %s", f.Name, verb, strings.Join(names, ", "))
	}
	return chosen[0], nil
}

// codes are the trees that have been opened, by revision. The working tree's is "".
type codes map[string]*Code

func openCodes(ctx context.Context, p *project.Project, list bool) (codes, error) {
	working, err := WorkingCode(ctx, p, list)
	return codes{"": working}, err
}

func (all codes) close() { all[""].Close() }

// task reads a variant at its own revision, or else at the given one.
func (all codes) task(ctx context.Context, f *runner.Fixture, v runner.Variant, at string) (Task, error) {
	rev := cmp.Or(v.Rev, at)
	if all[rev] == nil {
		code, err := all[""].At(ctx, rev)
		if err != nil && v.Rev != "" {
			err = fmt.Errorf("%s:%d: %w", f.Path, v.Line, err)
		}
		if err != nil {
			return Task{}, err
		}
		all[rev] = code
	}
	task, err := all[rev].Task(ctx, f, v)
	if err != nil && rev != "" {
		err = fmt.Errorf("at %s: %w", rev, err)
	}
	return task, err
}

// A WorkingTree reads variants as a run would now. It must be closed.
type WorkingTree struct{ codes codes }

// OpenWorkingTree lists the project's files.
func OpenWorkingTree(ctx context.Context, p *project.Project) (*WorkingTree, error) {
	codes, err := openCodes(ctx, p, true)
	return &WorkingTree{codes}, err
}

// Code returns the files on the disk.
func (w *WorkingTree) Code() *Code { return w.codes[""] }

// Task reads a variant from the disk, or from its own revision if it has one.
func (w *WorkingTree) Task(ctx context.Context, f *runner.Fixture, v runner.Variant) (Task, error) {
	return w.codes.task(ctx, f, v, "")
}

// Close releases the trees that were opened.
func (w *WorkingTree) Close() { w.codes.close() }

// WorkingCode returns the working tree. It lists the files only if list is set,
// since without git that means walking the folder.
func WorkingCode(ctx context.Context, p *project.Project, list bool) (*Code, error) {
	open := p.UnlistedCheckout
	if list {
		open = func(ctx context.Context) (*source.Checkout, error) { return p.Checkout(ctx) }
	}
	checkout, err := open(ctx)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.Dir) // no link leads out of it
	if err != nil {
		return nil, err
	}
	code := &Code{Tree: runner.Tree{FS: root.FS(), Reserved: p.ReservedFolders()}, Checkout: checkout, Closer: root, project: p}
	if list {
		code.Tree.Files = p.Without(checkout.Files(), project.OwnNotes) // notes show expected values
	}
	return code, nil
}

// At returns the project's folder at a revision.
func (c *Code) At(ctx context.Context, rev string) (*Code, error) {
	if _, err := c.project.Repo(); err != nil {
		return nil, fmt.Errorf("cannot take code from %s: %w", rev, err)
	}
	revision, err := c.Checkout.Revision(ctx, rev)
	if err != nil {
		return nil, err
	}
	files := c.project.Without(revision.Files(), project.OwnSecrets|project.OwnNotes)
	past := *c
	past.Tree, past.revision, past.Closer = runner.Tree{FS: revision, Files: files, Reserved: c.Tree.Reserved, Past: true}, revision, nil
	return &past, nil
}

// WithFixturesOf returns the same code, for fixtures that were read from the commit
// with an id, or for "" from the working tree.
func (c *Code) WithFixturesOf(id string) *Code {
	same := *c
	same.fixturesFrom = id
	return &same
}

// Task reads a variant's code, and works out its source from the bytes that were read.
func (c *Code) Task(ctx context.Context, f *runner.Fixture, v runner.Variant) (Task, error) {
	wants := func(name string, isFolder bool) bool { return f.Wants(c.Tree, name, isFolder) }
	if c.revision != nil {
		if err := c.revision.Load(ctx, v.File, wants); err != nil {
			return Task{}, err
		}
	}
	job, err := f.Job(v, c.Tree)
	if err != nil {
		return Task{}, err
	}
	variant := VariantOf(job)
	variant.FixtureFrom, variant.Wants = c.fixturesFrom, wants
	// Inputs that are asrun's own are no part of the source. The variant's file always is.
	inputs := job.Code[1:]
	job.Code, variant.Code = job.Code[:1:1], variant.Code[:1]
	for _, file := range inputs {
		switch own := c.Checkout.Role(file.Name) == source.AsCommitted; {
		case !own:
			variant.Code = append(variant.Code, source.File(file))
		case c.revision != nil:
		case !c.Checkout.Tracks(file.Name):
			continue
		default:
			if file.Data, err = c.Checkout.Committed(ctx, file.Name); err != nil {
				return Task{}, err
			}
		}
		job.Code = append(job.Code, file)
	}
	task := Task{Job: job}
	if c.revision == nil {
		task.Source, err = c.Checkout.OfVariant(ctx, variant)
	} else {
		task.Source, err = c.revision.OfVariant(ctx, variant)
	}
	return task, err
}

// VariantOf returns a job's files.
func VariantOf(job *runner.Job) source.Variant {
	v := source.Variant{Fixture: source.File{Name: job.Fixture.Path, Data: job.Fixture.Source}, Omitted: job.Omitted}
	for _, file := range job.Code {
		v.Code = append(v.Code, source.File(file))
	}
	return v
}
