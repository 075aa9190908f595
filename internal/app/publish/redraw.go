package publish

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/site"
)

// Redrawn is someone's verified evidence, on pages that this program drew.
type Redrawn struct {
	verify.Outcome
	evidence *verify.Bare
	pages    archive.Memory
}

// Redraw draws the pages of src, which must stay open while they are served.
func Redraw(ctx context.Context, src *verify.Bare) (*Redrawn, error) {
	r := &Redrawn{evidence: src}
	err := site.Render(src.Archive, func(path string, data []byte) error { return errors.Join(ctx.Err(), r.pages.Put(path, data)) })
	if err == nil {
		r.Outcome, err = verify.OutcomeOf(src.Archive)
	}
	if err != nil {
		return nil, verify.RefutedUnlessInconclusive(fmt.Errorf("no pages can be drawn from this evidence: %w", err))
	}
	return r, nil
}

// Serve serves the pages and the evidence on a listener until ctx ends.
func (r *Redrawn) Serve(ctx context.Context, listener net.Listener) error {
	return serve(ctx, listener, r.get)
}

func (r *Redrawn) get(name string) (data []byte, status int) {
	var err error
	switch {
	case name == evidence.ManifestPath:
		data = r.evidence.Manifest
	case name == evidence.ManifestBundlePath:
		data = r.evidence.Bundle
	case strings.HasPrefix(name, "evidence/") && r.evidence.Archive.Owns(name):
		if data, err = r.evidence.Archive.ReadFile(name); err != nil {
			return messagePage(name, "This file is no longer the one that was verified", "", err.Error()), http.StatusBadGateway
		}
	default:
		if data, err = r.pages.Get(name, math.MaxInt32); err != nil {
			return messagePage(name, "No such page", "", "The site has no "+name+"."), http.StatusNotFound
		}
	}
	return data, http.StatusOK
}
