package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/asrun-dev/asrun/evidence"
)

// Prune erases the content of runs from the ledger's files, and keeps their
// receipts. It returns the blobs of theirs that stay because other runs name
// them too. Pruning a run again only repeats the erasure.
func (l *Ledger) Prune(ctx context.Context, ids []string) (shared []evidence.Blob, err error) {
	err = l.write(ctx, func(w *writer) error {
		blobs := map[evidence.Blob]bool{}
		for _, id := range ids {
			if err := w.pruneRun(id, blobs); err != nil {
				return err
			}
		}
		shared, err = w.dropUnused(blobs)
		return err
	})
	if err != nil {
		return nil, err
	}
	return shared, l.scrub(ctx)
}

// pruneRun deletes a run's header, and adds its blobs to blobs.
func (w *writer) pruneRun(id string, blobs map[evidence.Blob]bool) error {
	known, err := w.Find(evidence.Query{IDPrefix: id})
	if err != nil {
		return err
	}
	if len(known) != 1 || known[0].ID != id {
		return fmt.Errorf("%w %q", evidence.ErrNoMatch, id)
	}
	run, err := evidence.ReadRun(w, id)
	if err == nil {
		for _, b := range run.Blobs() {
			blobs[b] = true
		}
	} else if !evidence.ReceiptOnly(err) {
		return err
	}
	if _, err := w.markPruned(known[0]); err != nil {
		return err
	}
	return errors.Join(w.exec(`DELETE FROM signed_runs WHERE id = ?`, id), w.exec(`DELETE FROM outlines WHERE idx = ?`, known[0].Index))
}

// markPruned cuts a run's row back to what its receipt says.
func (w *writer) markPruned(s evidence.Summary) (evidence.Summary, error) {
	s = prunedSummary(s)
	return s, errors.Join(w.exec(`INSERT OR IGNORE INTO pruned VALUES (?)`, s.ID), w.putRow(rowOf(s, nil)))
}

func prunedSummary(s evidence.Summary) evidence.Summary {
	if s.HasContent() {
		s.Groups = s.Series().Groups()
	}
	s.Suite, s.Variant, s.Label, s.Branch, s.Sandbox = "", "", "", "", ""
	s.Source.Changed, s.Result = "", ""
	s.Private, s.Withheld, s.Pruned = false, false, true
	return s
}

// dropUnused deletes those of blobs that no run names, and returns the others.
// It reads the headers themselves: a query table must not decide what is erased.
func (w *writer) dropUnused(blobs map[evidence.Blob]bool) ([]evidence.Blob, error) {
	var shared []evidence.Blob
	var header []byte
	err := w.each(`SELECT header FROM signed_runs`, nil, []any{&header}, func() error {
		run, err := evidence.ParseRun(header)
		if err != nil {
			return damaged("%v", err)
		}
		for _, b := range run.Blobs() {
			if blobs[b] {
				shared = append(shared, b)
				delete(blobs, b)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for b := range blobs {
		if err := w.exec(`DELETE FROM blobs WHERE digest = ?`, b.Digest); err != nil {
			return nil, err
		}
	}
	return shared, w.exec(`DELETE FROM test_lists WHERE id NOT IN (SELECT list FROM outlines);
		DELETE FROM series WHERE hash NOT IN (SELECT series_hash FROM run_index JOIN outlines USING (idx))`)
}

// scrubWait is how long an erasure waits for readers to leave the WAL.
const scrubWait = 20 * time.Second

// scrub rewrites the file and empties the WAL, since deleted rows can linger
// in the slack of pages and in old frames.
func (l *Ledger) scrub(ctx context.Context) error {
	err := whileBusy(ctx, func() error {
		_, err := l.db.ExecContext(ctx, `VACUUM`)
		return err
	})
	for deadline := time.Now().Add(scrubWait); err == nil; err = ctx.Err() {
		moved, moveErr := l.moveWAL("TRUNCATE")
		if moved {
			return nil
		}
		if time.Now().After(deadline) || moveErr != nil && !isBusy(moveErr) {
			err = errors.Join(moveErr, errors.New("another process is still reading it"))
			break
		}
	}
	return fmt.Errorf("the ledger %s %w: %w\nThe runs are pruned, but their bytes may linger in its files: run the same prune again", l.path, ErrStorage, err)
}
