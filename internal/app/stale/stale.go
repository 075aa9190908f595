// Package stale says whether a recorded run tested the files as they are now, and which have changed if not.
package stale

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/source"
)

// A Tree is the working tree, to compare runs with. It must be closed.
type Tree struct {
	*execute.WorkingTree
	project *project.Project
	// surveys are the sources that a command would have, by its test patterns and mounts.
	surveys map[string]*source.Source
}

// Open lists the project's files.
func Open(ctx context.Context, p *project.Project) (*Tree, error) {
	working, err := execute.OpenWorkingTree(ctx, p)
	return &Tree{working, p, map[string]*source.Source{}}, err
}

// ErrNoFixture reports that a run's fixture, or its variant, no longer exists.
var ErrNoFixture = errors.New("the run's fixture is gone")

// ChangedSince returns "" if a run tested the files as they are now, and else says
// what has changed. It goes by content where the run has a source or holds its
// code, and otherwise by the commit and the files' times. The run must
// have a commit of this repository, and src must hold it.
func (w *Tree) ChangedSince(ctx context.Context, src evidence.Source, run *evidence.Run) (string, error) {
	var names []string
	var err error
	switch {
	case run.Origin == evidence.OriginJudged && run.Fixture != nil:
		names, err = w.sinceFixture(ctx, run)
	case run.Source != nil:
		names, err = w.sinceCommand(ctx, src, run)
	default:
		names, err = w.sinceReport(ctx, run)
	}
	if len(names) == 0 {
		return "", err
	}
	text, _ := w.project.Redactor.Text(source.ListNames(slices.Compact(slices.Sorted(slices.Values(names)))))
	return text, err
}

// unnamed stands in where something has changed, and the record cannot tell what.
var unnamed = []string{"a file that was not committed"}

// otherCommit stands in where all that is known is that the run is of another commit.
var otherCommit = []string{"the commit that is checked out"}

func (w *Tree) hasDigests(run *evidence.Run, s *source.Source) bool {
	header, _, _ := s.Header(w.project.Redactor.Text)
	return run.Source != nil && header.SourceDigests == run.Source.SourceDigests
}

func (w *Tree) sinceFixture(ctx context.Context, run *evidence.Run) ([]string, error) {
	name := run.Fixture.Name
	f, err := execute.FixtureAt(w.project, w.project.Path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && path.Dir(name) == "." && !w.Code().Checkout.Tracks(name):
		return w.differing(run.Code, w.read(run.Code)), nil // it may lie outside the project
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNoFixture
	case err != nil:
		return []string{name}, nil //nolint:nilerr // it parsed when it ran, so it has changed
	}
	variant, ok := f.Variant(run.Variant)
	if !ok || f.Name != run.Suite {
		return nil, ErrNoFixture
	}
	recorded := append([]evidence.File{*run.Fixture}, run.Code...)
	task, err := w.Task(ctx, f, variant)
	if err != nil {
		if names := w.differing(recorded, w.read(recorded)); len(names) > 0 {
			return names, nil
		}
		return nil, err
	}
	if w.hasDigests(run, task.Source) {
		return nil, nil
	}
	names := w.differing(recorded, append(task.Job.Code, runner.File{Name: name, Data: f.Source}))
	if len(names) == 0 && run.Source != nil {
		return []string{variant.File}, nil // only in a secret, which the record lacks
	}
	return names, nil
}

// read returns those of a run's files that can still be read.
func (w *Tree) read(recorded []evidence.File) (files []runner.File) {
	for _, f := range recorded {
		if data, err := fs.ReadFile(w.Code().Tree.FS, f.Name); err == nil {
			files = append(files, runner.File{Name: f.Name, Data: data})
		}
	}
	return files
}

// differing names the files that only one side has, or that would be recorded otherwise now.
func (w *Tree) differing(recorded []evidence.File, now []runner.File) (names []string) {
	then := map[string]evidence.Blob{}
	for _, f := range recorded {
		then[f.Name] = f.Blob
	}
	for _, f := range now {
		if then[f.Name].Digest != evidence.Digest(f.Data) && then[f.Name] != record.KeepSource(w.project, new(evidence.Draft), f.Name, f.Data).Blob {
			names = append(names, f.Name)
		}
		delete(then, f.Name)
	}
	return slices.AppendSeq(names, maps.Keys(then))
}

// survey returns the source that a run's command would have now. A declared suite has today's settings.
func (w *Tree) survey(ctx context.Context, run *evidence.Run) (*source.Source, error) {
	p, patterns := w.project, run.Source.Patterns
	s := suite.OfRun(p, run)
	if len(s.Tests) > 0 {
		patterns = s.Tests
	}
	read, write, err := s.Mounted(p)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q", [][]string{patterns, read, write})
	if w.surveys[key] != nil {
		return w.surveys[key], nil
	}
	sides, err := p.GlanceSides(ctx, slices.Concat(read, write)...)
	if err == nil {
		w.surveys[key] = sides.Tree(sides.Working, sides.Working, patterns).Source()
	}
	return w.surveys[key], err
}

func (w *Tree) sinceCommand(ctx context.Context, src evidence.Source, run *evidence.Run) ([]string, error) {
	now, err := w.survey(ctx, run)
	if err != nil {
		return nil, err
	}
	outputs := map[string]bool{}
	for _, name := range now.Untracked {
		outputs[name] = w.isOutput(name)
	}
	isOutput := func(name string) bool { return outputs[name] || isReportOf(run, name) }
	isNewOutput := func(name string) bool {
		return outputs[name] && w.modifiedAfter(name, run.RecordedAt) || isReportOf(run, name)
	}
	certain := slices.DeleteFunc(w.listedOnce(run, now), isOutput)
	if len(certain) == 0 && (w.hasDigests(run, now) || w.hasDigests(run, now.Without(isNewOutput)) || w.hasDigests(run, now.Without(isOutput))) {
		return nil, nil
	}
	suspects := slices.DeleteFunc(slices.Concat(now.All(), run.Source.Changed), isOutput)
	if !run.Commit.Dirty && run.Commit.ID == now.Commit.ID {
		return suspects, nil
	}
	tests, err := evidence.ReadTestFiles(src, run)
	if err != nil {
		return nil, err
	}
	for _, f := range tests {
		if !slices.Contains(now.Tests, f) {
			certain = append(certain, f.Path)
		}
	}
	for _, names := range [][]string{append(certain, w.modified(suspects, run.RecordedAt)...), suspects} {
		if len(names) > 0 {
			return names, nil
		}
	}
	if run.Commit.ID != now.Commit.ID && !run.Commit.Dirty {
		return otherCommit, nil
	}
	return unnamed, nil
}

// listedOnce returns the files that are listed as changed in the run or now, but not in both.
// It catches a change of the executable bit, which is in no digest.
func (w *Tree) listedOnce(run *evidence.Run, now *source.Source) []string {
	header, _, _ := now.Header(w.project.Redactor.Text)
	if run.Commit.ID != now.Commit.ID || run.Source.MoreChanged+header.MoreChanged > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(header.Changed, run.Source.Changed), func(name string) bool {
		isOwn := w.Code().Checkout.Role(name) != source.Counted
		return isOwn || slices.Contains(header.Changed, name) && slices.Contains(run.Source.Changed, name)
	})
}

// sinceReport judges a run that has no source. Nothing shows that it tested the
// files of any other commit than its own.
func (w *Tree) sinceReport(ctx context.Context, run *evidence.Run) ([]string, error) {
	head, changes, err := w.project.HeadChanges(ctx)
	if err != nil {
		return nil, err
	}
	if head == nil || head.ID != run.Commit.ID {
		return otherCommit, nil
	}
	changes.Untracked = slices.DeleteFunc(changes.Untracked, w.isOutput)
	names := slices.DeleteFunc(changes.All(), func(name string) bool { return isReportOf(run, name) })
	switch {
	case !run.Commit.Dirty:
		return names, nil
	case len(names) == 0:
		return unnamed, nil
	}
	return w.modified(names, run.RecordedAt), nil
}

func isReportOf(run *evidence.Run, name string) bool {
	return slices.ContainsFunc(run.Reports, func(r evidence.Report) bool { return r.Name == name })
}

// isOutput reports whether an untracked file is a report, an export, or empty, as
// is the file that a shell has just made for this command's own output.
func (w *Tree) isOutput(name string) bool {
	file := w.project.Path(name)
	info, err := os.Lstat(file)
	return err == nil && info.Mode().IsRegular() && (info.Size() == 0 || project.IsReport(file) || archive.IsExport(file))
}

func (w *Tree) modified(names []string, after time.Time) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !w.modifiedAfter(name, after) })
}

// modifiedAfter goes by a file's time, or for one that is gone by its folder's.
func (w *Tree) modifiedAfter(name string, t time.Time) bool {
	for file := w.project.Path(name); ; file = filepath.Dir(file) {
		if info, err := os.Lstat(file); err == nil || file == filepath.Dir(file) {
			return err != nil || info.ModTime().After(t)
		}
	}
}
