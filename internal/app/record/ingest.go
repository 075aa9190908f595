package record

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/source"
)

// DefaultSuite names the run of a report that has no name for it.
const DefaultSuite = "tests"

// IngestOptions say how reports made elsewhere are filed.
type IngestOptions struct {
	Suite, Label, Format string
	// Commit is the revision that was tested, if not the one checked out.
	Commit  string
	Private bool
	// Retries says that cases of one name are attempts at one test.
	Retries bool
	// Stdin is what "-" stands for.
	Stdin io.Reader
}

// ReportFormats returns the names that IngestOptions.Format takes.
func ReportFormats() []string { return ingest.Formats() }

// Ingest records reports made elsewhere. Each argument is a file, a folder, a
// glob or "-".
func Ingest(ctx context.Context, p *project.Project, args []string, opts IngestOptions) ([]keys.Recorded, error) {
	files, err := FindReports(ctx, p, args, opts.Stdin)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	recording := Recording{
		Inputs: files.Inputs, Format: opts.Format, Retries: opts.Retries, Origin: evidence.OriginImported, Private: opts.Private,
		Series: evidence.Series{Suite: opts.Suite, Label: opts.Label}, DefaultSuite: DefaultSuite,
	}
	if opts.Commit != "" {
		if recording.Commit, err = namedCommit(ctx, p, opts.Commit); err != nil {
			return nil, err
		}
	}
	// Only reading tells which files are reports, and so do not make the tree dirty.
	var head *evidence.Commit
	var changes source.Changes
	var excused []string
	recording.Fill = func(d *evidence.Draft) (err error) {
		paths := files.rename(d.Run.Reports)
		files.nameUnread(d)
		if opts.Commit != "" {
			return nil
		}
		if excused == nil || head != nil && !slices.Equal(paths, excused) {
			head, changes, err = p.HeadChanges(ctx, paths...)
		}
		excused = paths
		if head != nil {
			d.Run.Commit = new(*head)
		}
		return err
	}
	runs, err := Record(ctx, p, recording)
	if err == nil {
		warnOfChanges(p, changes)
	}
	for _, run := range runs {
		if opts.Private && !run.Private && run.HasContent() {
			p.Warnf("run %s was already recorded, and not as private: to keep it off the site, add it to site.hide in %s", evidence.Short(run.ID), config.File)
		} else if !opts.Private && run.Private {
			p.Warnf("run %s was already recorded as private: to show it, add it to site.reveal in %s", evidence.Short(run.ID), config.File)
		}
	}
	return runs, err
}

// namedCommit takes a full id on trust where git does not know it, since
// reports are often gathered far from the repository.
func namedCommit(ctx context.Context, p *project.Project, rev string) (*evidence.Commit, error) {
	repo, err := p.Repo()
	var commit *evidence.Commit
	if err == nil {
		commit, err = repo.Commit(ctx, rev)
	}
	if err != nil && ctx.Err() == nil && regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`).MatchString(rev) {
		p.Warnf("git does not know the commit %s here, so only its id is recorded", evidence.Short(rev))
		return &evidence.Commit{ID: rev}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("--commit: %w", err)
	}
	return commit, nil
}
