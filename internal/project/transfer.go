package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/ledger"
)

// Export writes the whole log and the selected runs to a file, and returns
// those runs. With no selectors it holds every run, private ones too.
func (p *Project) Export(ctx context.Context, selectors []string, file string) ([]evidence.Summary, error) {
	if err := p.Ready(ctx); err != nil {
		return nil, err
	}
	keeper, err := p.Keeper(ctx)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); err == nil && info.Size() > 0 && !archive.IsExport(file) {
		return nil, fmt.Errorf("will not write over %s, which is not an export: name another file", file)
	}
	// A shard may have had nothing to run, and its export is an empty log.
	if _, err := p.append(ctx, keeper, nil); err != nil {
		return nil, err
	}
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	runs, err := view.selectForExport(selectors)
	if err != nil {
		return nil, err
	}
	var contents archive.Contents
	for _, run := range runs {
		contents.Runs = append(contents.Runs, run.ID)
	}
	if contents.Pruned, err = view.Pruned(); err != nil {
		return nil, err
	}
	if err := checkChosen(ctx, view, contents.Runs, func(evidence.Summary) error { return nil }); err != nil {
		return nil, err
	}
	return runs, disk.ReplaceWith(file, 0o644, func(out io.Writer) error {
		return errors.Join(archive.Export(out, view, contents, keeper.Signer.SignManifest), ctx.Err())
	})
}

func (v *View) selectForExport(selectors []string) ([]evidence.Summary, error) {
	var runs []evidence.Summary
	if len(selectors) == 0 {
		all, err := v.Find(evidence.Query{})
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(all, func(s evidence.Summary) bool { return !s.HasContent() })
	}
	for _, selector := range selectors {
		found, err := v.Select(selector)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(found, func(s evidence.Summary) bool { return !s.HasContent() }); i >= 0 {
			return nil, fmt.Errorf("%q is run %s, of which this ledger has only the receipt", selector, evidence.Short(found[i].ID))
		}
		runs = append(runs, found...)
	}
	return oldestFirst(runs), nil
}

// oldestFirst sorts runs, and keeps each once.
func oldestFirst(runs []evidence.Summary) []evidence.Summary {
	slices.SortFunc(runs, func(a, b evidence.Summary) int { return int(a.Index - b.Index) })
	return slices.Compact(runs)
}

// openWhole is OpenVerified that also reads every file and blob.
func (p *Project) openWhole(ctx context.Context, place string, keys []*attest.PublicKey) (*Verified, error) {
	src, err := p.open(ctx, place)
	if err != nil {
		return nil, damagedArchive(place, err)
	}
	whole := &Verified{Source: src, Closer: src}
	if a, ok := src.(*archive.Archive); ok {
		var found Verification
		if whole.report, err = found.checkEvidence(ctx, a, audit.Options{Trusted: keys}, p.Host); err == nil {
			whole.report.Problems = found.faults()
		}
	} else {
		whole.report, err = audit.Check(ctx, src, audit.Options{Trusted: keys})
	}
	if err == nil {
		err = refusal(place, whole.report)
	}
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	return whole, nil
}

// faults returns the problems that bear on evidence. A file that was added
// beside a site, such as a branch's README, is never read and does no harm.
func (v *Verification) faults() []audit.Problem {
	var problems []audit.Problem
	for _, p := range v.Problems {
		if p.Problem.Problem != archive.ErrAdded.Error() {
			problems = append(problems, p.Problem)
		}
	}
	return problems
}

// importSources have been verified whole, and all their signers are known.
type importSources []*Verified

func (p *Project) openForImport(ctx context.Context, places, keyFiles []string) (importSources, error) {
	keys, err := p.trustedKeys(keyFiles)
	if err != nil {
		return nil, err
	}
	var sources importSources
	for _, place := range places {
		src, err := p.openWhole(ctx, place, keys)
		if err == nil {
			sources = append(sources, src)
			err = checkSigners(place, src.report, keys)
		}
		if err != nil {
			sources.close()
			return nil, err
		}
	}
	return sources, nil
}

// checkSigners asks more than verify does. There the log's key vouches for its
// signers; here this project's key would come to vouch for them.
func checkSigners(place string, report *audit.Report, keys []*attest.PublicKey) error {
	known := slices.Concat(keys, report.LogKeys)
	for _, run := range report.Runs {
		if !slices.ContainsFunc(known, run.Signer.Equal) {
			return Refuted.Mark(fmt.Errorf("%s has run %s from an unknown signer: key %s\nIf you trust that key, list it with `asrun key add`",
				place, evidence.Short(run.ID), evidence.Short(run.Signer.ID())))
		}
	}
	return nil
}

func (s importSources) close() {
	for _, src := range s {
		src.Close()
	}
}

func (s importSources) records(yield func(ledger.Record, error) bool) {
	for _, src := range s {
		for _, run := range src.report.Runs {
			if !yield(ledger.ReadRecord(src, run.ID)) {
				return
			}
		}
	}
}

// Import verifies sites, exports or other ledgers, and appends the runs of
// theirs that this log lacks: all of them, or none.
func (p *Project) Import(ctx context.Context, places, keyFiles []string) ([]Recorded, error) {
	p.pinsFirst(ctx)
	return p.importFrom(ctx, places, keyFiles)
}

func (p *Project) importFrom(ctx context.Context, places, keyFiles []string) ([]Recorded, error) {
	keeper, err := p.Keeper(ctx)
	if err != nil {
		return nil, err
	}
	signers, err := p.Signers()
	if err != nil {
		return nil, err
	}
	sources, err := p.openForImport(ctx, places, keyFiles)
	if err != nil {
		return nil, err
	}
	defer sources.close()
	return p.append(ctx, keeper, func(yield func(ledger.Record, error) bool) {
		for record, err := range sources.records {
			// A signer's name here is this project's to give, not the source's.
			if i := slices.IndexFunc(keysOf(signers), func(key *attest.PublicKey) bool { return key.Equal(record.Signer) }); i >= 0 {
				record.SignerName = signers[i].Name
			}
			if !yield(record, err) {
				return
			}
		}
	})
}

// Restored is what [Project.Restore] did.
type Restored struct {
	// Runs gained their content.
	Runs []evidence.Summary `json:"runs"`
	// Entries is the size of the log, and Withheld the number of runs of which the source had only a receipt.
	Entries  int64 `json:"entries"`
	Withheld int   `json:"withheld"`
}

// Restore verifies a site or an export and adopts its log whole. It needs no
// key, and changes nothing unless it succeeds.
func (p *Project) Restore(ctx context.Context, place string, keyFiles []string) (*Restored, error) {
	keys, err := p.trustedKeys(keyFiles)
	if err != nil {
		return nil, err
	}
	src, err := p.openWhole(ctx, place, keys)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	l, err := p.writable(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := l.Restore(ctx, src)
	if errors.Is(err, attest.ErrNotExtended) {
		return nil, fmt.Errorf("will not restore from %s, because this ledger has entries that it lacks: %w\n"+
			"`asrun import` appends its runs to this log instead. To adopt its log, `asrun export` your runs, move %s aside, restore, and import them", place, err, StateDir)
	}
	return &Restored{runs, src.report.Checkpoint.Size, src.report.Withheld}, err
}
