package ingest_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

const secret = ingesttest.Secret

func secretOptions(t *testing.T) ingest.Options {
	return ingest.Options{Redactor: ingesttest.Redactor(t, "ONE_TOKEN="+secret, "TWO_TOKEN=pear-8-orchard")}
}

func TestEveryFieldIsRedacted(t *testing.T) {
	report := strings.ReplaceAll(ingesttest.Harness(`{"name":"@","path":["@"],"status":"passed","args":["@"],"stdin":"@","expected":{"@":1},"actual":"@","throws":"@","thrown":"x",
		"error":"@","moreFailures":[{"error":"@"}],"skipReason":"@","attempts":[{"status":"failed","error":"@","stdout":"@","stderr":"@"}],
		"checkCount":1,"checks":[{"file":"@","expected":"@","actual":{"@":"@"}}],"stdout":"@","stderr":"@","file":"@","attachments":["@.txt","log.gz"]},{"name":"b","thrown":"@"}`,
		`,"variant":"@","errors":["@"],"output":[{"path":["@"],"stdout":"@","stderr":"@"}],"contract":{"mode":"command","command":["@"]},
		"environment":{"runtime":"@","os":"@","sandbox":{"kind":"@","id":"@","env":["@"]}}`), "@", secret)
	r := ingesttest.ReadAll(t, secretOptions(t), withFiles(ingesttest.Input(secret, report), map[string]string{secret + ".txt": "a " + secret, "log.gz": gzipped(secret)}))[0]
	r.MustNotHold(t, "orchard")
	if len(r.Cases[0].Altered) != 16 || len(r.Attachments) != 2 || r.Attachments[1].Redacted != 1 || r.Blobs[r.Attachments[1].Blob] != "[redacted]" {
		t.Errorf("marks %v, attachments %+v", r.Cases[0].Altered, r.Attachments)
	}
}

func TestValuesAreComparedAndFingerprintedBeforeRedaction(t *testing.T) {
	report := ingesttest.Harness(`{"name":"same","expected":"`+secret+`","actual":"`+secret+`"},{"name":"other","expected":"`+secret+`","actual":"pear-8-orchard"}`,
		`,"contract":{"mode":"function"}`)
	r := ingesttest.ReadAll(t, secretOptions(t), ingesttest.Input("r", report))[0]
	if r.Outline() != "failed: passed same; failed/mismatch other" || r.Fingerprint != ingesttest.Read(t, report).Fingerprint {
		t.Errorf("%s\n%s", r.Outline(), r.Header)
	}
	command := ingesttest.Harness(`{"name":"a","expected":1,"actual":1}`, `,"contract":{"mode":"command","command":["`+secret+`"]}`)
	if r := ingesttest.ReadAll(t, secretOptions(t), ingesttest.Input("r", command))[0]; r.Verdict != evidence.VerdictPassed || r.Fingerprint != ingesttest.Read(t, command).Fingerprint {
		t.Errorf("with a secret in the command:\n%s", r.Header)
	}
}

func TestRedactionComesBeforeCutting(t *testing.T) {
	opts := secretOptions(t)
	opts.Limits.StreamBytes = 20
	ingesttest.ReadAll(t, opts, ingesttest.Input("r", ingesttest.Harness(`{"name":"a","stdout":"1234 `+secret+strings.Repeat(".", 99)+`"}`, "")))[0].MustNotHold(t, "plum")
}

func TestValuesFromAMessageAreMarked(t *testing.T) {
	r := ingesttest.ReadAll(t, secretOptions(t), ingesttest.Input("r", "1..1\nnot ok 1\n# got: "+secret+"\n# expected: 1\n"))[0]
	if a := r.Cases[0]; a.Actual != `"[redacted]"` || a.Altered["actual"].Redacted != 1 || a.Altered["error"].Redacted != 1 {
		t.Errorf("%s", r.Blobs[r.Assertions])
	}
}

func TestSecretsThatAReportBreaksUp(t *testing.T) {
	hidden := base64.StdEncoding.EncodeToString([]byte("see https://me:plum@db.test/"))
	for _, report := range []string{
		ingesttest.GoEvents("run p TestA", "output p TestA plum-7", "output p TestA -orchard\n", "pass p TestA", "pass p"),
		"<testsuite><testcase><failure><![CDATA[plum-7]]><![CDATA[-orchard]]></failure></testcase></testsuite>",
		`{"results":{"tests":[{"message":"plum-\u001b[7m7\u001b[27m-orchard"}]}}`,
		ingesttest.Playwright(`{"status":"expected","results":[{"status":"passed","stdout":[{"buffer": "`+hidden+`"}]}]}`, ""),
		`[{"uri":"f","elements":[{"steps":[{"embeddings":[{"data": "` + hidden + `"},{"data" : "` + strings.ReplaceAll(hidden, "=", `\u003d`) + `"}]}]}]}]`,
	} {
		r := ingesttest.ReadAll(t, secretOptions(t), ingesttest.Input("r", report))[0]
		r.MustNotHold(t, "plum")
		r.MustNotHold(t, strings.TrimRight(hidden, "="))
	}
}

func TestRefusalsQuoteNoSecret(t *testing.T) {
	if got := ingesttest.Refusal(t, secretOptions(t), ingesttest.Input("r", ingesttest.Harness(`{"name":"a","status":"`+secret+`"}`, ""))); strings.Contains(got, secret) {
		t.Error(got)
	}
}
