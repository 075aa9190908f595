package transfer

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/ledger"
)

// An overlay is a ledger as it would be after importPins, without the write.
type overlay struct {
	evidence.Index
	base       *project.View
	checkpoint []byte
	leaves     [][]byte
	ring       evidence.Keyring
	runs       map[string]ledger.Record
	blobs      map[evidence.Blob]evidence.Packed
}

// WithPinned returns view with the pinned runs that it lacks. signer signs the
// checkpoint of a log that was extended or not yet started.
func WithPinned(ctx context.Context, p *project.Project, view *project.View, signer *attest.Signer) (Catalogued, error) {
	files, errPins := newPins(p, view)
	checkpoint, errHead := view.Checkpoint()
	if err := errors.Join(errPins, errHead); err != nil || len(files) == 0 && checkpoint != nil {
		return view, err
	}
	o := &overlay{base: view, runs: map[string]ledger.Record{}, blobs: map[evidence.Blob]evidence.Packed{}}
	if err := o.readBase(); err != nil {
		return nil, err
	}
	sources, err := openForImport(ctx, p, files, nil)
	if err != nil {
		return nil, err
	}
	defer sources.close()
	for record, err := range sources.records {
		if err == nil {
			err = o.add(record)
		}
		if err != nil {
			return nil, err
		}
	}
	o.ring.LogKey = signer.Public().PEM()
	if o.checkpoint, err = signer.SignCheckpoint(attest.NewTree("asrun/preview", o.leaves).At(int64(len(o.leaves)))); err != nil {
		return nil, err
	}
	o.Index, err = evidence.ReadIndex(o)
	return o, err
}

// readBase takes the receipts alone: rotations hold only in the real log, under its real key.
func (o *overlay) readBase() error {
	entries, err := evidence.ReadLog(o.base)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Receipt != nil {
			if err := o.addReceipt(*entry.Receipt); err != nil {
				return err
			}
		}
	}
	o.ring, err = o.base.Keyring()
	return err
}

func (o *overlay) addReceipt(r evidence.Receipt) error {
	leaf, err := r.Format()
	o.leaves = append(o.leaves, leaf)
	return err
}

func (o *overlay) add(r ledger.Record) error {
	known, err := o.base.Find(evidence.Query{IDPrefix: r.Run.ID})
	if _, repeated := o.runs[r.Run.ID]; err != nil || repeated || len(known) > 0 && !known[0].Withheld {
		return err
	}
	o.runs[r.Run.ID] = r
	for _, blob := range r.Blobs {
		o.blobs[blob.Blob] = blob
	}
	if !slices.ContainsFunc(o.ring.Signers, func(s evidence.Signer) bool { return s.Key == r.Signer.PEM() }) {
		o.ring.Signers = append(o.ring.Signers, evidence.Signer{Name: r.SignerName, Key: r.Signer.PEM()})
	}
	if len(known) > 0 {
		return nil
	}
	return o.addReceipt(r.Run.Receipt())
}

func (o *overlay) Checkpoint() ([]byte, error) { return o.checkpoint, nil }

func (o *overlay) Entries() ([][]byte, error) { return o.leaves, nil }

func (o *overlay) Keyring() (evidence.Keyring, error) { return o.ring, nil }

func (o *overlay) Run(id string) (header, bundle []byte, err error) {
	if r, ok := o.runs[id]; ok {
		return r.Header, r.Bundle, nil
	}
	return o.base.Run(id)
}

func (o *overlay) Packed(b evidence.Blob) (evidence.Packed, error) {
	if packed, ok := o.blobs[b]; ok {
		return packed, nil
	}
	return o.base.Packed(b)
}

func (o *overlay) Open(b evidence.Blob) (io.Reader, error) {
	if packed, ok := o.blobs[b]; ok {
		return packed.Open()
	}
	return o.base.Open(b)
}

// A Catalogued source is a ledger, perhaps with pinned runs laid over it.
type Catalogued interface {
	evidence.Source
	evidence.Catalog
}
