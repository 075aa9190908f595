package record

import (
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
)

const passing = `<testsuite name="s"><testcase name="adds up"/></testsuite>`

func recording(report string) Recording {
	return Recording{Inputs: []ingest.Input{InputOf("junit.xml", []byte(report))}, Origin: evidence.OriginImported, DefaultSuite: DefaultSuite}
}

func TestRecordTakesAllOrNothing(t *testing.T) {
	p := projecttest.New(t)
	if _, err := Record(t.Context(), p.Project, recording(passing), recording("not a report")); err == nil || len(p.Runs()) > 0 {
		t.Errorf("got %v and the runs %+v", err, p.Runs())
	}
}

func TestOnlyAnImportedReportIsRecordedOnce(t *testing.T) {
	for origin, want := range map[evidence.Origin]int{evidence.OriginImported: 1, evidence.OriginObserved: 2} {
		p, r := projecttest.New(t), recording(passing)
		r.Origin = origin
		for hours := range 2 {
			p.Now = func() time.Time { return time.Date(2027, 3, 12, hours, 0, 0, 0, time.UTC) }
			evidencetest.Must(Record(t.Context(), p.Project, r))
		}
		if got := len(p.Runs()); got != want {
			t.Errorf("a report that was %s twice made %d runs, want %d", origin, got, want)
		}
	}
}

func TestARunWithNoReportDoesNotPass(t *testing.T) {
	p := projecttest.New(t)
	runs := evidencetest.Must(Record(t.Context(), p.Project, Recording{Origin: evidence.OriginObserved, DefaultSuite: DefaultSuite, Fill: func(d *evidence.Draft) error {
		d.Run.ExitCode = new(0)
		return nil
	}}))
	if runs[0].Verdict == evidence.VerdictPassed {
		t.Error("exit code 0 alone was a pass")
	}
}

func TestWhatACommandAddsIsRedacted(t *testing.T) {
	const secret = "swordfish-4711"
	p, r := projecttest.New(t, `redact: ['swordfish-\d+']`), recording(passing)
	command := []string{"test", secret}
	r.Commit = &evidence.Commit{ID: strings.Repeat("a", 40), Subject: secret, Branch: secret}
	r.Fill = func(d *evidence.Draft) error {
		d.Run.Command = command
		d.Problem("could not use " + secret)
		d.Run.Attachments = append(d.Run.Attachments, KeepSource(p.Project, d, "log.txt", []byte(secret)))
		return nil
	}
	id := evidencetest.Must(Record(t.Context(), p.Project, r))[0].ID
	view := evidencetest.Must(p.View(t.Context()))
	defer view.Close()
	run := evidencetest.Must(evidence.ReadRun(view, id))
	if text := string(evidencetest.Must(evidence.Encode(run))) + string(evidencetest.Must(evidence.ReadBlob(view, run.Attachments[0].Blob))); strings.Contains(text, secret) {
		t.Errorf("the secret was recorded: %s", text)
	}
	if run.Redactions != 5 || command[1] != secret || r.Commit.Subject != secret {
		t.Errorf("counted %d redactions, want 5, or changed the caller's values", run.Redactions)
	}
}

func TestFindReportsTakesEachOnceAndSkipsGeneratedFolders(t *testing.T) {
	p := projecttest.New(t)
	for _, name := range []string{"out/a.xml", "out/node_modules/b.xml", "out/site/c.xml"} {
		p.Git.Write(name, passing)
	}
	p.Git.Write("out/site/"+evidence.ManifestPath, "{}")
	p.Git.Write("out/main.go", "package main")
	t.Chdir(p.Dir)
	files := evidencetest.Must(FindReports(t.Context(), p.Project, []string{"out", "out/*.xml", p.Path("out/a.xml")}, nil))
	defer files.Close()
	if len(files.Inputs) != 1 {
		t.Errorf("found %v", files.Paths)
	}
	for arg, want := range map[string]string{"*.tap": "no file matches", "gone.xml": "no such file", t.TempDir(): "holds no report"} {
		_, err := FindReports(t.Context(), p.Project, []string{"out", arg}, nil)
		projecttest.WantError(t, err, want)
	}
}

func TestIngestRecordsNoFolderOfThisMachine(t *testing.T) {
	p := projecttest.New(t)
	for file, want := range map[string]string{
		p.Git.Write("out/in.xml", passing):                                         "out/in.xml",
		gittest.At(t, t.TempDir()).Write("deep/outside.xml", passing+"<!-- 2 -->"): "outside.xml",
	} {
		id := evidencetest.Must(Ingest(t.Context(), p.Project, []string{file}, IngestOptions{}))[0].ID
		view := evidencetest.Must(p.View(t.Context()))
		run := evidencetest.Must(evidence.ReadRun(view, id))
		view.Close()
		if run.Reports[0].Name != want || run.Commit.Dirty {
			t.Errorf("%s was recorded as %s, with dirty %t", file, run.Reports[0].Name, run.Commit.Dirty)
		}
	}
}
