package execute

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/sandboxes"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/runner"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// ReplayOptions are the replayer's own. Nothing in the evidence changes them.
type ReplayOptions struct {
	// From is a site's folder or address or an export, or "" for the ledger.
	From string
	// Keys name the files of the keys to trust, in place of the project's signers.
	Keys    []string
	Sandbox sandbox.Kind
}

// Replayed compares a recorded run with what its code does now.
type Replayed struct {
	// Same means that every assertion had the same result.
	Same bool             `json:"same"`
	Run  evidence.Summary `json:"run"`
	// Verdict and Counts are the replay's.
	Verdict    evidence.Verdict    `json:"verdict"`
	Counts     evidence.Counts     `json:"counts"`
	Assertions []ReplayedAssertion `json:"assertions"`
	// Environment lists what was different about where the two took place.
	Environment []Difference `json:"environment"`
}

// Replay verifies a judged run and runs its recorded code against its recorded
// fixture. It records nothing and needs no private key. p may be nil.
func Replay(ctx context.Context, p *project.Project, selector string, opts ReplayOptions, host project.Host) (*Replayed, error) {
	if p == nil && opts.From == "" {
		return nil, fmt.Errorf("%w here, and so no ledger: name a site or an export with --from", project.ErrNoProject)
	}
	trusted, err := verify.TrustedKeys(p, opts.Keys)
	if err != nil {
		return nil, err
	}
	src, err := verify.Open(ctx, p, opts.From, verify.Checks{Trusted: trusted})
	if err != nil {
		return nil, err
	}
	defer src.Close()
	summary, err := evidence.SelectOne(src, selector, p.RevParse)
	if err != nil {
		return nil, err
	}
	run, err := src.Recounted(summary.ID)
	if err != nil {
		return nil, err
	}
	job, err := recordedJob(src, run)
	if err != nil {
		return nil, fmt.Errorf("run %s cannot be replayed: %w", evidence.Short(run.ID), err)
	}
	recorded, err := evidence.Collect(evidence.Assertions(src, run))
	if err != nil {
		return nil, verify.RefutedUnlessInconclusive(err)
	}
	if p == nil {
		if p, err = project.Default(host); err != nil {
			return nil, err
		}
	}
	out, err := runForeign(ctx, p, job, opts.Sandbox)
	if err != nil {
		return nil, err
	}
	return compareReplay(run.Summary(summary.Index), run.Environment, recorded, out, p.Redactor), nil
}

// runForeign runs a stranger's job under the project's settings.
func runForeign(ctx context.Context, p *project.Project, job *runner.Job, kind sandbox.Kind) (*runner.Outcome, error) {
	r, err := NewRunner(ctx, p, kind, 0)
	if err != nil {
		return nil, err
	}
	r.Foreign = true
	if !r.Backend.Traits().Confined {
		p.Warnf("the recorded code runs with no sandbox")
	}
	out, err := r.Run(ctx, job)
	return out, sandboxes.Error(err)
}

// recordedJob rebuilds a run's job from its evidence, by the same rules as from
// a working tree. So a record whose code holds the answers does not get them here.
func recordedJob(src evidence.Source, run *evidence.Run) (*runner.Job, error) {
	if run.Origin != evidence.OriginJudged || run.Fixture == nil || len(run.Code) == 0 {
		return nil, fmt.Errorf("it was %s, and only the judged run of a fixture holds its code", run.Origin)
	}
	files, err := recordedFiles(src, append([]evidence.File{*run.Fixture}, run.Code...))
	if err != nil {
		return nil, err
	}
	f, err := runner.Parse(run.Fixture.Name, files[run.Fixture.Name].Data)
	if err != nil {
		return nil, err
	}
	variant, ok := f.Variant(run.Variant)
	switch {
	case f.Fingerprint() != run.Fingerprint || f.Len() != run.Counts.Total:
		return nil, fault.Refuted.Mark(fmt.Errorf("its fixture has the fingerprint %s, not the run's %s", evidence.Short(f.Fingerprint()), evidence.Short(run.Fingerprint)))
	case !ok || variant.File != run.Code[0].Name:
		return nil, fault.Refuted.Mark(fmt.Errorf("its fixture has no variant %q with the file %s", run.Variant, run.Code[0].Name))
	}
	return f.Job(variant, runner.Tree{FS: files, Files: slices.Sorted(maps.Keys(files)), Past: true})
}

func recordedFiles(src evidence.Source, list []evidence.File) (memfs.FS, error) {
	const most = 256 << 20
	files, room := memfs.FS{}, int64(most)
	for _, file := range list {
		_, repeated := files[file.Name]
		room -= file.Size
		switch {
		case file.Redacted > 0:
			return nil, fmt.Errorf("a secret was redacted from %s, so the record does not hold what ran", file.Name)
		case !fs.ValidPath(file.Name) || !filepath.IsLocal(file.Name) || repeated:
			return nil, fault.Refuted.Mark(fmt.Errorf("%q is not the name of one file inside a project", file.Name))
		case room < 0:
			return nil, fmt.Errorf("its files are larger than %d MiB", most>>20)
		}
		data, err := evidence.ReadBlob(src, file.Blob)
		if err != nil {
			return nil, verify.RefutedUnlessInconclusive(fmt.Errorf("%s: %w", file.Name, err))
		}
		files[file.Name] = memfs.File{Data: data}
	}
	return files, nil
}
