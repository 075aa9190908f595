package project

import (
	"context"
	"fmt"

	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/site"
)

// keptNotes gives the earlier site's notes. They will be signed
// again, so this key must have signed them before.
func (p *Project) keptNotes(ctx context.Context, earlier earlierSite) notesFunc {
	return func(opts site.ResolveOptions) (map[string][]byte, []string, error) {
		if earlier.Archive == nil {
			return nil, nil, nil
		}
		keeper, err := p.Keeper(ctx)
		if err != nil {
			return nil, nil, err
		}
		manifest, bundle, err := earlier.Manifest()
		if err == nil {
			err = attest.VerifyManifest(bundle, manifest, keeper.Signer.Public())
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot keep the notes of a site that this key did not sign: %w\nLeave out --keep-notes", err)
		}
		files, cited, err := site.ResolvePublished(earlier.Archive, opts)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot keep the earlier site's notes: %w\nMend the notes, and leave out --keep-notes", err)
		}
		return files, cited, nil
	}
}
