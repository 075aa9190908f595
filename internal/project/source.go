package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
)

func isURL(place string) bool {
	return strings.HasPrefix(place, "http://") || strings.HasPrefix(place, "https://")
}

// An openSource is an [*archive.Archive] or a [*View].
type openSource interface {
	evidence.Source
	io.Closer
}

// open opens a site's folder or address, an export, or a ledger's file. ""
// stands for the project's own ledger. p may be nil.
func (p *Project) open(ctx context.Context, place string) (openSource, error) {
	switch info, statErr := os.Stat(place); {
	case place == "" && p == nil:
		return nil, fmt.Errorf("%w here, and so no ledger: name a site's folder or address, or an export", ErrNoProject)
	case place == "":
		return p.openLedger(ctx, p.LedgerPath())
	case isURL(place):
		return opened(archive.OpenURL(ctx, place))
	case statErr != nil:
		return nil, fmt.Errorf("%s: %w: %w", place, archive.ErrNotArchive, errors.Unwrap(statErr))
	case info.IsDir():
		return opened(archive.OpenFolder(place))
	case info.Mode().IsRegular() && isSQLite(place):
		return p.openLedger(ctx, place)
	default:
		return opened(archive.OpenExport(place))
	}
}

// opened keeps a nil pointer from becoming an interface that is not nil.
func opened(a *archive.Archive, err error) (openSource, error) {
	if err != nil {
		return nil, err
	}
	return a, nil
}

func isSQLite(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(magic))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == magic
}

func (p *Project) openLedger(ctx context.Context, path string) (openSource, error) {
	view, err := openView(ctx, p, path)
	if err != nil {
		return nil, err
	}
	checkpoint, err := view.Checkpoint()
	if err == nil && checkpoint == nil {
		if leaves, _ := view.Entries(); len(leaves) == 0 {
			err = fmt.Errorf("nothing is recorded in %s yet: `asrun run`, `asrun exec` and `asrun ingest` record runs", path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, view.Close())
	}
	return view, nil
}

// trustedKeys returns the keys in the given files, or else the project's signers.
func (p *Project) trustedKeys(files []string) ([]*attest.PublicKey, error) {
	if len(files) == 0 {
		signers, err := p.Signers()
		return keysOf(signers), err
	}
	keys := make([]*attest.PublicKey, len(files))
	for i, file := range files {
		var err error
		if keys[i], err = ReadPublicKey(file); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// A Verified source has a sound log and run headers, under a trusted key. It
// must be closed.
type Verified struct {
	evidence.Source
	evidence.Index
	io.Closer
	report *audit.Report
}

// OpenVerified opens a site's folder or address, an export, a ledger's file,
// or for "" the project's own ledger, and checks its log and the signature of
// every run against the keys in keyFiles, or else the project's signers.
// Blobs are checked as they are read. p may be nil.
func (p *Project) OpenVerified(ctx context.Context, place string, keyFiles []string) (*Verified, error) {
	keys, err := p.trustedKeys(keyFiles)
	if err != nil {
		return nil, err
	}
	src, err := p.open(ctx, place)
	if err != nil {
		return nil, damagedArchive(place, err)
	}
	v := &Verified{Source: src, Closer: src}
	if v.report, err = audit.Check(ctx, src, audit.Options{Trusted: keys, HeadersOnly: true}); err == nil {
		err = refusal(place, v.report)
	}
	if err == nil {
		v.Index, err = evidence.ReadIndex(src)
	}
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	return v, nil
}

// Recounted returns a run's header, after checking that its assertions bear it out.
func (v *Verified) Recounted(id string) (*evidence.Run, error) {
	run, err := evidence.ReadRun(v, id)
	if err != nil {
		return nil, err
	}
	if _, err := evidence.Recount(v, run); err != nil {
		return nil, refutedUnlessInconclusive(fmt.Errorf("run %s does not verify: %w", evidence.Short(id), err))
	}
	return run, nil
}

func refutedUnlessInconclusive(err error) error {
	if audit.Inconclusive(err) || Classify(err) == Unfinished {
		return err
	}
	return Refuted.Mark(err)
}

// isFault tells an archive that is there and broken from one that could not be opened at all.
func isFault(err error) bool {
	return err != nil && !audit.Inconclusive(err) && !errors.Is(err, archive.ErrNotArchive) && audit.ProblemOf("", err).Path != ""
}

func damagedArchive(place string, err error) error {
	if isFault(err) {
		return problemsError(place, []audit.Problem{audit.ProblemOf("", err)})
	}
	return err
}

func placeName(place string) string {
	if place == "" {
		return "the ledger"
	}
	return place
}

// refusal says why a source may not be used, if it may not.
func refusal(place string, report *audit.Report) error {
	switch {
	case len(report.Problems) > 0:
		return problemsError(place, report.Problems)
	case !report.Trusted:
		return Refuted.Mark(fmt.Errorf("%s is consistent, but its signer is unknown: key %s\n"+
			"If you trust that key, get it from its holder and give it with --key, or list it with `asrun key add`",
			placeName(place), evidence.Short(report.LogKeys[len(report.LogKeys)-1].ID())))
	}
	return nil
}

func problemsError(place string, problems []audit.Problem) error {
	const most = 5
	text := placeName(place) + " does not verify:"
	for _, problem := range problems[:min(len(problems), most)] {
		text += "\n  " + problem.Path + ": " + problem.Problem
	}
	if len(problems) > most {
		text += fmt.Sprintf("\n  and %d more: `asrun verify` lists them all", len(problems)-most)
	}
	return Refuted.Mark(errors.New(text))
}
