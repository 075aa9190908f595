package sink_test

import (
	"errors"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
	"github.com/asrun-dev/asrun/internal/redact"
)

func TestFindingsAreRedactedAndCounted(t *testing.T) {
	redactor := (*redact.Redactor)(ingesttest.Redactor(t, "A_TOKEN="+ingesttest.Secret))
	all := sink.New(sink.Options{Origin: evidence.OriginImported, Redactor: redactor, Limits: sink.Limits{Assertions: 1, StreamBytes: 100}})
	file := all.NewFile("r", nil)
	run := file.Merged()
	run.Learn(sink.Facts{Environment: evidence.Environment{OS: ingesttest.Secret}})
	run.Problem("lost %s", ingesttest.Secret)
	add := func() error {
		return file.AddTo(run, &evidence.Assertion{Name: ingesttest.Secret, Status: evidence.StatusPassed})
	}
	if err := errors.Join(add(), file.Flush()); err != nil {
		t.Fatal(err)
	}
	if err := add(); !errors.Is(err, sink.ErrTooMany) {
		t.Errorf("past the limit: %v", err)
	}
	r := ingesttest.Seal(t, all.Drafts()[0])
	r.MustNotHold(t, ingesttest.Secret)
	if r.Redactions != 3 {
		t.Errorf("%d redactions", r.Redactions)
	}
}

func TestAWarningIsRedactedRecordedAndToldOnce(t *testing.T) {
	var told []string
	redactor := (*redact.Redactor)(ingesttest.Redactor(t, "A_TOKEN="+ingesttest.Secret))
	all := sink.New(sink.Options{Origin: evidence.OriginImported, Redactor: redactor, Warn: func(text string) { told = append(told, text) }})
	file := all.NewFile("r", nil)
	file.Warn("odd %s", ingesttest.Secret)
	file.Warn("odd %s", ingesttest.Secret)
	r := ingesttest.Seal(t, all.Drafts()[0])
	r.MustNotHold(t, ingesttest.Secret)
	if len(told) != 1 || len(r.Warnings) != 1 || told[0] != r.Warnings[0] {
		t.Errorf("told %q, recorded %q", told, r.Warnings)
	}
}
