package ingest_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
)

// fuzz checks that any input is either refused by name, or gives runs that seal
// and that their assertions bear out.
func fuzz(f *testing.F, seeds []formatCase) {
	for _, c := range seeds {
		f.Add(c.report[:min(len(c.report), 4000)])
	}
	opts := ingest.Options{Origin: evidence.OriginImported, Redactor: redactor(f, "A_TOKEN="+secret), Limits: ingest.Limits{ReportBytes: 1 << 20, StreamBytes: 200}}
	f.Fuzz(func(t *testing.T, content string) {
		drafts, err := ingest.Read(t.Context(), []ingest.Input{input("r.xml", content)}, opts)
		if err != nil && !strings.HasPrefix(err.Error(), "r.xml: ") || err == nil && len(drafts) == 0 {
			t.Fatalf("%d runs, and the error %v", len(drafts), err)
		}
		for _, d := range drafts {
			d.Run.Variant = ""
			r := seal(t, d)
			if len(r.assertions) != r.Counts.Total || len(r.Reports) != 1 {
				t.Fatalf("%d assertions under\n%s", len(r.assertions), r.header)
			}
			r.mustNotHold(t, secret)
		}
	})
}

func FuzzCTRF(f *testing.F)       { fuzz(f, ctrfCases) }
func FuzzGoTest(f *testing.F)     { fuzz(f, goCases) }
func FuzzHarness(f *testing.F)    { fuzz(f, harnessCases) }
func FuzzJest(f *testing.F)       { fuzz(f, jestCases) }
func FuzzJUnit(f *testing.F)      { fuzz(f, junitCases) }
func FuzzMocha(f *testing.F)      { fuzz(f, mochaCases) }
func FuzzNUnit(f *testing.F)      { fuzz(f, nunitCases) }
func FuzzPlaywright(f *testing.F) { fuzz(f, playwrightCases) }
func FuzzRepro(f *testing.F)      { fuzz(f, reproCases) }
func FuzzTAP(f *testing.F)        { fuzz(f, tapCases) }
func FuzzTRX(f *testing.F)        { fuzz(f, trxCases) }
func FuzzXUnit(f *testing.F)      { fuzz(f, xunitCases) }
