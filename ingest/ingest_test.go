package ingest_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const userID = "801b6b4a16dd33d185e874d5c694250a3815fbefaebb33c8ad9c334cc0a95ea8"

const onePass = `<testsuite><testcase name="a"/></testsuite>`

func TestBrokenFilesAreRefusedEvenAmongOthers(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"r.xml", "", "empty"},
		{"r.xml", "Segmentation fault\n", "holds no test report"},
		{"r.xml", "<testsuite>\n<testcase></testsuite>", "line 2: its XML is malformed"},
		{"r.xml", "<testsuite><testcase name=a/></testsuite>", "broken attribute"},
		{"r", "<coverage><line", "truncated"},
		{"r", onePass + "<testsuite>", "truncated"},
		{"r.json", `{"a": nope}`, "malformed"},
		{"r", `{"config":{"workers"`, "truncated"},
		{"r", `{"numTotalTests":0,"testResults":[]}` + "\n" + `{"numFail`, "truncated"},
		{"r", `{"numTotalTests":0}`, `no "testResults"`},
		{"r", `{"numTotalTests":0,"testResults":[{"assertionResults":[{"status":3}]}]}`, "wrong type"},
		{"r", `{"reportFormat":"CTRF"}`, `no "tests"`},
		{"r", ingesttest.GoEvents("run p TestA") + `{"Time":"2027","Action":"fa`, "truncated"},
		{"r", ingesttest.GoEvents("run p TestA") + `{"Time":"2027","Action":"fa` + "\n" + ingesttest.GoEvents("pass p"), "line 2: an event is malformed"},
		{"r", "{\n\"Action\": \"run\"\n}\n", "one event on each line"},
		{"r", "1..2\nok 1 - fir", "truncated"},
		{"r", "1..1\nok 1\n  ---\n  a: b\n", "truncated"},
		{"r.gz", gzipped(onePass)[:30], "gzip"},
	} {
		if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("good.xml", onePass), ingesttest.Input(c.name, c.content)); !strings.HasPrefix(got, c.name+": ") || !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestOtherFilesArePassedOverOnlyAmongReports(t *testing.T) {
	for name, content := range map[string]string{
		"pom.xml": `<project><testsuite/></project>`, "assembly.xml": "<assembly><id/></assembly>", "package.json": `{"tests": {"numTotalTests": 1}}`,
		"list.json": `[{"asrunHarness": 1}]`, "index.html": "<!DOCTYPE html><html><br></html>", "empty.txt": "", "go.txt": "ok  \tp\t0.1s\n", "mvn.log": "[INFO] done\n",
	} {
		if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input(name, content)); !strings.HasPrefix(got, name+": not a test report") {
			t.Errorf("%s alone: %s", name, got)
		}
		var warnings []string
		runs := ingesttest.ReadAll(t, ingest.Options{Warn: func(w string) { warnings = append(warnings, w) }}, ingesttest.Input(name, content), ingesttest.Input("good.xml", onePass))
		if len(warnings) != 1 || !strings.Contains(warnings[0], name) || len(runs[0].Warnings) != 1 || len(runs[0].Reports) != 1 || runs[0].Counts.Total != 1 {
			t.Errorf("%s among reports: warnings %q, header\n%s", name, warnings, runs[0].Header)
		}
	}
}

func TestIsReport(t *testing.T) {
	for _, c := range []struct {
		name, content string
		want          bool
	}{
		{"out", "\n" + onePass, true}, {"out.gz", gzipped("TAP version 13\n"), true}, {"a.tap", "> npm test\n1..1\n", true}, {"cut.xml", "<testsuites>", true},
		{"a.go", "const x = `" + onePass + "`", false}, {"a.json", `{"a":1}`, false}, {"a.xml", "", false},
	} {
		if got := ingest.IsReport(ingesttest.Input(c.name, c.content)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestFormatMustMatch(t *testing.T) {
	if r := ingesttest.ReadAll(t, ingest.Options{Format: "junit"}, ingesttest.Input("r", "1..9\n"+onePass))[0]; r.Outline() != "passed: passed a" {
		t.Error(r.Outline())
	}
	if got := ingesttest.Refusal(t, ingest.Options{Format: "tap"}, ingesttest.Input("r", onePass)); !strings.Contains(got, "its format is junit, not tap") {
		t.Error(got)
	}
	if got := ingesttest.Refusal(t, ingest.Options{Format: "xml"}, ingesttest.Input("r", onePass)); !strings.Contains(got, "use one of "+strings.Join(ingest.Formats(), ", ")) {
		t.Error(got)
	}
}

func TestFilesMakeOneRun(t *testing.T) {
	r := ingesttest.ReadAll(t, ingest.Options{Dir: "/src/app"},
		ingesttest.Input("a", `<testsuite time="1" timestamp="2027-01-02T10:00:00Z"><testcase name="a" file="/src/app/t/a.py"/></testsuite>`),
		ingesttest.Input("b", `<testsuite time="2" timestamp="2027-01-02T11:00:00+02:00"><testcase name="a" file="/src/application/a.py"/></testsuite>`))[0]
	if r.Outline() != "passed: passed a; passed a #2" || *r.DurationMs != 3000 || r.StartedAt != "2027-01-02T11:00:00+02:00" ||
		r.Cases[0].File != "t/a.py" || r.Cases[1].File != "/src/application/a.py" {
		t.Errorf("%s%s", r.Header, r.Blobs[r.Assertions])
	}
	if r := ingesttest.ReadAll(t, ingest.Options{}, ingesttest.Input("a", `<testsuite time="1"/>`), ingesttest.Input("b", "1..0\n"))[0]; r.DurationMs != nil {
		t.Errorf("the duration of only one file is given as the run's: %v", *r.DurationMs)
	}
}

func TestManyAssertionsKeepTheirOrder(t *testing.T) {
	r := ingesttest.Read(t, largeJUnit(5000))
	for i := 1; i < len(r.Cases); i++ {
		if r.Cases[i-1].Name >= r.Cases[i].Name {
			t.Fatalf("%s comes before %s", r.Cases[i-1].Name, r.Cases[i].Name)
		}
	}
	if r.Counts != (evidence.Counts{Total: 5000, Passed: 4750, Failed: 250}) {
		t.Errorf("counts %+v", r.Counts)
	}
}

// endless yields a report that never closes, and counts what was taken.
type endless struct{ taken *int }

func (e endless) Read(buf []byte) (int, error) {
	*e.taken += len(buf)
	return copy(buf, strings.Repeat(" ", len(buf))), nil
}

func TestLimits(t *testing.T) {
	taken := 0
	huge := ingest.Input{Name: "r", Open: func() (io.ReadCloser, error) { return io.NopCloser(endless{&taken}), nil }}
	small := ingest.Options{Limits: ingest.Limits{ReportBytes: 1 << 20, Assertions: 3}}
	for _, in := range []ingest.Input{huge, ingesttest.Input("r", gzipped("<testsuite>"+strings.Repeat(" ", 2<<20)+"</testsuite>"))} {
		if got := ingesttest.Refusal(t, small, in); !strings.Contains(got, "larger than 1 MiB") || taken > 2<<20 {
			t.Errorf("after %d bytes: %s", taken, got)
		}
	}
	for name, write := range writers {
		if got := ingesttest.Refusal(t, small, ingesttest.Input("r", write(make([]sample, 4)))); !strings.Contains(got, "more than 3 assertions") {
			t.Errorf("%s: %s", name, got)
		}
		ingesttest.ReadAll(t, small, ingesttest.Input("r", write(make([]sample, 3))))
	}
	for _, deep := range []string{
		strings.Repeat("<testsuite>", 201), `{"numTotalTests":1,"x":` + strings.Repeat("[", 201), strings.Repeat("[", 201), "1..1\n" + strings.Repeat("    ", 201) + "ok 1\n",
	} {
		if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("r", deep)); !strings.Contains(got, "more than 200 deep") {
			t.Errorf("%.30s: %s", deep, got)
		}
	}
	for report, want := range map[string]string{
		`{"config":{},"suites":[{"x":[` + strings.Repeat("0,", 3_100_000):      "more than 3000000 items",
		"<testsuite><testcase>" + strings.Repeat("<a/>", 500_001):              "more than 500000 elements",
		strings.Repeat(`{"testHash":"`+userID+`","assertions":[]}`+"\n", 1001): "more than 1000 runs",
	} {
		if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("r", report)); !strings.Contains(got, want) {
			t.Errorf("%.30s: %s", report, got)
		}
	}
	ingesttest.Read(t, strings.Repeat("<testsuite>", 200)+strings.Repeat("</testsuite>", 200))
}

func TestTooManyAssertionsAreRefusedBeforeAnyIsKept(t *testing.T) {
	in := ingesttest.Input("r", "<testsuite>"+strings.Repeat("<testcase><system-out>[[ATTACHMENT|a]]</system-out></testcase>", 4)+"</testsuite>")
	in.Attachment = func(string) (io.ReadCloser, error) {
		t.Error("an attachment was opened")
		return nil, fs.ErrNotExist
	}
	limit := ingest.Options{Limits: ingest.Limits{Assertions: 3}}
	ingesttest.Refusal(t, limit, in)
	if got := ingesttest.Refusal(t, limit, ingesttest.Input("a", onePass), ingesttest.Input("b", "1..3\nok\nok\nok\n")); !strings.HasPrefix(got, "b: the run is too large") {
		t.Errorf("over two files: %s", got)
	}
}

func TestLongFieldsAreCutAfterTheyAreCompared(t *testing.T) {
	long := func(middle string) string {
		return ingesttest.Quote("start" + strings.Repeat("é", 100) + middle + strings.Repeat("é", 100) + "end")
	}
	r := ingesttest.ReadAll(t, ingest.Options{Limits: ingest.Limits{StreamBytes: 100}},
		ingesttest.Input("r", ingesttest.Harness(`{"name":"a","expected":`+long("1")+`,"actual":`+long("2")+`,"stdout":`+long("")+`},{"name":"b","expected":[`+long("")+`],"actual":[`+long("")+`]}`, "")))[0]
	a := r.Cases[0]
	if r.Outline() != "failed: failed/mismatch a; passed b" || a.Expected != a.Actual || a.Altered["actual"].CutFrom == 0 || r.Cases[1].Altered["expected"].CutFrom == 0 {
		t.Errorf("%s\n%s", r.Outline(), r.Blobs[r.Assertions])
	}
	if out := *a.Stdout; !strings.HasPrefix(out, "start") || !strings.HasSuffix(out, "end") || len(out) > 130 || !utf8.ValidString(out) || a.Altered["stdout"] != (evidence.Alteration{CutFrom: 408}) {
		t.Errorf("stdout %q, marked %+v", out, a.Altered)
	}
}

func TestAddOutput(t *testing.T) {
	d := &evidence.Draft{Run: evidence.Run{Origin: evidence.OriginObserved}}
	err := ingest.AddOutput(d, &evidence.Output{Stdout: new("key s3cret-value \xff")}, ingest.Options{Redactor: ingesttest.Redactor(t, "A_TOKEN=s3cret-value")})
	if err != nil {
		t.Fatal(err)
	}
	if r := ingesttest.Seal(t, d); *r.Outputs[0].Stdout != "key [redacted] \uFFFD" || r.Redactions != 1 || r.Outputs[0].Altered["stdout"] != (evidence.Alteration{Redacted: 1, Recoded: true}) {
		t.Errorf("%s", r.Blobs[*r.Output])
	}
}

func withFiles(in ingest.Input, files map[string]string) ingest.Input {
	in.Attachment = func(name string) (io.ReadCloser, error) {
		if content, ok := files[name]; ok {
			return io.NopCloser(strings.NewReader(content)), nil
		}
		return nil, fs.ErrNotExist
	}
	return in
}

func TestAttachments(t *testing.T) {
	const report = `<testsuite><testcase name="a"><system-out>[[ATTACHMENT|log.txt]] [[ATTACHMENT|gone.txt]] [[ATTACHMENT|log.txt]] [[ATTACHMENT|big]]</system-out></testcase></testsuite>`
	var warnings []string
	r := ingesttest.ReadAll(t, ingest.Options{Limits: ingest.Limits{ReportBytes: 500}, Warn: func(w string) { warnings = append(warnings, w) }},
		withFiles(ingesttest.Input("a", report), map[string]string{"log.txt": "one", "big": strings.Repeat("x", 500)}),
		withFiles(ingesttest.Input("b", report), map[string]string{"log.txt": "two"}),
		withFiles(ingesttest.Input("c", `{"results":{"tests":[{"name":"c","status":"passed","screenshot":"dGhyZWU="}]}}`), nil))[0]
	kept := map[string]string{}
	for _, file := range r.Attachments {
		kept[file.Name] = r.Blobs[file.Blob]
	}
	for i, want := range []string{"one", "two", "three"} {
		if name := r.Cases[i].Attachments[0]; kept[name] != want {
			t.Errorf("assertion %d has %s with %q, want %q", i, name, kept[name], want)
		}
	}
	if len(kept) != 3 || r.Cases[0].Attachments[1] != "gone.txt" || len(warnings) != 4 || !strings.Contains(warnings[1], "500 bytes of attachments at most") {
		t.Errorf("kept %q, with warnings %q", kept, warnings)
	}
}

func TestReadEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ingest.Read(ctx, []ingest.Input{ingesttest.Input("r", onePass)}, ingest.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownFileIsToldWhatAsrunReads(t *testing.T) {
	const want = "a.txt: not a test report; asrun reads JUnit XML, go test -json, TAP, CTRF, TRX, "
	if got := ingesttest.Refusal(t, ingest.Options{}, ingesttest.Input("a.txt", "hello")); !strings.HasPrefix(got, want) ||
		!strings.Contains(got, ", and the JSON of Jest, Vitest, Mocha, ") || !strings.HasSuffix(got, " and its own harness") {
		t.Error(got)
	}
}
