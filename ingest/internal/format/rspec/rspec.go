// Package rspec reads the output of RSpec's JSON formatter.
package rspec

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Sniffer recognises RSpec's JSON.
var Sniffer = format.Sniffer{
	Keys: func(has func(...string) bool) bool { return has("examples") && has("summary_line") },
}

type example struct {
	ID              format.LooseText   `json:"id"`
	Description     format.LooseText   `json:"description"`
	FullDescription format.LooseText   `json:"full_description"`
	Status          string             `json:"status"`
	FilePath        format.LooseText   `json:"file_path"`
	LineNumber      format.LooseNumber `json:"line_number"`
	RunTime         format.LooseText   `json:"run_time"`
	PendingMessage  format.LooseText   `json:"pending_message"`
	Exception       format.Loose[struct {
		Class     format.LooseText `json:"class"`
		Message   format.LooseText `json:"message"`
		Backtrace format.LooseList `json:"backtrace"`
	}] `json:"exception"`
}

// Read reads RSpec's JSON.
func Read(j *format.JSONReader) error {
	var summary struct {
		Duration format.LooseText   `json:"duration"`
		Examples format.LooseNumber `json:"example_count"`
		Failures format.LooseNumber `json:"failure_count"`
		Outside  format.LooseNumber `json:"errors_outside_of_examples_count"`
	}
	var messages format.LooseList
	var summaryLine format.LooseText
	before, count := j.Failed, 0.0
	err := j.Fields(map[string]any{
		"summary": &summary, "summary_line": &summaryLine, "messages": &messages,
		"examples": format.Each(j, func(e *example) error {
			count++
			return j.Add(e.assertion(j.Report))
		}),
	})
	if err != nil {
		return err
	}
	j.Merged().Learn(sink.Facts{DurationMs: times.Seconds(string(summary.Duration))})
	printed := strings.Join(messages, "\n")
	switch {
	case summary.Outside.Value > 0 || strings.Contains(string(summaryLine), "outside of examples"):
		return j.StoppedEarly(nil, "an error occurred outside of the examples", printed[max(0, strings.Index(printed, "An error occurred")):])
	case summary.Examples.Value > count:
		return j.StoppedEarly(nil, fmt.Sprintf("the report counts %.0f examples, and holds %.0f", summary.Examples.Value, count), printed)
	case summary.Failures.Value > 0 && j.Failed == before:
		return j.FailedWithoutCase(before, nil, "the report counts failures, but none of its examples failed", printed)
	}
	return j.Merged().Output(format.SuiteOutput(nil, printed, ""))
}

func (e *example) assertion(rep *format.Report) *evidence.Assertion {
	relative := func(file string) string { return strings.TrimPrefix(rep.Relative(file), "./") }
	// A shared example is written in one file, and its id names the one that runs it.
	spec := string(e.ID[:max(0, strings.LastIndexByte(string(e.ID), '['))])
	a := &evidence.Assertion{
		Name: string(e.Description), File: relative(string(e.FilePath)), Line: e.LineNumber.Line(), DurationMs: times.Seconds(string(e.RunTime)),
		Path: format.ExtendPath(nil, relative(cmp.Or(spec, string(e.FilePath))), strings.TrimSuffix(string(e.FullDescription), string(e.Description))),
	}
	switch x := e.Exception.Value; e.Status {
	case "passed":
		a.Status = evidence.StatusPassed
	case "pending":
		a.Status, a.SkipReason = evidence.StatusSkipped, string(e.PendingMessage)
	case "failed":
		text := format.Message(string(x.Message))
		if x.Class != "" && !strings.HasPrefix(string(x.Class), "RSpec::") {
			text = string(x.Class) + ": " + text
		}
		format.Fail(a, text+"\n\n"+strings.Join(x.Backtrace, "\n"))
	default:
		format.Fail(a, fmt.Sprintf("asrun does not know the status %.50q", e.Status))
	}
	return a
}
