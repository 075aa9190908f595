package record

import (
	"context"
	"io"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// Rehearse gives each the runs that [Record] would record. It signs and records nothing.
func Rehearse(ctx context.Context, p *project.Project, r Recording, each func(*evidence.Run, []*evidence.Assertion)) error {
	drafts, err := Read(ctx, p, r)
	if err != nil {
		return err
	}
	for _, draft := range drafts {
		sealed, err := Seal(p, draft, r)
		if err != nil {
			return err
		}
		assertions, err := evidence.Collect(evidence.Assertions(oneBlob{content: sealed.Blobs[0]}, sealed.Run))
		if err != nil {
			return err
		}
		each(sealed.Run, assertions)
	}
	return nil
}

// A oneBlob is a source that can do nothing but open one blob.
type oneBlob struct {
	evidence.Source
	content evidence.Packed
}

func (s oneBlob) Open(evidence.Blob) (io.Reader, error) { return s.content.Open() }
