// Package transfer moves runs into and out of a ledger: export, import, restore,
// prune, and the runs that notes pin.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/disk"
)

// Export writes the whole log and the selected runs to a file, and returns
// those runs. With no selectors it holds every run, private ones too.
func Export(ctx context.Context, p *project.Project, selectors []string, file string) ([]evidence.Summary, error) {
	if err := keys.Ready(ctx, p); err != nil {
		return nil, err
	}
	keeper, err := keys.Keeper(ctx, p)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); err == nil && info.Size() > 0 && !archive.IsExport(file) {
		return nil, fmt.Errorf("will not write over %s, which is not an export: name another file", file)
	}
	// A shard may have had nothing to run, and its export is an empty log.
	if _, err := keys.Append(ctx, p, keeper, nil); err != nil {
		return nil, err
	}
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	runs, err := selectForExport(view, selectors)
	if err != nil {
		return nil, err
	}
	var contents archive.Contents
	for _, run := range runs {
		contents.Runs = append(contents.Runs, run.ID)
	}
	contents.Retired = p.Config.Site.Retire
	if contents.Main, err = view.CurrentMainLine(ctx); err != nil {
		return nil, err
	}
	if contents.Pruned, err = view.Pruned(); err != nil {
		return nil, err
	}
	if err := verify.Outgoing(ctx, view, contents.Runs, func(evidence.Summary) error { return nil }); err != nil {
		return nil, err
	}
	return runs, disk.ReplaceWith(file, 0o644, func(out io.Writer) error {
		return errors.Join(archive.Export(out, view, contents, keeper.Signer.SignManifest), ctx.Err())
	})
}

func selectForExport(v *project.View, selectors []string) ([]evidence.Summary, error) {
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
