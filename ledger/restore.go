package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
)

// ReadRecord copies a run out of a source. It checks the run's signature
// against the source's own keyring, and its content against its header;
// whether to trust that key is the caller's question.
func ReadRecord(src evidence.Source, id string) (Record, error) {
	header, bundle, err := src.Run(id)
	if err != nil {
		return Record{}, err
	}
	r := Record{Sealed: &evidence.Sealed{Header: header}, Bundle: bundle}
	if r.Run, err = evidence.ReadRun(src, id); err != nil {
		return Record{}, err
	}
	if r.Signer, r.SignerName, err = signerOf(src, r); err != nil {
		return Record{}, err
	}
	for _, b := range r.Run.Blobs() {
		packed, err := src.Packed(b)
		if err == nil {
			// Other runs will share this blob on the strength of its digest.
			err = packed.Verify()
		}
		if err != nil {
			return Record{}, err
		}
		r.Blobs = append(r.Blobs, packed)
	}
	r.Outline, err = evidence.Recount(src, r.Run)
	return r, err
}

func signerOf(src evidence.Source, r Record) (*attest.PublicKey, string, error) {
	ring, err := src.Keyring()
	if err != nil {
		return nil, "", err
	}
	for _, signer := range ring.Signers {
		key, err := attest.ParsePublicKey(signer.Key)
		if err == nil {
			_, err = attest.VerifyRun(r.Bundle, r.Run, key)
		}
		if !errors.Is(err, attest.ErrUnknownSigner) {
			return key, signer.Name, err
		}
	}
	return nil, "", attest.ErrUnknownSigner
}

// Restore adopts the log of src whole, with the runs that src has, if this
// ledger's log is empty or a prefix of it; otherwise the error is
// [attest.ErrNotExtended]. It needs no key, changes nothing unless it
// succeeds, and returns the runs that gained content. The caller audits src first.
func (l *Ledger) Restore(ctx context.Context, src evidence.Source) ([]evidence.Summary, error) {
	var restored []evidence.Summary
	err := l.write(ctx, func(w *writer) error {
		if err := w.adoptLog(src); err != nil {
			return err
		}
		all, err := w.Find(evidence.Query{Proofs: true})
		if err != nil {
			return err
		}
		for i := len(all) - 1; i >= 0; i-- {
			if !all[i].Withheld {
				continue
			}
			summary, err := w.adoptRun(src, all[i])
			if err != nil {
				return fmt.Errorf("run %s: %w", evidence.Short(all[i].ID), err)
			}
			if summary.HasContent() {
				restored = append(restored, summary)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return restored, nil
}

func (w *writer) adoptLog(src evidence.Source) error {
	signed, errCheckpoint := src.Checkpoint()
	leaves, errEntries := src.Entries()
	ring, errKeyring := src.Keyring()
	if err := errors.Join(errCheckpoint, errEntries, errKeyring); err != nil {
		return err
	}
	key, err := attest.ParsePublicKey(ring.LogKey)
	if err != nil {
		return err
	}
	head, err := attest.VerifyCheckpoint(signed, key)
	if err != nil {
		return err
	}
	tree := attest.NewTree(head.Origin, leaves)
	if tree.At(int64(len(leaves))) != head {
		return errors.New("its entries are not those that its checkpoint signs")
	}
	if _, err := w.loadHead(); err != nil {
		return err
	}
	if w.head.Size > 0 {
		if err := tree.Extends(w.head); err != nil {
			return err
		}
	}
	for _, leaf := range leaves[w.head.Size:] {
		if err := w.putEntry(leaf); err != nil {
			return err
		}
	}
	w.head = head
	return errors.Join(w.putHead(signed, key), w.adoptSigners(ring))
}

func (w *writer) adoptSigners(ring evidence.Keyring) error {
	for _, signer := range ring.Signers {
		key, err := attest.ParsePublicKey(signer.Key)
		if err != nil {
			return err
		}
		if err := w.putSigner(key, signer.Name); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) adoptRun(src evidence.Source, s evidence.Summary) (evidence.Summary, error) {
	switch record, err := ReadRecord(src, s.ID); {
	case errors.Is(err, evidence.ErrPruned):
		return w.markPruned(s)
	case errors.Is(err, evidence.ErrWithheld):
		return s, nil
	case err != nil:
		return s, err
	default:
		result, err := w.append(repeat{Record: record})
		return result.Summary, err
	}
}
