package project

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
)

// IngestOptions say how reports made elsewhere are filed.
type IngestOptions struct {
	Suite, Label, Format string
	Private              bool
}

// Ingest records reports made elsewhere.
func (p *Project) Ingest(ctx context.Context, files []string, opts IngestOptions) ([]Recorded, error) {
	var inputs []ingest.Input
	var paths []string
	for _, name := range files {
		path, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
		inputs = append(inputs, ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(path) }})
	}
	commit, err := p.Head(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return p.Record(ctx, Recording{
		Inputs: inputs, Format: opts.Format, Origin: evidence.OriginImported, Private: opts.Private, Commit: commit,
		Series: evidence.Series{Suite: opts.Suite, Label: opts.Label}, DefaultSuite: "tests",
	})
}
