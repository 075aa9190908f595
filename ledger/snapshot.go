package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
)

// A Snapshot is the ledger as it stood at one moment. Writers do not wait for it.
type Snapshot struct {
	ledger *Ledger
	tx     *sql.Tx
}

var (
	_ evidence.Source  = (*Snapshot)(nil)
	_ evidence.Catalog = (*Snapshot)(nil)
)

// Snapshot starts a read. The caller closes it.
func (l *Ledger) Snapshot(ctx context.Context) (*Snapshot, error) {
	// Without a context of their own, queries do not each start a goroutine.
	tx, err := l.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, l.explain(err)
	}
	// SQLite fixes the moment at the first read.
	err = whileBusy(ctx, func() error { return tx.QueryRow(`SELECT count(*) FROM head`).Scan(new(int)) })
	if err != nil {
		return nil, errors.Join(l.explain(err), tx.Rollback())
	}
	return &Snapshot{ledger: l, tx: tx}, nil
}

// Close ends the read.
func (s *Snapshot) Close() error { return s.tx.Rollback() }

// each calls row for every row of a query, after scanning it into dest.
func (s *Snapshot) each(query string, args, dest []any, row func() error) error {
	rows, err := s.tx.Query(query, args...)
	if err != nil {
		return s.ledger.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return s.ledger.explain(damaged("%v", err))
		}
		if err := row(); err != nil {
			return s.ledger.explain(err)
		}
	}
	return s.ledger.explain(rows.Err())
}

// one scans a query's first row, and reports whether there was one.
func (s *Snapshot) one(query string, args []any, dest ...any) (bool, error) {
	err := s.tx.QueryRow(query, args...).Scan(dest...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, s.ledger.explain(err)
}

func column[T any](s *Snapshot, query string, args ...any) ([]T, error) {
	var all []T
	var value T
	err := s.each(query, args, []any{&value}, func() error {
		all = append(all, value)
		return nil
	})
	return all, err
}

// Checkpoint implements [evidence.Source]. It is nil until the log has been started.
func (s *Snapshot) Checkpoint() ([]byte, error) {
	var signed []byte
	_, err := s.one(`SELECT checkpoint FROM head`, nil, &signed)
	return signed, err
}

// readHead returns the checked checkpoint and its key, which is nil until the
// log has been started.
func (s *Snapshot) readHead() (attest.Checkpoint, *attest.PublicKey, error) {
	var signed []byte
	var pem string
	if ok, err := s.one(`SELECT checkpoint, log_key FROM head`, nil, &signed, &pem); !ok {
		return attest.Checkpoint{}, nil, err
	}
	key, err := attest.ParsePublicKey(pem)
	if err != nil {
		return attest.Checkpoint{}, nil, damaged("its log key is %v", err)
	}
	head, err := attest.VerifyCheckpoint(signed, key)
	if err != nil {
		return attest.Checkpoint{}, nil, damaged("its checkpoint: %v", err)
	}
	return head, key, nil
}

// Entries implements [evidence.Source].
func (s *Snapshot) Entries() ([][]byte, error) {
	return column[[]byte](s, `SELECT leaf FROM entries ORDER BY idx`)
}

// Keyring implements [evidence.Source].
func (s *Snapshot) Keyring() (evidence.Keyring, error) {
	var ring evidence.Keyring
	if _, err := s.one(`SELECT log_key FROM head`, nil, &ring.LogKey); err != nil {
		return ring, err
	}
	var signer evidence.Signer
	err := s.each(`SELECT name, key FROM signers ORDER BY id`, nil, []any{&signer.Name, &signer.Key}, func() error {
		ring.Signers = append(ring.Signers, signer)
		return nil
	})
	return ring, err
}

// Run implements [evidence.Source].
func (s *Snapshot) Run(id string) (header, bundle []byte, err error) {
	if ok, err := s.one(`SELECT header, bundle FROM signed_runs WHERE id = ?`, []any{id}, &header, &bundle); ok || err != nil {
		return header, bundle, err
	}
	switch pruned, err := s.one(`SELECT 1 FROM pruned WHERE id = ?`, []any{id}, new(int)); {
	case err != nil:
		return nil, nil, err
	case pruned:
		return nil, nil, evidence.ErrPruned
	default:
		return nil, nil, evidence.ErrWithheld
	}
}

// Pruned returns the ids of the runs whose content was erased.
func (s *Snapshot) Pruned() ([]string, error) { return column[string](s, `SELECT id FROM pruned`) }

// Packed implements [evidence.Source].
func (s *Snapshot) Packed(b evidence.Blob) (evidence.Packed, error) {
	packed := evidence.Packed{Blob: b}
	var part []byte
	err := s.each(`SELECT data FROM blobs WHERE digest = ? ORDER BY part`, []any{b.Digest}, []any{&part}, func() error {
		if packed.Gzip == nil {
			packed.Gzip = part
		} else {
			packed.Gzip = append(packed.Gzip, part...)
		}
		return nil
	})
	if err == nil && packed.Gzip == nil {
		err = fmt.Errorf("blob %s: %w: the ledger does not hold it", evidence.Short(b.Digest), evidence.ErrDigest)
	}
	return packed, err
}

// Open implements [evidence.Source].
func (s *Snapshot) Open(b evidence.Blob) (io.Reader, error) {
	packed, err := s.Packed(b)
	if err != nil {
		return nil, err
	}
	return packed.Open()
}
