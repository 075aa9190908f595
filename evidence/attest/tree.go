package attest

import (
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// A Tree is the RFC 6962 tree over a whole log, in memory.
type Tree struct {
	origin string
	size   int64
	hashes storedHashes
}

type storedHashes []tlog.Hash

func (s storedHashes) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hashes[i] = s[index]
	}
	return hashes, nil
}

// NewTree hashes the leaves of the log with the given origin.
func NewTree(origin string, leaves [][]byte) *Tree {
	t := &Tree{origin: origin, size: int64(len(leaves))}
	for i, leaf := range leaves {
		hashes, _ := tlog.StoredHashes(int64(i), leaf, t.hashes) // reading from memory cannot fail
		t.hashes = append(t.hashes, hashes...)
	}
	return t
}

// At returns the checkpoint of the first size entries, which the tree must have.
func (t *Tree) At(size int64) Checkpoint {
	root, _ := tlog.TreeHash(size, t.hashes) // reading from memory cannot fail
	return Checkpoint{t.origin, size, root}
}

// ErrNotExtended reports a log that is not an earlier one with entries added.
var ErrNotExtended = errors.New("the log does not extend the earlier one")

// Extends checks that the tree starts with exactly the entries of an earlier checkpoint.
func (t *Tree) Extends(earlier Checkpoint) error {
	switch {
	case earlier.Origin != t.origin:
		return fmt.Errorf("%w: it is another log (%s, not %s)", ErrNotExtended, t.origin, earlier.Origin)
	case earlier.Size > t.size:
		return fmt.Errorf("%w: it has %d entries, and there were %d", ErrNotExtended, t.size, earlier.Size)
	case t.At(earlier.Size) != earlier:
		return fmt.Errorf("%w: one of the first %d entries was rewritten, dropped or moved", ErrNotExtended, earlier.Size)
	}
	return nil
}
