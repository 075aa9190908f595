package ctrf_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

var ctrfCases = []ingesttest.Case{
	{"details", `{"results":{"tests":[{"name":"a","status":"passed","suite":["x","y"],"stdout":["1","2"],"retryAttempts":[{"status":"failed","message":"m"}],"filePath":"a.js","line":3},
		{"name":"b","status":"pending","suite":"x > z","message":"later"},{"name":"c","status":"other","rawStatus":"timedOut"},{"name":"d","status":"other"},
		{"name":"e","status":"new","duration":"7"}]}}`,
		"failed: passed x › y › a; skipped x › z › b; failed/reported c; skipped d; failed/reported e",
		[]string{`"attempts":[{"status":"failed","error":"m"}],"stdout":"1\n2\n","file":"a.js","line":3`, `"skipReason":"later"`, `"durationMs":7`}},
	{"failures only in the summary", `{"reportFormat":"CTRF","results":{"summary":{"failed":1},"tests":[{"name":"a","status":"passed"}]}}`, "error: passed a", nil},
}

func TestCTRF(t *testing.T) { ingesttest.CheckFormat(t, "ctrf", ctrfCases) }

func FuzzCTRF(f *testing.F) { ingesttest.Fuzz(f, ctrfCases) }
