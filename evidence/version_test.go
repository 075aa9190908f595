package evidence_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

var someDigest = evidence.Digest([]byte("some"))

func sealedWith(t *testing.T, change func(*evidence.Draft)) (*evidence.Sealed, error) {
	t.Helper()
	d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "unit"}, Origin: evidence.OriginObserved}, evidencetest.Judged("adds", "2", "2"))
	change(d)
	return d.Seal(time.Unix(0, 0))
}

func TestVersion2GrowsAndVersion1DoesNot(t *testing.T) {
	sealed := evidencetest.Must(sealedWith(t, func(*evidence.Draft) {}))
	documents := map[string]struct {
		text  string
		parse func([]byte) error
	}{
		"run":      {string(sealed.Header), func(data []byte) error { _, err := evidence.ParseRun(data); return err }},
		"entry":    {string(evidencetest.Must(sealed.Run.Receipt().Format())), func(data []byte) error { _, err := evidence.ParseEntry(data); return err }},
		"manifest": {`{"version":2,"claims":2,"logKey":"","signers":[],"files":{}}`, func(data []byte) error { _, err := evidence.ParseManifest(data); return err }},
	}
	for name, doc := range documents {
		rest := doc.text[strings.Index(doc.text, ",")+1:]
		for start, want := range map[string]string{
			`{"version":2,"later":{"a":1},`:                  "",
			`{"version":2,"later":1,"critical":["version"],`: "",
			`{"version":2,"later":1,"critical":["later"],`:   "upgrade asrun",
			`{"version":2,"later":1,"later":1,`:              "malformed",
			`{"version":2,"Version":1,`:                      "only in case",
			`{"version":2,"critical":"later",`:               "malformed",
			`{"version":1,"later":1,`:                        "malformed",
			`{"version":3,`:                                  "upgrade asrun",
		} {
			err := doc.parse([]byte(start + rest))
			_, newer := errors.AsType[*evidence.VersionError](err)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || newer != (want == "upgrade asrun") {
				t.Errorf("a %s that starts %s: got %v, want %q", name, start, err, want)
			}
		}
	}
}

func TestVersion1HasNoKeyOfVersion2(t *testing.T) {
	sealed := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) {
		d.Run.Source = &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: someDigest}}
	}))
	_, errRun := evidence.ParseRun([]byte(strings.Replace(string(sealed.Header), `"version": 2`, `"version": 1`, 1)))
	guessed := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) {
		d.Run.Reports = []evidence.Report{{File: evidence.File{Name: "r", Blob: d.Keep(new(evidence.Packer).Packed())}, GuessedEncoding: "windows-1252"}}
	}))
	_, errGuessed := evidence.ParseRun([]byte(strings.Replace(string(guessed.Header), `"version": 2`, `"version": 1`, 1)))
	_, errEntry := evidence.ParseEntry([]byte(strings.Replace(string(evidencetest.Must(sealed.Run.Receipt().Format())), `"version":2`, `"version":1`, 1)))
	_, errManifest := evidence.ParseManifest([]byte(`{"version":1,"retired":["unit"]}`))
	byExit := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) { d.Run.ExitCodeOnly, d.Run.ExitCode = true, new(0) }))
	_, errByExit := evidence.ParseRun([]byte(strings.Replace(string(byExit.Header), `"version": 2`, `"version": 1`, 1)))
	invoked := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) { d.Run.Invocation = new(evidence.Invocation) }))
	_, errInvoked := evidence.ParseRun([]byte(strings.Replace(string(invoked.Header), `"version": 2`, `"version": 1`, 1)))
	for _, err := range []error{errRun, errInvoked, errByExit, errGuessed, errEntry, errManifest} {
		if err == nil || !strings.Contains(err.Error(), "version 1 does not") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWarningsAreBoundedAndOnlyInVersion2(t *testing.T) {
	sealed := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) {
		for i := range 200 {
			d.Warning(strings.Repeat("x", 900+i) + ".")
		}
	}))
	got := sealed.Run.Warnings
	if len(got) != 101 || len(got[99]) != 1000 || !strings.Contains(got[100], "more warnings") || sealed.Run.Verdict != evidence.VerdictPassed {
		t.Errorf("%d warnings, and the verdict %s", len(got), sealed.Run.Verdict)
	}
	_, err := evidence.ParseRun([]byte(strings.Replace(string(sealed.Header), `"version": 2`, `"version": 1`, 1)))
	if err == nil || !strings.Contains(err.Error(), "version 1 does not") {
		t.Errorf("got %v", err)
	}
}

func TestAManifestIsHeldToItsRules(t *testing.T) {
	commit := strings.Repeat("a", 40)
	for keys, want := range map[string]string{
		`"claims":1`:                             "rules for claims",
		`"claims":3`:                             "upgrade asrun",
		`"claims":2,"main":{"commits":["HEAD"]}`: "not a full commit id",
		`"claims":2,"main":{"commits":["` + commit + `","` + commit + `"]}`:      "twice",
		`"claims":2,"main":{"commits":["` + commit + `"],"tags":{"v1":"other"}}`: "not on its main line",
	} {
		if _, err := evidence.ParseManifest([]byte(`{"version":2,` + keys + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestAHeadersSourceMustAgreeWithTheRest(t *testing.T) {
	for want, change := range map[string]func(*evidence.Run){
		"called clean":            func(r *evidence.Run) { r.Commit, r.Source.Untracked = &evidence.Commit{ID: strings.Repeat("a", 40)}, 1 },
		"but not both":            func(r *evidence.Run) { r.Source.Tests = someDigest },
		"not 64 hex digits":       func(r *evidence.Run) { r.Source.Code = "" },
		"imported run":            func(r *evidence.Run) { r.Origin = evidence.OriginImported },
		"not a full commit id":    func(r *evidence.Run) { r.Overlay = &evidence.Overlay{Code: "main"} },
		"not yes or no":           func(r *evidence.Run) { r.Declared = "perhaps" },
		"without the exit code 0": func(r *evidence.Run) { r.ExitCodeOnly = true },
		"of one assertion":        func(r *evidence.Run) { r.ExitCodeOnly, r.Source, r.Origin = true, nil, evidence.OriginImported },
		"fewer than no files":     func(r *evidence.Run) { r.Source.MoreChanged = -1 },
	} {
		_, err := sealedWith(t, func(d *evidence.Draft) {
			d.Run.Source = &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: someDigest}}
			change(&d.Run)
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTestFilesMustGiveTheTestsDigest(t *testing.T) {
	files := []evidence.FileDigest{{Path: "b_test.go", Object: "bb"}, {Path: "a_test.go", Object: "aa"}}
	honest := evidence.DigestFiles(files)
	if honest != evidence.Digest([]byte("aa a_test.go\x00bb b_test.go\x00")) {
		t.Errorf("the digest is %s", honest)
	}
	log := evidencetest.New(t)
	for _, digest := range []string{honest, someDigest} {
		d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "unit"}, Origin: evidence.OriginObserved})
		d.Run.Source = &evidence.RunSource{
			SourceDigests: evidence.SourceDigests{Code: someDigest, Tests: digest}, TestFiles: evidencetest.Must(evidence.KeepLines(d, files)),
		}
		run := log.Record(d)
		if _, err := evidence.Recount(log.View(), run); (err == nil) != (digest == honest) {
			t.Errorf("with the digest %s: %v", digest, err)
		}
	}
}

func TestASummaryNamesChangedFilesAndStillCompares(t *testing.T) {
	run := evidencetest.Must(sealedWith(t, func(d *evidence.Draft) {
		d.Run.Source = &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: someDigest}, Changed: []string{"a b.py", "c.py"}}
	})).Run
	text := evidencetest.Must(evidence.Encode(run.Summary(0)))
	back := evidence.Summary{SeriesHash: run.Hash()}
	if err := evidence.Decode(text, &back); err != nil || back != run.Summary(0) || !strings.Contains(string(text), `"changed":["a b.py","c.py"]`) {
		t.Errorf("%s gave %+v, %v", text, back, err)
	}
}

func TestOnlyLaterVersionsMarkAFileAsNotFound(t *testing.T) {
	log := evidencetest.New(t)
	run := *log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}, Origin: evidence.OriginImported},
		&evidence.Assertion{Name: "a", Status: evidence.StatusPassed, File: "a.go", FileNotFound: true})
	for _, run.Version = range []int{1, 2} {
		if _, err := evidence.Recount(log.View(), &run); (err != nil) != (run.Version == 1) {
			t.Errorf("version %d: %v", run.Version, err)
		}
	}
}

func TestChecksAreOnlyInVersion2(t *testing.T) {
	log := evidencetest.New(t)
	run := *log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}}, &evidence.Assertion{Name: "a", Status: evidence.StatusPassed, CheckCount: new(0)})
	_, errNow := evidence.Recount(log.View(), &run)
	run.Version = 1
	if _, err := evidence.Recount(log.View(), &run); errNow != nil || err == nil {
		t.Errorf("version 2 gave %v, and version 1 gave %v", errNow, err)
	}
}
