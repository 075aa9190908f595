package ingest_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func TestNamesThatARecordRepeatsAreBounded(t *testing.T) {
	nested := func(depth, length, times int, inner string) string {
		var xml strings.Builder
		for i := range depth {
			xml.WriteString(`<testsuite name="` + strings.Repeat(string(rune('a'+i%26)), length) + `">`)
		}
		return xml.String() + strings.Repeat(inner, times) + strings.Repeat("</testsuite>", depth)
	}
	const test = `<testcase name="a"/>`
	for name, c := range map[string]struct {
		report  string
		refused bool
	}{
		"deep and long":      {nested(100, 1000, 200, test), true},
		"above much output":  {nested(100, 1000, 200, `<testsuite name="s"><system-out>a</system-out></testsuite>`), true},
		"above a few tests":  {nested(100, 1000, 20, test), false},
		"many of usual size": {nested(5, 200, 10_000, test), false},
	} {
		_, err := ingest.Read(t.Context(), []ingest.Input{ingesttest.Input("r.xml", c.report)}, ingest.Options{Origin: evidence.OriginImported})
		if (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), "1 KiB a test and 8 MiB") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
