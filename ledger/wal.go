package ledger

import (
	"context"
	"fmt"
	"os"

	"github.com/asrun-dev/asrun/evidence/attest"
)

// SQLite opens a database whose WAL is gone without a word, less the rows that
// the WAL held. So every write moves its rows into the main file at once, and
// where a reader prevents that, leaves a marker with the size that the log
// must have.

func (l *Ledger) markerPath() string { return l.path + "-pending" }

// settleWAL follows a commit, which stands whether or not this succeeds.
func (l *Ledger) settleWAL(head attest.Checkpoint) {
	if l.path == "" || head.Origin == "" {
		return
	}
	if moved, _ := l.moveWAL("PASSIVE"); moved {
		_ = os.Remove(l.markerPath())
	} else {
		_ = os.WriteFile(l.markerPath(), fmt.Appendf(nil, "%s %d\n", head.Origin, head.Size), 0o600)
	}
}

// moveWAL reports whether all of the WAL reached the main file.
func (l *Ledger) moveWAL(mode string) (bool, error) {
	var busy, frames, moved int
	err := l.db.QueryRow(`PRAGMA wal_checkpoint(`+mode+`)`).Scan(&busy, &frames, &moved)
	return err == nil && busy == 0 && frames == moved, err
}

func (l *Ledger) checkWAL(ctx context.Context) error {
	if l.path == "" {
		return nil
	}
	var want attest.Checkpoint
	marker, _ := os.ReadFile(l.markerPath())
	if n, _ := fmt.Sscanf(string(marker), "%s %d\n", &want.Origin, &want.Size); n != 2 {
		return nil
	}
	s, err := l.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	head, _, err := s.readHead()
	if err != nil {
		return l.explain(err)
	}
	if head.Origin == want.Origin && head.Size < want.Size {
		return fmt.Errorf("the ledger %s %w: it has %d entries, and %d were recorded, so %[1]s-wal is missing\n"+
			"Put that file back, or delete %[5]s to go on without the lost runs", l.path, ErrDamaged, head.Size, want.Size, l.markerPath())
	}
	return nil
}
