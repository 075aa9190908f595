package transfer

import (
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// runsOfProofs maps each run that a proof among some runs rests on to such a proof.
func runsOfProofs(src evidence.Source, runs []evidence.Summary) (map[string]string, error) {
	proofOf := map[string]string{}
	for _, s := range runs {
		if !s.Proof || !s.HasContent() {
			continue
		}
		record, err := evidence.ReadRun(src, s.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range record.Proof.Runs.All() {
			proofOf[id] = s.ID
		}
	}
	return proofOf, nil
}

// withRunsOfProofs adds to some runs those that their proofs rest on. A pin gets
// committed, so no private run enters one in this way.
func withRunsOfProofs(v *project.View, runs []evidence.Summary, isPin bool) ([]evidence.Summary, error) {
	proofOf, err := runsOfProofs(v, runs)
	if err != nil || len(proofOf) == 0 {
		return runs, err
	}
	all, err := v.Find(evidence.Query{Proofs: true})
	for _, s := range all {
		switch proof := evidence.Short(proofOf[s.ID]); {
		case proof == "" || slices.Contains(runs, s):
		case !s.HasContent():
			return nil, fmt.Errorf("proof %s rests on run %s, of which this ledger has only the receipt: prove the change again", proof, evidence.Short(s.ID))
		case isPin && s.Private:
			return nil, fmt.Errorf("proof %s rests on the private run %s, which a pinned file would give away: leave the note unpinned", proof, evidence.Short(s.ID))
		default:
			runs = append(runs, s)
		}
	}
	return runs, err
}

// spareProofs returns the runs to erase: those that were named, and the old ones
// less those that a proof which stays rests on.
func spareProofs(v *project.View, old, named []evidence.Summary) ([]evidence.Summary, error) {
	all, err := v.Find(evidence.Query{Proofs: true})
	if err != nil {
		return nil, err
	}
	doomed := map[string]bool{}
	for _, s := range slices.Concat(old, named) {
		doomed[s.ID] = true
	}
	proofOf, err := runsOfProofs(v, slices.DeleteFunc(all, func(s evidence.Summary) bool { return doomed[s.ID] }))
	if err != nil {
		return nil, err
	}
	for _, s := range named {
		if proof := proofOf[s.ID]; proof != "" && s.HasContent() {
			v.Project.Warnf("without run %s, proof %s cannot be checked", evidence.Short(s.ID), evidence.Short(proof))
		}
		delete(proofOf, s.ID)
	}
	unneeded := slices.DeleteFunc(old, func(s evidence.Summary) bool { return proofOf[s.ID] != "" })
	if kept := len(old) - len(unneeded); kept > 0 {
		v.Project.Warnf("proofs rest on %d of the old runs, which stay: name one by its id to erase it", kept)
	}
	return append(unneeded, named...), nil
}
