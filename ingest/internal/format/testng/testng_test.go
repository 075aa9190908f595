package testng_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func results(methods string) string {
	return `<testng-results><suite name="s" started-at="2027-03-04T05:06:07 UTC" duration-ms="9"><test name="t"><class name="C">` + methods + `</class></test></suite></testng-results>`
}

var cases = []ingesttest.Case{
	{"statuses", results(`<test-method name="a" status="PASS" duration-ms="3"><params><param><value> 1 </value></param><param><value is-null="true"/></param></params>
		<reporter-output><line> hi </line></reporter-output></test-method><test-method name="b" status="SKIP"/><test-method name="c" status="NEW"/>
		<test-method name="d" status="FAIL"><exception class="E"><message> expected [1] but found [2] </message></exception></test-method>`),
		"failed: passed s › t › C › a[1, null]; skipped s › t › C › b; failed/reported s › t › C › c; failed/reported s › t › C › d",
		[]string{`"expected":"1","actual":"2"`, `"stdout":"hi\n"`, `"startedAt": "2027-03-04T05:06:07Z"`}},
	{"configuration", results(`<test-method name="up" is-config="true" status="PASS"/><test-method name="down" is-config="true" status="FAIL"/>`), "failed: failed/reported s › t › C › down", nil},
	{"a retry", results(`<test-method name="a" status="PASS"/><test-method name="a" status="SKIP" retried="true"/>`), "passed: passed s › t › C › a", []string{`"attempts":[{"status":"failed"`}},
	{"a retry that never came", results(`<test-method name="a" status="SKIP" retried="true"/>`), "failed: failed/reported s › t › C › a", nil},
	{"failures only in the header", `<testng-results failed="1"><test-method name="a" status="PASS"/></testng-results>`, "error: passed a", nil},
	{"a suite in another file", `<testng-results><test-method name="a" status="PASS"/><suite url="s.xml"/></testng-results>`, "error: passed a", nil},
}

func TestTestNG(t *testing.T) { ingesttest.CheckFormat(t, "testng", cases) }

func FuzzTestNG(f *testing.F) { ingesttest.Fuzz(f, cases) }
