package record

import (
	"context"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// ReadBack returns a run's header and assertions from the ledger, where they are
// redacted. keep, if set, says which assertions are wanted.
func ReadBack(ctx context.Context, p *project.Project, id string, keep func(*evidence.Assertion) bool) (*evidence.Run, []*evidence.Assertion, error) {
	view, err := p.View(context.WithoutCancel(ctx)) // a run that is on disk must be reported, even after Ctrl-C
	if err != nil {
		return nil, nil, err
	}
	defer view.Close()
	run, err := evidence.ReadRun(view, id)
	if err != nil {
		return nil, nil, err
	}
	var kept []*evidence.Assertion
	for a, err := range evidence.Assertions(view, run) {
		if err != nil {
			return nil, nil, err
		}
		if keep == nil || keep(a) {
			kept = append(kept, a)
		}
	}
	return run, kept, nil
}
