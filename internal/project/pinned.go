package project

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/ledger"
)

// pinnedSuffix ends the name of the export that `note pin` writes beside a note.
const pinnedSuffix = ".evidence"

// pins returns the paths of the notes' exports.
func (p *Project) pins() []string {
	entries, _ := os.ReadDir(p.Path(NotesDir)) // a project need have no notes
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), pinnedSuffix) {
			files = append(files, filepath.Join(p.Path(NotesDir), entry.Name()))
		}
	}
	return files
}

// newPins returns the notes' exports that hold a run which view lacks. The
// others are left alone, so a pin keeps working after its signer has left.
func (p *Project) newPins(view *View) ([]string, error) {
	var files []string
	for _, file := range p.pins() {
		a, err := archive.OpenExport(file)
		if err != nil {
			return nil, damagedArchive(file, err)
		}
		if slices.ContainsFunc(a.RunIDs(), func(id string) bool {
			_, _, err := view.Run(id)
			return errors.Is(err, evidence.ErrWithheld)
		}) {
			files = append(files, file)
		}
		if err := a.Close(); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// importPins brings the notes' pinned runs into the ledger, and starts the log if need be.
func (p *Project) importPins(ctx context.Context) error {
	view, err := p.View(ctx)
	if err != nil {
		return err
	}
	files, err := p.newPins(view)
	if err := errors.Join(err, view.Close()); err != nil {
		return err
	}
	_, err = p.importFrom(ctx, files, nil)
	return err
}

// pinsFirst imports the pinned runs ahead of newer ones. The newest run is the
// last in the log, so a pinned pass that came in later would hide a fresh
// failure. A pin that cannot be imported is for `publish` to report.
func (p *Project) pinsFirst(ctx context.Context) {
	if len(p.pins()) > 0 {
		_ = p.importPins(ctx)
	}
}

// An overlay is a ledger as it would be after importPins, without the write.
type overlay struct {
	evidence.Index
	base       *View
	checkpoint []byte
	leaves     [][]byte
	ring       evidence.Keyring
	runs       map[string]ledger.Record
	blobs      map[evidence.Blob]evidence.Packed
}

// withPinned returns view with the pinned runs that it lacks. signer signs the
// checkpoint of a log that was extended or not yet started.
func (p *Project) withPinned(ctx context.Context, view *View, signer *attest.Signer) (catalogued, error) {
	files, errPins := p.newPins(view)
	checkpoint, errHead := view.Checkpoint()
	if err := errors.Join(errPins, errHead); err != nil || len(files) == 0 && checkpoint != nil {
		return view, err
	}
	o := &overlay{base: view, runs: map[string]ledger.Record{}, blobs: map[evidence.Blob]evidence.Packed{}}
	if err := o.readBase(); err != nil {
		return nil, err
	}
	sources, err := p.openForImport(ctx, files, nil)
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

func (o *overlay) Checkpoint() ([]byte, error)        { return o.checkpoint, nil }
func (o *overlay) Entries() ([][]byte, error)         { return o.leaves, nil }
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
