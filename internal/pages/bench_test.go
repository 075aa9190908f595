package pages_test

import (
	"fmt"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/site"
)

// suiteOf returns n assertions of which one in twenty fails and one in five prints.
func suiteOf(n, seed int) []*evidence.Assertion {
	all := make([]*evidence.Assertion, n)
	for i := range all {
		a := &evidence.Assertion{
			Name: fmt.Sprintf("parses_record_%06d", i), Path: []string{fmt.Sprintf("org.example.orders.Group%04dTest", i/100)},
			Status: evidence.StatusPassed, DurationMs: new(float64(20 + (i*31+seed*7)%90)),
		}
		if i%5 == 0 {
			a.Stdout = new(fmt.Sprintf("INFO opened ledger %d\nINFO read 12 records of batch %[1]d\nINFO closed ledger %[1]d\n", i))
		}
		if i%20 == 3 {
			a.Status, a.Reason, a.ValuesFrom = evidence.StatusFailed, evidence.ReasonReported, evidence.FromMessage
			a.Expected, a.Actual = evidence.StringValue(fmt.Sprintf(`{"id":%d,"total":1200}`, i)), evidence.StringValue(fmt.Sprintf(`{"id":%d,"total":1201}`, i))
			a.Error = "AssertionError: totals differ\n"
			for frame := range 12 {
				a.Error += fmt.Sprintf("\tat org.example.runner.Step.call%d(Step.java:%d)\n", frame, 40+frame)
			}
		}
		all[i] = a
	}
	return all
}

func BenchmarkRender(b *testing.B) {
	for _, shape := range []struct{ runs, tests int }{{1, 100_000}, {100, 1000}, {10_000, 5}} {
		b.Run(fmt.Sprintf("%dx%d", shape.runs, shape.tests), func(b *testing.B) {
			log := evidencetest.New(b)
			main := &evidence.MainLine{Branch: "main"}
			for i := range shape.runs {
				main.Commits = append(main.Commits, sitetest.CommitID(i))
				log.Add(evidence.Run{Series: evidence.Series{Suite: "orders"}, Commit: sitetest.CommitAt(i)}, suiteOf(shape.tests, i)...)
			}
			a, _ := log.Archive(archive.Contents{Main: main})
			b.ReportAllocs()
			for b.Loop() {
				if err := site.Render(a, func(string, []byte) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
