package attest

import (
	"errors"
	"fmt"
	"time"

	"github.com/asrun-dev/asrun/evidence"
)

func rotationMessage(before Checkpoint, from, to *PublicKey, when time.Time) []byte {
	return fmt.Appendf(nil, "asrun rotation v1\n%s%s\n%s\n%s\n", before.text(), from.ID(), to.ID(), when.UTC().Format(time.RFC3339))
}

// SignRotation returns the entry that hands a log from one key to another.
// before is the log as it stands just before that entry.
func SignRotation(before Checkpoint, from, to *Signer, when time.Time) (evidence.Rotation, error) {
	r := evidence.Rotation{Time: when.UTC().Truncate(time.Second), From: from.public.PEM(), To: to.public.PEM()}
	message := rotationMessage(before, from.public, to.public, when)
	var errFrom, errTo error
	r.FromSignature, errFrom = from.sign(message)
	r.ToSignature, errTo = to.sign(message)
	return r, errors.Join(errFrom, errTo)
}

// VerifyRotation checks that both keys signed a rotation at this place in this
// log, and returns them.
func VerifyRotation(before Checkpoint, r evidence.Rotation) (from, to *PublicKey, err error) {
	from, errFrom := ParsePublicKey(r.From)
	to, errTo := ParsePublicKey(r.To)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, nil, fmt.Errorf("a key of the rotation is %w", err)
	}
	message := rotationMessage(before, from, to, r.Time)
	if err := from.verify(message, r.FromSignature); err != nil {
		return nil, nil, fmt.Errorf("the rotation has a %w from the old key", err)
	}
	if err := to.verify(message, r.ToSignature); err != nil {
		return nil, nil, fmt.Errorf("the rotation has a %w from the new key", err)
	}
	return from, to, nil
}
