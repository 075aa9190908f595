package verify

import (
	"context"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// checkEvidence is the audit that every use of a source starts with. It checks
// all but notes and pages, and adds what is wrong to v.
func (v *Report) checkEvidence(ctx context.Context, src evidence.Source, options audit.Options, host project.Host) (*audit.Report, error) {
	audited := src
	a, isArchive := src.(*archive.Archive)
	everyFile := isArchive && !options.HeadersOnly
	if everyFile {
		for _, err := range a.CheckFiles(func(done, total int64) { host.Advance("reading files", done, total) }) {
			if audit.Inconclusive(err) {
				return nil, err
			}
			v.addError(PartDigests, "", err)
		}
		audited = filesChecked{a}
	}
	report, err := audit.Check(ctx, audited, options)
	if err != nil {
		return nil, err
	}
	for _, problem := range report.Problems {
		v.add(Problem{Problem: problem, Part: PartEvidence})
	}
	if everyFile && len(report.Problems) == 0 {
		runs := make([]*evidence.Run, len(report.Runs))
		for i, run := range report.Runs {
			runs[i] = run.Run
		}
		for _, err := range a.Unclaimed(runs) {
			v.addError(PartEvidence, "", err)
		}
	}
	if !options.HeadersOnly && len(report.Problems) == 0 {
		err = v.checkProofs(ctx, src, report.Runs)
	}
	return report, err
}

// filesChecked keeps the audit from fetching again the files whose digests
// were just checked, with progress shown and their problems filed apart.
type filesChecked struct{ *archive.Archive }

func (filesChecked) CheckFiles(func(done, total int64)) []error { return nil }
