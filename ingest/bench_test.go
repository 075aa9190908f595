package ingest_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

// largeJUnit has 100 cases a suite. One in 20 fails, and one in 5 prints.
func largeJUnit(cases int) string {
	var xml strings.Builder
	xml.WriteString("<testsuites>\n")
	for i := range cases {
		class := fmt.Sprintf("shop.stock.Shelf%04dTest", i/100)
		if i%100 == 0 {
			fmt.Fprintf(&xml, "<testsuite name=%q>\n", class)
		}
		fmt.Fprintf(&xml, `  <testcase classname=%q name="counts_item_%06d" time="0.%03d">`, class, i, i*7%1000)
		if i%20 == 1 {
			fmt.Fprintf(&xml, `<failure message="expected: &lt;%d&gt; but was: &lt;0&gt;">%s</failure>`, i,
				strings.Repeat("\tat shop.stock.Runner.step(Runner.java:120) ~[shop-stock-1.4.2.jar:1.4.2]\n", 16))
		}
		if i%5 == 1 {
			fmt.Fprintf(&xml, "<system-out>%s</system-out>", strings.Repeat(fmt.Sprintf("12:00:01 DEBUG shelf %d holds item %x, which has been counted once more\n", i, i*7919), 4))
		}
		if xml.WriteString("</testcase>\n"); i%100 == 99 || i == cases-1 {
			xml.WriteString("</testsuite>\n")
		}
	}
	return xml.String() + "</testsuites>\n"
}

func BenchmarkReadJUnit(b *testing.B) {
	path, content := filepath.Join(b.TempDir(), "junit.xml"), largeJUnit(100_000)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
	inputs := []ingest.Input{{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}}
	opts := ingest.Options{Origin: evidence.OriginImported, Redactor: ingesttest.Redactor(b, "API_TOKEN=correct-horse-9")}
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ingest.Read(b.Context(), inputs, opts); err != nil {
			b.Fatal(err)
		}
	}
}
