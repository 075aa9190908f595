package runner

import (
	"time"

	"github.com/asrun-dev/asrun/evidence"
)

// report is harness JSON, as docs/harness.md specifies it.
type report struct {
	Version     int               `json:"asrunHarness"`
	Suite       string            `json:"suite"`
	Variant     string            `json:"variant"`
	Contract    evidence.Contract `json:"contract"`
	Fingerprint string            `json:"fingerprint"`
	Planned     int               `json:"planned"`
	StartedAt   string            `json:"startedAt"`
	DurationMs  float64           `json:"durationMs"`
	// ExitCode is 1 if an assertion failed, whatever the variant expects.
	ExitCode   int                   `json:"exitCode"`
	Assertions []*evidence.Assertion `json:"assertions"`
}

func (j *Job) report(assertions []*evidence.Assertion, started time.Time) ([]byte, error) {
	f := j.Fixture
	r := report{
		Version: 1, Suite: f.Name, Variant: j.Variant.Name, Contract: f.Contract, Fingerprint: f.Fingerprint(), Planned: f.Len(),
		StartedAt: started.UTC().Format(time.RFC3339), DurationMs: milliseconds(time.Since(started)), Assertions: assertions,
	}
	for _, a := range assertions {
		if a.Status != evidence.StatusPassed {
			r.ExitCode = 1
		}
	}
	return evidence.EncodeIndented(r)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
