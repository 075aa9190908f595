package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/site"
)

// PruneOptions choose the runs to erase: those that Selectors name, and those
// that no note or remaining proof needs and were recorded more than OlderThan ago, unless that is zero.
type PruneOptions struct {
	Selectors []string
	OlderThan time.Duration
	DryRun    bool
}

// Pruned is what [Prune] did, or would do.
type Pruned struct {
	// Runs are as they were before.
	Runs []evidence.Summary `json:"runs"`
	// Shared counts the blobs that stay because other runs hold the same bytes.
	Shared int `json:"shared"`
	// Copies are the project's sites and pinned notes that still hold one of the runs.
	Copies []string `json:"copies"`
}

// Prune erases runs' content from the ledger and keeps their receipts. It also
// erases whatever killed publishes and exports left behind.
func Prune(ctx context.Context, p *project.Project, opts PruneOptions) (*Pruned, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := selectForPrune(p, view, opts)
	// An open snapshot would keep the old pages alive in the WAL.
	if err := errors.Join(err, view.Close()); err != nil {
		return nil, err
	}
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	done := &Pruned{Runs: runs, Copies: copiesOf(p, ids)}
	if opts.DryRun {
		return done, nil
	}
	if !disk.Exists(p.LedgerPath()) {
		return done, eraseLeftovers(ctx, p)
	}
	l, err := p.Writable(ctx)
	if err != nil {
		return nil, err
	}
	shared, err := l.Prune(ctx, ids)
	done.Shared = len(shared)
	return done, errors.Join(err, eraseLeftovers(ctx, p))
}

func selectForPrune(p *project.Project, view *project.View, opts PruneOptions) ([]evidence.Summary, error) {
	var old, named []evidence.Summary
	if opts.OlderThan > 0 {
		var err error
		if old, err = uncitedBefore(p, view, p.Now().Add(-opts.OlderThan)); err != nil {
			return nil, err
		}
	}
	for _, selector := range opts.Selectors {
		found, err := view.Select(selector)
		if err != nil {
			return nil, err
		}
		named = append(named, found...)
	}
	runs, err := spareProofs(view, old, named)
	return oldestFirst(runs), err
}

func uncitedBefore(p *project.Project, view *project.View, cutoff time.Time) ([]evidence.Summary, error) {
	_, cited, err := site.Resolve(p.Notes(view), site.ResolveOptions{Catalog: view, RevParse: p.RevParse, Drafts: true})
	if err != nil {
		return nil, fault.Refused.Mark(fmt.Errorf("cannot tell which runs the notes need, so nothing was erased: %w", err))
	}
	all, err := view.Find(evidence.Query{Proofs: true})
	old := slices.DeleteFunc(all, func(s evidence.Summary) bool { return s.Pruned || !s.RecordedAt.Before(cutoff) })
	uncited := slices.DeleteFunc(old, func(s evidence.Summary) bool { return slices.Contains(cited, s.ID) })
	if kept := len(old) - len(uncited); kept > 0 {
		p.Warnf("notes cite %d of the old runs, which stay: name one by its id to erase it", kept)
	}
	return uncited, err
}

// copiesOf looks in the places that the project knows of. One that cannot be
// read is listed too, since it may hold a copy.
func copiesOf(p *project.Project, ids []string) []string {
	wanted := slices.Sorted(slices.Values(ids))
	sites := slices.DeleteFunc(targets(p), func(path string) bool { return !isFolder(path) })
	var copies []string
	for _, place := range slices.Concat(sites, p.Pins()) {
		open := archive.OpenFolder
		if strings.HasSuffix(place, project.PinnedSuffix) {
			open = archive.OpenExport
		}
		a, err := open(place)
		if errors.Is(err, archive.ErrNotArchive) {
			continue
		}
		if err != nil || slices.ContainsFunc(a.RunIDs(), func(id string) bool { _, ok := slices.BinarySearch(wanted, id); return ok }) {
			copies = append(copies, place)
		}
		if err == nil {
			a.Close()
		}
	}
	return copies
}
