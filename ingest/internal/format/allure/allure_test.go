package allure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func result(uuid, name, status string, start int) string {
	return fmt.Sprintf(`{"uuid":%q,"historyId":%q,"name":%[2]q,"status":%q,"start":%d,"statusDetails":{"message":"m"}}`, uuid, name, status, start)
}

func fixture(children, message string) string {
	return `{"uuid":"c","children":[` + children + `],"befores":[{"name":"up"}],"afters":[{"name":"down","status":"broken","statusDetails":{"message":"` + message + `"}}]}`
}

var cases = []ingesttest.Case{
	{"details", `{"uuid":"1","fullName":"C.a","name":"a","status":"failed","labels":[{"name":"suite","value":"S"},{"name":"parentSuite","value":"P"}],
		"parameters":[{"name":"n","value":"1"},{"name":"pin","value":"2","mode":"masked"}],"steps":[{"name":"x","status":"failed","statusDetails":{"message":"m","expected":"1","actual":"2"},
		"steps":[{"name":"y","status":"passed","attachments":[{"source":"1-attachment.png"}]}]}]}`, "failed: failed/reported P › S › a",
		[]string{`"expected":"1","actual":"2"`, `"stdout":"n = 1\n[failed] x\n  [passed] y\n"`, `"attachments":["1-attachment.png"]`}},
	{"statuses", result("1", "a", "broken", 1) + result("2", "b", "skipped", 1) + result("3", "c", "unknown", 1) + `{"uuid":"4","name":"d","status":"passed","stage":"interrupted"}`,
		"failed: failed/reported a; skipped b; failed/reported c; failed/reported d", nil},
	{"the newest counts", result("1", "a", "passed", 2) + result("2", "a", "failed", 1), "passed: passed a", []string{`"attempts":[{"status":"failed","error":"m"`}},
	{"at one time, the failure counts", result("1", "a", "failed", 1) + result("2", "a", "passed", 1), "failed: failed/reported a", nil},
	{"with no time, the failure counts", result("1", "a", "failed", 0) + result("2", "a", "passed", 1), "failed: failed/reported a", nil},
	{"a fixture of a test that passed", fixture(`"1"`, "stuck") + result("1", "a", "passed", 1), "failed: passed a; failed/reported down", nil},
	{"a fixture of no test", fixture(`"c"`, "stuck"), "failed: failed/reported down", nil},
	{"a fixture of a test that failed", fixture(`"1"`, "stuck") + result("1", "a", "failed", 1), "failed: failed/reported a", []string{`"moreFailures":[{"error":"stuck"}]`}},
	{"a fixture beside another failure", fixture(`"1","2"`, "stuck") + result("1", "a", "failed", 1) + result("2", "b", "passed", 1), "failed: failed/reported a; passed b; failed/reported down", nil},
	{"a fixture that its tests show", fixture(`"1","2"`, "m") + result("1", "a", "broken", 1) + result("2", "b", "broken", 1), "failed: failed/reported a; failed/reported b", nil},
	{"a fixture of an earlier try", fixture(`"in"`, "stuck") + `{"uuid":"in","children":["1"],"befores":[]}` + result("1", "a", "broken", 1) + result("2", "a", "passed", 2), "passed: passed a", nil},
}

func TestAllure(t *testing.T) { ingesttest.CheckFormat(t, "allure", cases) }

func TestFolders(t *testing.T) {
	passed := ingesttest.Input("r/1-result.json", result("1", "a", "passed", 2))
	for _, c := range [][3]string{
		{"r/2-result.json", result("2", "a", "failed", 1), "passed: passed a"},
		{"other/2-result.json", result("2", "a", "failed", 1), "failed: passed a; failed/reported a #2"},
		{"r/2-result.json", `{"uuid":"2","historyId":"b","name":"b"}`, "failed: passed a; failed/reported b"},
		{"r/2-container.json", `{"uuid":"2","children":["1"]}`, "passed: passed a"},
		{"r/2-globals.json", `{"errors":[{"message":"m"}]}`, "error: passed a"},
		{"r/2-attachment.json", "", "passed: passed a"},
		{"r/2-attachment.zip", "PK\x03\x04", "passed: passed a"},
	} {
		r := ingesttest.ReadAll(t, ingest.Options{}, passed, ingesttest.Input(c[0], c[1]))[0]
		if r.Outline() != c[2] || strings.Contains(c[0], "attachment") != (len(r.Warnings) == 1) {
			t.Errorf("with %s: %s, %q", c[0], r.Outline(), r.Warnings)
		}
	}
}

func FuzzAllure(f *testing.F) { ingesttest.Fuzz(f, cases) }
