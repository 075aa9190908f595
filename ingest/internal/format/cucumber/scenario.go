// Package cucumber reads Cucumber's JSON and its messages.
package cucumber

import (
	"cmp"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// A scenario takes the status of its worst step.
type scenario struct {
	evidence.Assertion
	log strings.Builder
}

// step adds the result of a step, or of a hook, which has no text.
func (s *scenario) step(text, status, message string, ms *float64) {
	s.DurationMs = times.Sum(s.DurationMs, ms)
	status = strings.ToLower(status)
	if text != "" || status != "passed" {
		s.log.WriteString(format.StepLine(0, status, cmp.Or(text, "a hook")))
	}
	switch status {
	case "passed":
		s.Status = cmp.Or(s.Status, evidence.StatusPassed)
	case "skipped":
		if s.Status != evidence.StatusFailed {
			s.Status, s.SkipReason = evidence.StatusSkipped, cmp.Or(s.SkipReason, message)
		}
	default:
		s.fail(cmp.Or(message, cmp.Or(text, "a hook")+": "+cmp.Or(status, "it has no result")))
	}
}

func (s *scenario) fail(message string) {
	s.SkipReason = ""
	format.Fail(&s.Assertion, message)
}

// finish returns the case. A scenario without steps checked nothing, and is skipped.
func (s *scenario) finish() *evidence.Assertion {
	s.Status = cmp.Or(s.Status, evidence.StatusSkipped)
	s.Stdout = format.SuiteOutput(nil, s.log.String(), "").Stdout
	return &s.Assertion
}

// fileOf returns the file of a feature's URI. One on the class path has no known place.
func fileOf(uri string) string {
	switch {
	case strings.HasPrefix(uri, "classpath:"):
		return ""
	case strings.HasPrefix(uri, "file://"):
		return uri
	}
	return strings.TrimPrefix(uri, "file:")
}
