package rspec_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func report(example, summary string) string {
	return `{"messages":["An error occurred while loading b_spec.rb."],"examples":[{"id":"./a_spec.rb[1:1]","description":"adds","full_description":"Cart adds",` +
		`"file_path":"./shared.rb","line_number":3,` + example + `}],"summary":{` + summary + `},"summary_line":""}`
}

const title = " a_spec.rb › Cart › adds"

var cases = []ingesttest.Case{
	{"passed", report(`"status":"passed","run_time":2.5e-03`, ""), "passed: passed" + title, []string{`"durationMs":2.5,"file":"shared.rb","line":3`}},
	{"failed", report(`"status":"failed","exception":{"class":"RSpec::E","message":"\nexpected: 2\n     got: 1\n","backtrace":["a.rb:4"]}`, `"failure_count":1`),
		"failed: failed/reported" + title, []string{`"expected":"2","actual":"1"`}},
	{"pending", report(`"status":"pending","pending_message":"later"`, ""), "unverified: skipped" + title, []string{`"skipReason":"later"`}},
	{"unknown status", report(`"status":""`, ""), "failed: failed/reported" + title, nil},
	{"an error outside", report(`"status":"failed"`, `"errors_outside_of_examples_count":1`), "error: failed/reported" + title, []string{"while loading"}},
	{"only the summary failed", report(`"status":"passed"`, `"failure_count":1`), "error: passed" + title, nil},
	{"an example is missing", report(`"status":"passed"`, `"example_count":2`), "error: passed" + title, nil},
}

func TestRSpec(t *testing.T) { ingesttest.CheckFormat(t, "rspec", cases) }

func FuzzRSpec(f *testing.F) { ingesttest.Fuzz(f, cases) }
