package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// An openSource is an [*archive.Archive] or a [*project.View].
type openSource interface {
	evidence.Source
	io.Closer
}

// openPlace opens a site's folder or address, an export, or a ledger's file. ""
// stands for the project's own ledger. p may be nil.
func openPlace(ctx context.Context, p *project.Project, place string) (openSource, error) {
	switch info, statErr := os.Stat(place); {
	case place == "" && p == nil:
		return nil, fmt.Errorf("%w here, and so no ledger: name a site's folder or address, or an export", project.ErrNoProject)
	case place == "":
		return openLedger(ctx, p, p.LedgerPath())
	case config.IsURL(place):
		return opened(archive.OpenURL(ctx, place))
	case statErr != nil:
		return nil, fmt.Errorf("%s: %w: %w", place, archive.ErrNotArchive, errors.Unwrap(statErr))
	case info.IsDir():
		return opened(archive.OpenFolder(place))
	case info.Mode().IsRegular() && isSQLite(place):
		return openLedger(ctx, p, place)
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

func openLedger(ctx context.Context, p *project.Project, path string) (openSource, error) {
	view, err := project.OpenView(ctx, p, path)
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
