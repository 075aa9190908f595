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
)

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
		{"r", events("run p TestA") + `{"Time":"2027","Action":"fa`, "truncated"},
		{"r", events("run p TestA") + `{"Time":"2027","Action":"fa` + "\n" + events("pass p"), "line 2: an event is malformed"},
		{"r", "{\n\"Action\": \"run\"\n}\n", "one event on each line"},
		{"r", "1..2\nok 1 - fir", "truncated"},
		{"r", "1..1\nok 1\n  ---\n  a: b\n", "truncated"},
		{"r.gz", gzipped(onePass)[:30], "gzip"},
	} {
		if got := refusal(t, ingest.Options{}, input("good.xml", onePass), input(c.name, c.content)); !strings.HasPrefix(got, c.name+": ") || !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestOtherFilesArePassedOverOnlyAmongReports(t *testing.T) {
	for name, content := range map[string]string{
		"pom.xml": `<project><testsuite/></project>`, "assembly.xml": "<assembly><id/></assembly>", "package.json": `{"tests": {"numTotalTests": 1}}`,
		"list.json": `[{"asrunHarness": 1}]`, "index.html": "<!DOCTYPE html><html><br></html>", "empty.txt": "", "go.txt": "ok  \tp\t0.1s\n", "mvn.log": "[INFO] done\n",
	} {
		if got := refusal(t, ingest.Options{}, input(name, content)); !strings.HasPrefix(got, name+": not a test report") {
			t.Errorf("%s alone: %s", name, got)
		}
		var warnings []string
		runs := readAll(t, ingest.Options{Warn: func(w string) { warnings = append(warnings, w) }}, input(name, content), input("good.xml", onePass))
		if len(warnings) != 1 || !strings.Contains(warnings[0], name) || len(runs[0].Reports) != 1 || runs[0].Counts.Total != 1 {
			t.Errorf("%s among reports: warnings %q, header\n%s", name, warnings, runs[0].header)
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
		if got := ingest.IsReport(input(c.name, c.content)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestFormatMustMatch(t *testing.T) {
	if r := readAll(t, ingest.Options{Format: "junit"}, input("r", "1..9\n"+onePass))[0]; r.outline() != "passed: passed a" {
		t.Error(r.outline())
	}
	if got := refusal(t, ingest.Options{Format: "tap"}, input("r", onePass)); !strings.Contains(got, "its format is junit, not tap") {
		t.Error(got)
	}
	if got := refusal(t, ingest.Options{Format: "xml"}, input("r", onePass)); !strings.Contains(got, "use one of ctrf, ") {
		t.Error(got)
	}
}

func TestFilesMakeOneRun(t *testing.T) {
	r := readAll(t, ingest.Options{Dir: "/src/app"},
		input("a", `<testsuite time="1" timestamp="2027-01-02T10:00:00Z"><testcase name="a" file="/src/app/t/a.py"/></testsuite>`),
		input("b", `<testsuite time="2" timestamp="2027-01-02T11:00:00+02:00"><testcase name="a" file="/src/application/a.py"/></testsuite>`))[0]
	if r.outline() != "passed: passed a; passed a #2" || *r.DurationMs != 3000 || r.StartedAt != "2027-01-02T11:00:00+02:00" ||
		r.assertions[0].File != "t/a.py" || r.assertions[1].File != "/src/application/a.py" {
		t.Errorf("%s%s", r.header, r.blobs[r.Assertions])
	}
	if r := readAll(t, ingest.Options{}, input("a", `<testsuite time="1"/>`), input("b", "1..0\n"))[0]; r.DurationMs != nil {
		t.Errorf("the duration of only one file is given as the run's: %v", *r.DurationMs)
	}
}

func TestManyAssertionsKeepTheirOrder(t *testing.T) {
	r := read(t, largeJUnit(5000))
	for i := 1; i < len(r.assertions); i++ {
		if r.assertions[i-1].Name >= r.assertions[i].Name {
			t.Fatalf("%s comes before %s", r.assertions[i-1].Name, r.assertions[i].Name)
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
	for _, in := range []ingest.Input{huge, input("r", gzipped("<testsuite>"+strings.Repeat(" ", 2<<20)+"</testsuite>"))} {
		if got := refusal(t, small, in); !strings.Contains(got, "larger than 1 MiB") || taken > 2<<20 {
			t.Errorf("after %d bytes: %s", taken, got)
		}
	}
	for name, write := range writers {
		if got := refusal(t, small, input("r", write(make([]sample, 4)))); !strings.Contains(got, "more than 3 assertions") {
			t.Errorf("%s: %s", name, got)
		}
		readAll(t, small, input("r", write(make([]sample, 3))))
	}
	for _, deep := range []string{
		strings.Repeat("<testsuite>", 201), `{"numTotalTests":1,"x":` + strings.Repeat("[", 201), strings.Repeat("[", 201), "1..1\n" + strings.Repeat("    ", 201) + "ok 1\n",
	} {
		if got := refusal(t, ingest.Options{}, input("r", deep)); !strings.Contains(got, "more than 200 deep") {
			t.Errorf("%.30s: %s", deep, got)
		}
	}
	for report, want := range map[string]string{
		`{"config":{},"suites":[{"x":[` + strings.Repeat("0,", 3_100_000):      "more than 3000000 items",
		"<testsuite><testcase>" + strings.Repeat("<a/>", 500_001):              "more than 500000 elements",
		strings.Repeat(`{"testHash":"`+userID+`","assertions":[]}`+"\n", 1001): "more than 1000 runs",
	} {
		if got := refusal(t, ingest.Options{}, input("r", report)); !strings.Contains(got, want) {
			t.Errorf("%.30s: %s", report, got)
		}
	}
	read(t, strings.Repeat("<testsuite>", 200)+strings.Repeat("</testsuite>", 200))
}

func TestTooManyAssertionsAreRefusedBeforeAnyIsKept(t *testing.T) {
	in := input("r", "<testsuite>"+strings.Repeat("<testcase><system-out>[[ATTACHMENT|a]]</system-out></testcase>", 4)+"</testsuite>")
	in.Attachment = func(string) (io.ReadCloser, error) {
		t.Error("an attachment was opened")
		return nil, fs.ErrNotExist
	}
	limit := ingest.Options{Limits: ingest.Limits{Assertions: 3}}
	refusal(t, limit, in)
	if got := refusal(t, limit, input("a", onePass), input("b", "1..3\nok\nok\nok\n")); !strings.HasPrefix(got, "b: the run is too large") {
		t.Errorf("over two files: %s", got)
	}
}

func TestLongFieldsAreCutAfterTheyAreCompared(t *testing.T) {
	long := func(middle string) string {
		return quote("start" + strings.Repeat("é", 100) + middle + strings.Repeat("é", 100) + "end")
	}
	r := readAll(t, ingest.Options{Limits: ingest.Limits{StreamBytes: 100}},
		input("r", harness(`{"name":"a","expected":`+long("1")+`,"actual":`+long("2")+`,"stdout":`+long("")+`},{"name":"b","expected":[`+long("")+`],"actual":[`+long("")+`]}`, "")))[0]
	a := r.assertions[0]
	if r.outline() != "failed: failed/mismatch a; passed b" || a.Expected != a.Actual || a.Altered["actual"].CutFrom == 0 || r.assertions[1].Altered["expected"].CutFrom == 0 {
		t.Errorf("%s\n%s", r.outline(), r.blobs[r.Assertions])
	}
	if out := *a.Stdout; !strings.HasPrefix(out, "start") || !strings.HasSuffix(out, "end") || len(out) > 130 || !utf8.ValidString(out) || a.Altered["stdout"] != (evidence.Alteration{CutFrom: 408}) {
		t.Errorf("stdout %q, marked %+v", out, a.Altered)
	}
}

func TestAddOutput(t *testing.T) {
	d := &evidence.Draft{Run: evidence.Run{Origin: evidence.OriginObserved}}
	err := ingest.AddOutput(d, &evidence.Output{Stdout: new("key s3cret-value \xff")}, ingest.Options{Redactor: redactor(t, "A_TOKEN=s3cret-value")})
	if err != nil {
		t.Fatal(err)
	}
	if r := seal(t, d); *r.outputs[0].Stdout != "key [redacted] \uFFFD" || r.Redactions != 1 || r.outputs[0].Altered["stdout"] != (evidence.Alteration{Redacted: 1, Recoded: true}) {
		t.Errorf("%s", r.blobs[*r.Output])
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
	r := readAll(t, ingest.Options{Limits: ingest.Limits{ReportBytes: 500}, Warn: func(w string) { warnings = append(warnings, w) }},
		withFiles(input("a", report), map[string]string{"log.txt": "one", "big": strings.Repeat("x", 500)}),
		withFiles(input("b", report), map[string]string{"log.txt": "two"}),
		withFiles(input("c", `{"results":{"tests":[{"name":"c","status":"passed","screenshot":"dGhyZWU="}]}}`), nil))[0]
	kept := map[string]string{}
	for _, file := range r.Attachments {
		kept[file.Name] = r.blobs[file.Blob]
	}
	for i, want := range []string{"one", "two", "three"} {
		if name := r.assertions[i].Attachments[0]; kept[name] != want {
			t.Errorf("assertion %d has %s with %q, want %q", i, name, kept[name], want)
		}
	}
	if len(kept) != 3 || r.assertions[0].Attachments[1] != "gone.txt" || len(warnings) != 4 || !strings.Contains(warnings[1], "500 bytes of attachments at most") {
		t.Errorf("kept %q, with warnings %q", kept, warnings)
	}
}

func TestReadEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ingest.Read(ctx, []ingest.Input{input("r", onePass)}, ingest.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
