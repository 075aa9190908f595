package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
)

func (a *audit) checkRuns(ctx context.Context, receipts []placed) {
	runs := make([]Run, len(receipts))
	absent := make([]error, len(receipts))
	var checked sync.Map // of blobs, which runs share
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, receipt := range receipts {
		if ctx.Err() != nil || a.givenUp() {
			break
		}
		if a.opts.Only == nil || a.opts.Only(receipt.ID) {
			group.Go(func() error {
				if runs[i], absent[i] = a.checkHeader(receipt); runs[i].Signer != nil && !a.opts.HeadersOnly {
					a.checkContent(runs[i].Run, &checked)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // faults go to the report
	for i, run := range runs {
		if run.Run != nil {
			a.report.Runs = append(a.report.Runs, run)
		}
		if absent[i] != nil {
			a.report.Withheld++
		}
		if errors.Is(absent[i], evidence.ErrPruned) {
			a.report.Pruned++
		}
	}
}

func (a *audit) givenUp() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.fatal != nil
}

// checkHeader holds a run's header against its receipt and its bundle. absent
// says why the source has only the receipt, if it does.
func (a *audit) checkHeader(receipt placed) (run Run, absent error) {
	path := evidence.RunPath(receipt.ID)
	header, bundle, err := a.src.Run(receipt.ID)
	if evidence.ReceiptOnly(err) {
		return Run{}, err
	}
	if err == nil && evidence.Digest(header) != receipt.ID {
		err = errors.New("is not the run that the log names")
	}
	if a.failed(path, err) {
		return Run{}, nil
	}
	if run.Run, err = evidence.ParseRun(header); a.failed(path, err) {
		return Run{}, nil
	}
	if run.Receipt() != receipt.Receipt {
		a.failed(path, fmt.Errorf("says something else than its receipt, entry %d of the log", receipt.index))
	}
	signer, err := attest.VerifyRun(bundle, run.Run, a.signers...)
	if err == nil {
		if at, retired := a.retired[signer.ID()]; retired && at < receipt.index {
			err = fmt.Errorf("signed by key %s after entry %d retired it", evidence.Short(signer.ID()), at)
		}
	}
	if !a.failed(evidence.BundlePath(receipt.ID), err) {
		run.Signer = signer
	}
	return run, nil
}

func (a *audit) checkContent(r *evidence.Run, checked *sync.Map) {
	path := evidence.RunPath(r.ID)
	_, err := evidence.Recount(a.src, r)
	if several, ok := err.(interface{ Unwrap() []error }); ok && !errors.Is(err, evidence.ErrDigest) && !Inconclusive(err) {
		for _, fault := range several.Unwrap() {
			a.failed(path, fault)
		}
	} else {
		a.failed(path, err)
	}
	// The assertions come first, and have just been read to their end.
	for _, blob := range r.Blobs()[1:] {
		if _, done := checked.LoadOrStore(blob, true); done {
			continue
		}
		content, err := a.src.Open(blob)
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		a.failed(path, err)
	}
}
