package verify

import (
	"context"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/standing"
)

// An Outcome is a source's standing, and what it rests on.
type Outcome struct {
	// Standing is "passed", "failed", "mixed" or "none".
	Standing string `json:"standing"`
	// Branch and Tip are those of the main line. Either is "" where it is not known.
	Branch string `json:"branch,omitzero"`
	Tip    string `json:"tip,omitzero"`
	// LogOrder is set where there is no main line, so that the log's order decides.
	LogOrder bool `json:"logOrder,omitzero"`
	// NotPassed are the series that stand as failed or mixed, retired ones included.
	NotPassed []SeriesOutcome `json:"notPassed,omitempty"`
	// Retired are the names that the publisher has taken out of the standing.
	Retired []string `json:"retired,omitempty"`
}

// A SeriesOutcome is the standing of one series.
type SeriesOutcome struct {
	// Series is its hash. Name is "" if all its runs are withheld.
	Series   string `json:"series"`
	Name     string `json:"name,omitzero"`
	Standing string `json:"standing"`
	// Run is the failure behind the standing, which is that on Commit, Behind commits before the tip.
	Run     string `json:"run"`
	Commit  string `json:"commit,omitzero"`
	Behind  int    `json:"behind,omitzero"`
	Retired bool   `json:"retired,omitzero"`
	// ExitCodeOnly says that Run has no report.
	ExitCodeOnly bool `json:"exitCodeOnly,omitzero"`
}

// noOutcome is that of a source which does not verify.
var noOutcome = Outcome{Standing: string(standing.None)}

// OutcomeOf returns the standing of a site or an export. It checks no signature.
func OutcomeOf(a *archive.Archive) (Outcome, error) {
	runs, err := standing.Read(a, nil)
	if err != nil {
		return noOutcome, err
	}
	return outcomeOf(a, runs, a.Main(), a.Retired())
}

// ledgerOutcome takes the main line of the project's own ledger from its git.
// Another ledger has no signed one, so its runs on commits have no standing.
func ledgerOutcome(ctx context.Context, view *project.View, place string) (Outcome, error) {
	runs, err := standing.Read(view, nil)
	if err != nil {
		return noOutcome, err
	}
	var line *evidence.MainLine
	var retired []string
	switch p := view.Project; {
	case place == "" || p != nil && disk.RealPath(place) == disk.RealPath(p.LedgerPath()):
		retired = p.Config.Site.Retire
		if line, err = view.CurrentMainLine(ctx); err != nil {
			return noOutcome, err
		}
	case slices.ContainsFunc(runs, func(r standing.Run) bool { return r.Commit != "" }):
		line = new(evidence.MainLine)
	}
	return outcomeOf(view, runs, line, retired)
}

func outcomeOf(src evidence.Source, runs []standing.Run, line *evidence.MainLine, retired []string) (Outcome, error) {
	site := standing.Of(runs, line, retired)
	o := Outcome{Standing: string(site.Status), Tip: line.Tip(), LogOrder: line == nil, Retired: retired}
	if line != nil {
		o.Branch = line.Branch
	}
	unnamed := map[string]int{}
	for _, s := range site.Series {
		if s.Failure != nil {
			unnamed[s.Hash] = len(o.NotPassed)
			o.NotPassed = append(o.NotPassed, SeriesOutcome{
				Series: s.Hash, Standing: string(s.Status), Run: s.Failure.ID, Commit: s.Commit, Behind: s.Behind, Retired: s.Retired,
				ExitCodeOnly: s.Failure.ExitCodeOnly,
			})
		}
	}
	for _, run := range runs {
		i, wanted := unnamed[run.Series]
		if !wanted {
			continue
		}
		switch header, err := evidence.ReadRun(src, run.ID); {
		case err == nil:
			o.NotPassed[i].Name = header.String()
			delete(unnamed, run.Series)
		case !evidence.ReceiptOnly(err):
			return noOutcome, err
		}
	}
	return o, nil
}

// addOutcome gives an accepted source its standing. Whether it verifies does not depend on that.
func (v *Report) addOutcome(ctx context.Context, src evidence.Source, place string) error {
	var err error
	if a, ok := src.(*archive.Archive); ok {
		v.Outcome, err = OutcomeOf(a)
	} else {
		v.Outcome, err = ledgerOutcome(ctx, src.(*project.View), place)
	}
	if err != nil {
		v.Limits = append(v.Limits, "The standing could not be worked out: "+err.Error())
	}
	return ctx.Err()
}
