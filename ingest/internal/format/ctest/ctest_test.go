package ctest_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func site(content string) string { return `<Site><Testing>` + content + `</Testing></Site>` }

// test writes a test with its output, and measurements as NAME=VALUE.
func test(status, value string, measured ...string) string {
	for _, m := range measured {
		name, text, _ := strings.Cut(m, "=")
		value += `</Measurement><NamedMeasurement name="` + name + `"><Value>` + text + `</Value></NamedMeasurement><Measurement>`
	}
	return `<Test Status="` + status + `"><Name>t</Name><Path>./sub</Path><Results><Measurement>` + value + `</Measurement></Results></Test>`
}

func packed(text string) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return `<Value encoding="base64" compression="gzip">` + base64.StdEncoding.EncodeToString(out.Bytes()) + `</Value>`
}

var cases = []ingesttest.Case{
	{"passed", site(test("passed", packed("hello"), "Execution Time=0.5")), "passed: passed sub › t", []string{`"stdout":"hello","durationMs":500`}},
	{"failed", site(test("failed", "<Value>boom</Value>", "Exit Code=Failed", "Exit Value=3")), "failed: failed/reported sub › t", []string{`"error":"boom","exitCode":3`}},
	{"timeout", site(test("failed", "", "Exit Code=Timeout")), "failed: failed/timeout sub › t", nil},
	{"skipped", site(test("notrun", "", "Completion Status=SKIP_RETURN_CODE=77") + test("notrun", "", "Completion Status=Disabled")), "unverified: skipped sub › t; skipped sub › t #2", nil},
	{"not started", site(test("notrun", "", "Completion Status=Required Files Missing")), "failed: failed/reported sub › t", nil},
	{"not started, in an old version", site(test("notrun", packed("Unable to find executable: t"))), "failed: failed/reported sub › t", nil},
	{"unknown status", site(test("melted", "")), "failed: failed/reported sub › t", nil},
	{"a listed test is missing", site("<TestList><Test>t</Test><Test>u</Test></TestList>" + test("passed", "")), "error: passed sub › t", nil},
	{"subprojects", `<Site><Subproject name="s"/><Testing>` + test("failed", "") + `</Testing></Site>`, "failed: failed/reported sub › t", nil},
}

func TestCTest(t *testing.T) { ingesttest.CheckFormat(t, "ctest", cases) }

func TestCompressedOutputIsRefused(t *testing.T) {
	opts := ingest.Options{Redactor: ingesttest.Redactor(t, "A_TOKEN="+ingesttest.Secret), Limits: ingest.Limits{ReportBytes: 1000}}
	for want, value := range map[string]string{
		"damaged": `<Value compression="gzip">AAAA</Value>`, "unpacks to more": packed(strings.Repeat("x", 600)), "holds a secret": packed(ingesttest.Secret),
	} {
		if got := ingesttest.Refusal(t, opts, ingesttest.Input("r", site(strings.Repeat(test("passed", value), 2)))); !strings.Contains(got, want) {
			t.Error(got)
		}
	}
}

func FuzzCTest(f *testing.F) { ingesttest.Fuzz(f, cases) }
