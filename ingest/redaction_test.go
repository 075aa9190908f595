package ingest_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
)

const secret = "plum-7-orchard"

func secretOptions(t *testing.T) ingest.Options {
	return ingest.Options{Redactor: redactor(t, "ONE_TOKEN="+secret, "TWO_TOKEN=pear-8-orchard")}
}

func (r result) mustNotHold(t *testing.T, text string) {
	t.Helper()
	all := r.header
	for _, content := range r.blobs {
		all += content
	}
	if strings.Contains(all, text) {
		t.Errorf("%q is in:\n%s", text, all)
	}
}

func TestEveryFieldIsRedacted(t *testing.T) {
	report := strings.ReplaceAll(harness(`{"name":"@","path":["@"],"status":"passed","args":["@"],"stdin":"@","expected":{"@":1},"actual":"@","throws":"@","thrown":"x",
		"error":"@","moreFailures":[{"error":"@"}],"skipReason":"@","attempts":[{"status":"failed","error":"@","stdout":"@","stderr":"@"}],
		"stdout":"@","stderr":"@","file":"@","attachments":["@.txt","log.gz"]},{"name":"b","thrown":"@"}`,
		`,"variant":"@","errors":["@"],"output":[{"path":["@"],"stdout":"@","stderr":"@"}],"contract":{"mode":"command","command":["@"]},
		"environment":{"runtime":"@","os":"@","sandbox":{"kind":"@","id":"@","env":["@"]}}`), "@", secret)
	r := readAll(t, secretOptions(t), withFiles(input(secret, report), map[string]string{secret + ".txt": "a " + secret, "log.gz": gzipped(secret)}))[0]
	r.mustNotHold(t, "orchard")
	if len(r.assertions[0].Altered) != 15 || len(r.Attachments) != 2 || r.Attachments[1].Redacted != 1 || r.blobs[r.Attachments[1].Blob] != "[redacted]" {
		t.Errorf("marks %v, attachments %+v", r.assertions[0].Altered, r.Attachments)
	}
}

func TestValuesAreComparedAndFingerprintedBeforeRedaction(t *testing.T) {
	report := harness(`{"name":"same","expected":"`+secret+`","actual":"`+secret+`"},{"name":"other","expected":"`+secret+`","actual":"pear-8-orchard"}`,
		`,"contract":{"mode":"function"}`)
	r := readAll(t, secretOptions(t), input("r", report))[0]
	if r.outline() != "failed: passed same; failed/mismatch other" || r.Fingerprint != read(t, report).Fingerprint {
		t.Errorf("%s\n%s", r.outline(), r.header)
	}
	command := harness(`{"name":"a","expected":1,"actual":1}`, `,"contract":{"mode":"command","command":["`+secret+`"]}`)
	if r := readAll(t, secretOptions(t), input("r", command))[0]; r.Verdict != evidence.VerdictPassed || r.Fingerprint != read(t, command).Fingerprint {
		t.Errorf("with a secret in the command:\n%s", r.header)
	}
}

func TestRedactionComesBeforeCutting(t *testing.T) {
	opts := secretOptions(t)
	opts.Limits.StreamBytes = 20
	readAll(t, opts, input("r", harness(`{"name":"a","stdout":"1234 `+secret+strings.Repeat(".", 99)+`"}`, "")))[0].mustNotHold(t, "plum")
}

func TestValuesFromAMessageAreMarked(t *testing.T) {
	r := readAll(t, secretOptions(t), input("r", "1..1\nnot ok 1\n# got: "+secret+"\n# expected: 1\n"))[0]
	if a := r.assertions[0]; a.Actual != `"[redacted]"` || a.Altered["actual"].Redacted != 1 || a.Altered["error"].Redacted != 1 {
		t.Errorf("%s", r.blobs[r.Assertions])
	}
}

func TestSecretsThatAReportBreaksUp(t *testing.T) {
	hidden := base64.StdEncoding.EncodeToString([]byte("see https://me:plum@db.test/"))
	for _, report := range []string{
		events("run p TestA", "output p TestA plum-7", "output p TestA -orchard\n", "pass p TestA", "pass p"),
		"<testsuite><testcase><failure><![CDATA[plum-7]]><![CDATA[-orchard]]></failure></testcase></testsuite>",
		`{"results":{"tests":[{"message":"plum-\u001b[7m7\u001b[27m-orchard"}]}}`,
		playwrightReport(`{"status":"expected","results":[{"status":"passed","stdout":[{"buffer": "`+hidden+`"}]}]}`, ""),
	} {
		r := readAll(t, secretOptions(t), input("r", report))[0]
		r.mustNotHold(t, "plum")
		r.mustNotHold(t, hidden)
	}
}

func TestRefusalsQuoteNoSecret(t *testing.T) {
	if got := refusal(t, secretOptions(t), input("r", harness(`{"name":"a","status":"`+secret+`"}`, ""))); strings.Contains(got, secret) {
		t.Error(got)
	}
}
