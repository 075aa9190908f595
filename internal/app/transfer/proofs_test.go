package transfer

import (
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
)

// addProof records a proof that names one run. Nothing here works its result out.
func addProof(p *projecttest.Project, run evidence.Summary) evidence.Summary {
	ids := []string{run.ID}
	return p.AddRun(evidence.Run{Series: run.Series(), Origin: evidence.OriginJudged, Proof: &evidence.Proof{
		Result: evidence.ProofUnproved, Base: &evidence.Commit{ID: run.Commit}, Runs: evidence.ProofRuns{NewOnOld: ids, NewOnNew: ids},
	}}, false)
}

func TestPruneByAgeSparesTheRunsOfAProofThatStays(t *testing.T) {
	p := projecttest.New(t)
	needed := p.Add("unit", true)
	addProof(p, p.Add("unit", true))
	p.Now = func() time.Time { return time.Now().Add(48 * time.Hour) }
	kept := addProof(p, needed)
	evidencetest.Must(Prune(t.Context(), p.Project, PruneOptions{OlderThan: 24 * time.Hour}))
	for _, run := range p.Runs() {
		if run.Pruned == (run.ID == needed.ID || run.ID == kept.ID) {
			t.Errorf("the ledger has %+v", run)
		}
	}
}

func TestAPinTakesNoPrivateRunAlong(t *testing.T) {
	p := projecttest.New(t)
	proof := addProof(p, p.AddRun(evidence.Run{Series: evidence.Series{Suite: "unit"}, Private: true}, true))
	_, err := ExportPin(t.Context(), p.Project, []string{proof.ID}, p.Path("fix.evidence"))
	projecttest.WantError(t, err, "private run")
}
