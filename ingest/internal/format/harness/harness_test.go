package harness_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const userID = "801b6b4a16dd33d185e874d5c694250a3815fbefaebb33c8ad9c334cc0a95ea8"

const userIDAssertions = `{"name":"missing user","args":[null],"expected":null,"actual":null},{"name":"existing user","args":[{"id":42}],"expected":42,"actual":42.0}`

var harnessCases = []ingesttest.Case{
	{"values decide", ingesttest.Harness(`{"name":"a","expected":{"x":1,"y":2},"actual":{"y":2,"x":1}},{"name":"b","expected":9007199254740993,"actual":9007199254740992},
		{"name":"c","expected":null},{"name":"d","throws":"Range","thrown":"RangeError","error":"stack"},{"name":"e","expected":1,"actual":1.05,"tolerance":0.1},{"name":"f"}`, ""),
		"failed: passed a; failed/mismatch b; failed/unfinished c; passed d; passed e; failed/unfinished f", nil},
	{"passed beside unequal values", ingesttest.Harness(`{"name":"a","status":"passed","expected":1,"actual":2}`, ""), "error: failed/mismatch a", nil},
	{"passed beside an error", ingesttest.Harness(`{"name":"a","status":"passed","error":"boom"}`, ""), "error: failed/reported a", nil},
	{"passed beside a reason", ingesttest.Harness(`{"name":"a","status":"passed","reason":"timeout"}`, ""), "error: failed/timeout a", nil},
	{"passed under a mark", ingesttest.Harness(`{"name":"a","status":"passed","expected":1,"actual":2,"altered":{"actual":{"cutFrom":9}}}`, ""), "error: failed/unfinished a", nil},
	{"a failure stands", ingesttest.Harness(`{"name":"a","status":"failed","expected":1,"actual":1}`, ""), "failed: failed/reported a", nil},
	{"mismatch beside equal values", ingesttest.Harness(`{"name":"a","status":"failed","reason":"mismatch","expected":1,"actual":1}`, ""), "error: failed/mismatch a", nil},
	{"printed values are not judged", ingesttest.Harness(`{"name":"a","status":"passed","expected":"> 1","actual":2,"valuesFrom":"report","meta":1}`, ""), "passed: passed a", nil},
	{"checks decide nothing, and are bounded", ingesttest.Harness(`{"name":"a","status":"passed","checkCount":30,"checks":[`+
		`{"line":3,"expected":1,"actual":"`+strings.Repeat("é", 600)+`","passed":false}`+strings.Repeat(`,{"passed":true}`, 18)+`,{"line":20,"passed":true},{"line":21,"passed":true}]}`, ""),
		"passed: passed a", []string{`"checkCount":30`, `"expected":1,"actual":"` + strings.Repeat("é", 512) + `…","passed":false,"abbreviated":true}`, `{"line":20,"passed":true}]`}},
	{"wrong count", ingesttest.Harness(`{"name":"a","status":"passed"}`, `,"planned":2`), "error: passed a", nil},
	{"errors", ingesttest.Harness(`{"name":"a","status":"passed"}`, `,"errors":["worker died"]`), "error: passed a", []string{"worker died"}},
	{"exit code", ingesttest.Harness(`{"name":"a","status":"passed"}`, `,"exitCode":3`), "error: passed a", nil},
	{"its own verdict", ingesttest.Harness(`{"name":"a","status":"passed"}`, `,"verdict":"failed"`), "error: passed a", nil},
	{"contract last", ingesttest.Harness(userIDAssertions, `,"contract":{"mode":"function"}`), "passed: passed missing user; passed existing user", []string{userID}},
	{"wrong fingerprint", ingesttest.Harness(userIDAssertions, `,"contract":{"mode":"stdout"},"fingerprint":"`+userID+`"`), "error: passed missing user; passed existing user", nil},
	{"facts", ingesttest.Harness("", `,"variant":"v","startedAt":"2027-03-04","environment":{"runtime":"lua 5.4","asrun":"9"},"output":[{"stderr":"x","altered":{"stderr":{"cutFrom":70}}}]`),
		"unverified: ", []string{`"variant": "v"`, `"startedAt": "2027-03-04"`, `"runtime": "lua 5.4"` + "\n", `"cutFrom":70`}},
}

func TestHarness(t *testing.T) { ingesttest.CheckFormat(t, "harness", harnessCases) }

func reproRun(hash, assertion string) string {
	return `{"testHash":"` + hash + `","assertions":[{"name":"n",` + assertion + `}]}`
}

var reproCases = []ingesttest.Case{
	{"threw", reproRun(userID, `"expected":1,"passed":false,"error":"TypeError: x\n    at /vercel/sandbox/a.cjs:1"`), "failed: failed/threw n",
		[]string{`"thrown":"TypeError: x"`, "at [sandbox]/a.cjs", `"fingerprintScheme": "fixture"`, userID}},
	{"not believed", reproRun(userID, `"expected":1,"actual":2,"passed":true`), "error: failed/mismatch n", nil},
	{"nothing expected", reproRun(userID, `"passed":true`), "error: failed/unfinished n", nil},
}

func TestRepro(t *testing.T) { ingesttest.CheckFormat(t, "repro", reproCases) }

func TestReproSessionGivesARunForEachVariant(t *testing.T) {
	variant := func(name, exit, stdout string) string {
		return `{"name":"` + name + `","exitCode":` + exit + `,"stdout":` + ingesttest.Quote(stdout) + "}\n"
	}
	output := "RUNTIME v22.1.0\n" + variant("old", "1", reproRun(userID, `"expected":1,"actual":2`)) +
		variant("new", "0", reproRun(userID, `"expected":1,"actual":1`)) + variant("dead", "137", "")
	runs := ingesttest.ReadAll(t, ingest.Options{}, ingesttest.Input("s.json", `{"date":"2027-03-04","session":"box1","networkPolicy":"deny-all","output":`+ingesttest.Quote(output)+`}`))
	var got []string
	for _, r := range runs {
		got = append(got, r.Variant+" "+string(r.Verdict))
		if box := r.Environment.Sandbox; box.ID != "box1" || box.Network != "deny-all" || r.Environment.Runtime != "node v22.1.0" ||
			r.StartedAt != "2027-03-04" || r.DurationMs != nil || r.Origin != evidence.OriginImported || len(r.Reports) != 1 {
			t.Errorf("header:\n%s", r.Header)
		}
	}
	if want := "old failed, new passed, dead error"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestFixtureRunsAreNotMerged(t *testing.T) {
	runs := ingesttest.ReadAll(t, ingest.Options{}, ingesttest.Input("a", "1..1\nok 1\n"), ingesttest.Input("b", ingesttest.Harness(userIDAssertions, `,"contract":{"mode":"function"}`)), ingesttest.Input("c", "1..1\nok 1\n"))
	if len(runs) != 2 || len(runs[0].Reports) != 2 || runs[1].Fingerprint != userID {
		t.Errorf("got %d runs; the first is\n%s", len(runs), runs[0].Header)
	}
}

func TestHarnessRefusals(t *testing.T) {
	for report, want := range map[string]string{
		ingesttest.Harness(`{"name":"a","expeted":1}`, ""):                         `assertion 1: unknown key "expeted"`,
		ingesttest.Harness(`{"name":"a","checks":[{}]}`, ""):                       `"checkCount" must count`,
		ingesttest.Harness("", `,"origin":"judged"`):                               `unknown key "origin"`,
		ingesttest.Harness(`{"name":"a","status":"failed","status":"passed"}`, ""): "duplicate",
		ingesttest.Harness(`{"name":"a","status":"ok"}`, ""):                       "use passed, failed or skipped",
		ingesttest.Harness(`{"name":"a","reason":"bad luck"}`, ""):                 "unknown reason",
		ingesttest.Harness(`{"status":"passed"}`, ""):                              `no "name"`,
		ingesttest.Harness("", `,"exitCode":0.5`):                                  "whole number",
		ingesttest.Harness(`{"name":7}`, ""):                                       "wrong type",
		ingesttest.Harness(`{"name":"a","tolerance":-1}`, ""):                      "tolerance",
		ingesttest.Harness(`{"name":"a","altered":{"x":{}}}`, ""):                  "no key that can be altered",
		ingesttest.Harness("", `,"fingerprint":"abc"`):                             "hex digits",
		ingesttest.Harness("", `,"startedAt":"noon"`):                              "RFC 3339",
		ingesttest.Harness("", `,"verdict":"FAIL"`):                                "its verdict",
		`{"asrunHarness":2,"new":1}`:                                               "upgrade asrun",
		`{"new":1,"asrunHarness":2}`:                                               "upgrade asrun",
		`{"asrunHarness":1}`:                                                       `no "assertions"`,
		`{"assertions":[]}`:                                                        `add "asrunHarness": 1`,
		reproRun("short", `"expected":1`):                                          "testHash",
	} {
		if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("h.json", report)); !strings.HasPrefix(got, "h.json: ") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", report, got, want)
		}
	}
}

func TestDocumentedExampleAndSchema(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/harness.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```json\n")
	example, _, _ = strings.Cut(example, "```")
	if got := ingesttest.Read(t, example).Counts; got != (evidence.Counts{Total: 3, Passed: 2, Failed: 1}) {
		t.Errorf("the example counts %+v", got)
	}
	var schema struct {
		Defs map[string]struct {
			Properties map[string]any `json:"properties"`
		} `json:"$defs"`
	}
	text, err := os.ReadFile("../../../../docs/harness.schema.json")
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	for def, kind := range map[string]reflect.Type{"assertion": reflect.TypeFor[evidence.Assertion](), "sandbox": reflect.TypeFor[evidence.Sandbox]()} {
		for field := range kind.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "occurrence" && schema.Defs[def].Properties[key] == nil {
				t.Errorf("the schema's %s lacks %q", def, key)
			}
		}
	}
}

func FuzzHarness(f *testing.F) { ingesttest.Fuzz(f, harnessCases) }

func FuzzRepro(f *testing.F) { ingesttest.Fuzz(f, reproCases) }
