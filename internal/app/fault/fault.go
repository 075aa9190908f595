// Package fault sorts errors into the three kinds that have exit codes.
package fault

import (
	"errors"
	"slices"
	"syscall"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/ledger"
	"github.com/asrun-dev/asrun/site"
)

// A Kind is a kind of error. Each has its exit code.
type Kind int

// The kinds of error.
const (
	// Refuted means that the evidence says no: an assertion, a gate, a claim or a signature.
	Refuted Kind = iota + 1
	// Refused means bad usage or input, found before anything was recorded.
	Refused
	// Unfinished means that a sandbox, a provider, a fetch or the disk failed.
	Unfinished
)

type classified struct {
	error
	kind Kind
}

func (c classified) Unwrap() error { return c.error }

// Mark returns err as an error of this kind. It returns nil for nil.
func (k Kind) Mark(err error) error {
	if err == nil {
		return nil
	}
	return classified{err, k}
}

// Classify returns the kind of an error: what it was marked as, or else what
// its cause implies. Any other error is taken for bad input.
func Classify(err error) Kind {
	if marked, ok := errors.AsType[classified](err); ok {
		return marked.kind
	}
	machineErrors := []error{ledger.ErrStorage, evidence.ErrUnreachable, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EIO, syscall.EFBIG}
	if slices.ContainsFunc(machineErrors, func(target error) bool { return errors.Is(err, target) }) {
		return Unfinished
	}
	if errors.As(err, new(*site.RefutedError)) || errors.As(err, new(*notes.RefutedError)) {
		return Refuted
	}
	return Refused
}
