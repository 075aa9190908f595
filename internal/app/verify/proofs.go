package verify

import (
	"context"
	"fmt"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/proof"
)

// A Proof is one whose record a source has, and which is not known to be false.
type Proof struct {
	ID string `json:"id"`
	// Checked says that its runs give its result. Result is left out unless they do.
	Checked bool                 `json:"checked"`
	Result  evidence.ProofResult `json:"result,omitzero"`
}

// checkProofs works out again the result of each proof among the audited runs.
func (v *Report) checkProofs(ctx context.Context, src evidence.Source, runs []audit.Run) error {
	var places map[string]int
	for _, run := range runs {
		if run.Proof == nil {
			continue
		}
		var err error
		if places == nil {
			if places, err = placesInLog(src); err != nil {
				return err
			}
		}
		if err = followsItsRuns(run.Run, places); err == nil {
			_, err = proof.Check(src, run.Run)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			v.Proofs = append(v.Proofs, Proof{run.ID, true, run.Proof.Result})
		case evidence.ReceiptOnly(err):
			v.Proofs = append(v.Proofs, Proof{ID: run.ID})
			v.Limits = append(v.Limits, fmt.Sprintf("Proof %s was not checked, so its result is only its signer's word (%v).", evidence.Short(run.ID), err))
		case audit.Inconclusive(err):
			return err
		default:
			v.addError(PartEvidence, evidence.RunPath(run.ID), err)
		}
	}
	return nil
}

func placesInLog(src evidence.Source) (map[string]int, error) {
	entries, err := evidence.ReadLog(src)
	places := make(map[string]int, len(entries))
	for i, e := range entries {
		if e.Receipt != nil {
			places[e.Receipt.ID] = i
		}
	}
	return places, err
}

// followsItsRuns keeps a run that never was from passing for a withheld one.
func followsItsRuns(record *evidence.Run, places map[string]int) error {
	for _, id := range record.Proof.Runs.All() {
		if at, logged := places[id]; !logged || at >= places[record.ID] {
			return fmt.Errorf("the proof rests on run %s, which is no earlier entry of the log", evidence.Short(id))
		}
	}
	return nil
}
