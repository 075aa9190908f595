package notes_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/notes"
)

func check(log *evidencetest.Log, folder fstest.MapFS) error {
	files, err := sitetest.Resolve(log, folder)
	if err != nil {
		return err
	}
	a, _ := log.Archive(archive.Contents{Notes: files})
	return faultsOf(a)
}

func faultsOf(a *archive.Archive) error {
	_, err := notes.Check(a)
	return err
}

const (
	holds     = "holds"
	refuted   = "refuted"
	malformed = "malformed"
)

func wantOutcome(t *testing.T, err error, outcome, words string) {
	t.Helper()
	got := holds
	if _, ok := errors.AsType[*notes.RefutedError](err); ok {
		got = refuted
	} else if err != nil {
		got = malformed
	}
	if got != outcome || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("got %s (%v), want %s with %q", got, err, outcome, words)
	}
}

func TestClaims(t *testing.T) {
	log := evidencetest.New(t)
	sitetest.AddStarter(log)
	sitetest.AddVariant(log, "eased", "", evidence.VerdictPassed, evidencetest.Judged("missing user", "0", "0"), evidencetest.Judged("existing user", "42", "42"))
	add := func(name string, problems []string, assertions ...*evidence.Assertion) {
		log.Add(evidence.Run{Series: evidence.Series{Suite: "report", Variant: name}, Problems: problems}, assertions...)
	}
	const pass, fail = evidence.StatusPassed, evidence.StatusFailed
	redacted := sitetest.Reported("b", pass)
	redacted.Actual, redacted.Altered = `"[redacted]"`, map[string]evidence.Alteration{"actual": {Redacted: 1}}
	checked := sitetest.Reported("a", pass)
	checked.CheckCount, checked.Checks = new(30), []evidence.Check{
		{Expected: "1", Actual: "1", Passed: true}, {Expected: "[2]", Actual: "[2]", Passed: true}, {Actual: `"x…"`, Abbreviated: true},
	}
	add("checked", nil, checked)
	add("red", nil, sitetest.Reported("a", fail), redacted)
	add("green", nil, sitetest.Reported("a", pass), sitetest.Reported("b", pass))
	add("muted", nil, sitetest.Reported("a", evidence.StatusSkipped), sitetest.Reported("b", pass))
	add("dropped", nil, sitetest.Reported("b", pass))
	add("grown", nil, sitetest.Reported("a", pass), sitetest.Reported("c", fail), sitetest.Reported("c", pass))
	add("broken", []string{"the harness died"}, sitetest.Reported("a", pass), sitetest.Reported("b", pass))
	log.Add(evidence.Run{Series: evidence.Series{Suite: "unshown"}}, sitetest.Reported("a", pass))

	for _, c := range []struct{ claim, outcome, words string }{
		{"run: user-id/candidate, verdict: passed", holds, ""},
		{"run: user-id/original, verdict: passed", refuted, "has the verdict failed, not passed (1 passed, 1 failed, 0 skipped)"},
		{"run: user-id/original, assertion: missing user, status: failed, reason: threw, error: TypeError, expected: null", holds, ""},
		{"run: user-id/original, assertion: missing user, status: passed", refuted, "has the status failed"},
		{"run: user-id/original, assertion: missing user, reason: timeout", refuted, `has the reason "threw"`},
		{"run: user-id/original, assertion: missing user, error: RangeError", refuted, "TypeError: user is null"},
		{"run: user-id/original, assertion: missing user, error: original.cjs", refuted, "has no error containing"},
		{"run: user-id/original, assertion: missing user, actual: null", refuted, "no actual value"},
		{"run: user-id/original, assertion: existing user, actual: 42.0", holds, ""},
		{`run: user-id/original, assertion: existing user, actual: "42"`, refuted, "has the actual value 42"},
		{"run: user-id/original, assertion: existing user, actual: {id: [42]}", refuted, `not {"id":[42]}`},
		{"run: user-id/original, assertion: no such, status: failed", refuted, "has no assertion"},
		{`run: report/red, assertion: b, actual: "[redacted]"`, refuted, "redacted or cut short"},
		{"run: report/checked, assertion: a, check: 2, expected: [2], actual: [2]", holds, ""},
		{"run: report/checked, assertion: a, check: 1, actual: [2]", refuted, "made check 1, which held and has the actual value 1"},
		{"run: report/checked, assertion: a, check: 3, actual: x…", refuted, "redacted or cut short"},
		{"run: report/checked, assertion: a, check: 4, actual: 1", refuted, "has no check 4"},
		{"run: report/checked, assertion: a, actual: 1", refuted, "add `check: 1`"},
		{"run: report/checked, assertion: a, check: 0, actual: 1", malformed, "from 1"},
		{"run: report/checked, assertion: a, check: 1, status: passed", malformed, "needs `expected` or `actual`"},
		{"run: report/broken, assertion: a, status: passed", refuted, "verdict error"},
		{"run: report/grown, assertion: c, status: passed", malformed, "several assertions"},
		{`run: report/grown, assertion: "cart › c #2", status: passed`, holds, ""},
		{"fixed: [user-id/original, user-id/candidate]", holds, ""},
		{"fixed: [user-id/candidate, user-id/candidate]", refuted, "not failed"},
		{"fixed: [user-id/original, user-id/original]", refuted, "not passed"},
		{"fixed: [user-id/original, user-id/eased]", refuted, "not the same test"},
		{"fixed: [user-id/original, user-id/eased], assertion: missing user", refuted, "not the same test"},
		{"fixed: [report/red, report/green]", holds, ""},
		{"fixed: [report/red, report/muted]", refuted, "skipped an assertion that failed"},
		{"fixed: [report/red, report/dropped]", refuted, "not the same test"},
		{"fixed: [report/red, report/broken]", refuted, "verdict error"},
		{"fixed: [report/red, report/grown], assertion: a", holds, ""},
		{"fixed: [report/red, report/muted], assertion: a", refuted, "status skipped"},
		{"fixed: [report/red, report/green], assertion: b", refuted, "not failed"},
		{"untested: true", holds, ""},
		{"untested: false", malformed, "exactly one of"},
		{"run: user-id/candidate", malformed, "checks nothing"},
		{"run: user-id/candidate, verdict: passed, assertion: existing user", malformed, "checks nothing"},
		{"run: user-id/candidate, status: passed", malformed, "name it with `assertion`"},
		{"run: user-id/candidate, verdict: pazsed", malformed, `did you mean "passed"`},
		{"run: user-id/candidate, verdcit: passed", malformed, `did you mean "verdict"`},
		{`run: user-id/original, assertion: missing user, status: failed, error: ""`, malformed, "has no value"},
		{"run: unshown, verdict: passed", malformed, "does not show"},
		{"run: nothing, verdict: passed", malformed, "no run matches"},
		{"fixed: [user-id/original]", malformed, "two runs"},
	} {
		t.Run(c.claim, func(t *testing.T) {
			err := check(log, fstest.MapFS{"n.md": sitetest.NoteOf("~~~evidence\nsuite: user-id\n~~~\n~~~evidence\nsuite: report\n~~~\n~~~claims\n- {say: So., " + c.claim + "}\n~~~\n")})
			if wantOutcome(t, err, c.outcome, c.words); err != nil && !strings.HasPrefix(err.Error(), "notes/n.md:12: ") {
				t.Errorf("the error does not start with the claim's place: %v", err)
			}
		})
	}
}

func TestMalformedNotes(t *testing.T) {
	log := evidencetest.New(t)
	sitetest.AddStarter(log)
	raw := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	for _, c := range []struct {
		name  string
		file  *fstest.MapFile
		words string
	}{
		{"n.md", raw("# Title\n"), "n.md:1: a note starts with front matter"},
		{"n.md", raw("---\ndate: 2027-03-12\n---\n"), "needs a `title`"},
		{"n.md", raw("---\ntitle: T\ndate: March\n---\n"), "n.md:3: the front matter needs a `date`"},
		{"n.md", raw("---\ntitle: T\ndate: 2027-03-12\ndarft: true\n---\n"), `n.md:4: unknown key "darft"; did you mean "draft"`},
		{"My Note.md", sitetest.NoteOf(""), "lower-case"},
		{"index.md", sitetest.NoteOf(""), `not "index"`},
		{"n.md", sitetest.NoteOf("\xff"), "not UTF-8"},
		{"n.md", sitetest.NoteOf(strings.Repeat("x", 300<<10)), "larger than"},
		{"n.md", sitetest.NoteOf(strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + strings.Repeat("\nb", 2000)), "table cells"},
		{"n.md", sitetest.NoteOf("~~~evidence\n~~~\n"), "n.md:5: an evidence block needs exactly one"},
		{"n.md", sitetest.NoteOf("~~~evidence\ncompare: [latest]\n~~~\n"), "n.md:6: `compare` takes two"},
		{"n.md", sitetest.NoteOf("~~~evidence\ncompare: [latest, \"@main\"]\n~~~\n"), "stands for 2 runs"},
		{"n.md", sitetest.NoteOf("~~~evidence\nsuite: nothing\n~~~\n"), "n.md:6: no run matches"},
		{"n.md", sitetest.NoteOf("~~~claim\n- {say: So., run: latest, verdict: failed}\n~~~\n"), `n.md:5: unknown kind of block "claim"`},
		{"n.md", sitetest.NoteOf("~~~claims\nsay: So.\n~~~\n"), "is a list"},
		{"n.md", sitetest.NoteOf("\n![a](gone.png)\n"), "n.md:6: cannot read the image"},
		{"n.md", sitetest.NoteOf("![a](../key.png)\n"), "outside the notes folder"},
		{"n.md", sitetest.NoteOf("![a](a.svg)\n"), "is not PNG"},
		{"n.md", sitetest.NoteOf("[a](commit:v9)\n"), "n.md:5: the link to commit:v9"},
	} {
		wantOutcome(t, check(log, fstest.MapFS{c.name: c.file, "a.svg": raw("<svg/>")}), malformed, c.words)
	}
}

func TestDraftsAndTheirRunsStayOut(t *testing.T) {
	log := evidencetest.New(t)
	_, candidate := sitetest.AddStarter(log)
	folder := fstest.MapFS{
		"n.md":  {Data: []byte("\ufeff---\r\ntitle: T\r\ndate: 2027-03-12\r\ndraft: true\r\n---\r\n![a](a.png)\r\n```evidence\r\nruns: [latest]\r\n```\r\n")},
		"a.png": {Data: sitetest.Pixel},
	}
	if files, cited, err := notes.Resolve(folder, notes.Options{Catalog: log.View()}); len(files)+len(cited) > 0 || err != nil {
		t.Errorf("a draft gave %d files, the runs %v and %v", len(files), cited, err)
	}
	if files, cited, err := notes.Resolve(folder, notes.Options{Catalog: log.View(), Drafts: true}); len(files) != 3 || !slices.Equal(cited, []string{candidate.ID}) {
		t.Errorf("a draft that was asked for gave %d files, the runs %v and %v", len(files), cited, err)
	}
}

func TestANameNeverFallsBackToAnOlderRun(t *testing.T) {
	for _, block := range []string{"runs: [s]", "runs: [latest]", "suite: s", "runs: [s@main]", "suite: s@main"} {
		for _, private := range []bool{true, false} {
			log := evidencetest.New(t)
			log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: sitetest.CommitAt(1)}, sitetest.Reported("a", evidence.StatusPassed))
			folder := fstest.MapFS{"n.md": sitetest.NoteOf("~~~evidence\n" + block + "\n~~~\n")}
			wantOutcome(t, check(log, folder), holds, "")
			stale := evidencetest.Must(sitetest.Resolve(log, folder))
			log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: sitetest.CommitAt(1), Private: private}, sitetest.Reported("a", evidence.StatusFailed))
			if private {
				wantOutcome(t, check(log, folder), refuted, "n.md:6: ")
			}
			// A publisher who keeps the earlier answer is caught from the archive alone.
			a, _ := log.Archive(archive.Contents{Notes: stale})
			wantOutcome(t, faultsOf(a), refuted, "but by the log it is")
		}
	}
}

func TestAWithheldVariantCannotBeLeftOutOfItsSuite(t *testing.T) {
	for _, block := range []string{"suite: s", "runs: [s]"} {
		log := evidencetest.New(t)
		log.Add(evidence.Run{Series: evidence.Series{Suite: "s", Variant: "good"}}, sitetest.Reported("a", evidence.StatusPassed))
		stale := evidencetest.Must(sitetest.Resolve(log, fstest.MapFS{"n.md": sitetest.NoteOf("~~~evidence\n" + block + "\n~~~\n")}))
		log.Add(evidence.Run{Series: evidence.Series{Suite: "s", Variant: "bad"}, Private: true}, sitetest.Reported("a", evidence.StatusFailed))
		a, _ := log.Archive(archive.Contents{Notes: stale})
		wantOutcome(t, faultsOf(a), refuted, "but by the log it is")
	}
}

func TestCheckRefusesWhatNoNoteAccountsFor(t *testing.T) {
	log := evidencetest.New(t)
	sitetest.AddStarter(log)
	folder := fstest.MapFS{"n.md": sitetest.NoteOf("![a](a.png)\n"), "a.png": {Data: sitetest.Pixel}}
	for name, c := range map[string]struct{ content, words string }{
		"extra.txt":                              {"text", "belongs to no note"},
		"other.md":                               {string(sitetest.NoteOf("").Data), "belongs to no note"},
		"resolved.json":                          {`{"version":3}`, "upgrade asrun"},
		evidence.Digest(sitetest.Pixel) + ".png": {string(sitetest.Pixel) + "x", "not what its published name says"},
	} {
		files := evidencetest.Must(sitetest.Resolve(log, folder))
		files[name] = []byte(c.content)
		a, _ := log.Archive(archive.Contents{Notes: files})
		wantOutcome(t, faultsOf(a), malformed, c.words)
	}
}

func TestPin(t *testing.T) {
	log := evidencetest.New(t)
	original, candidate := sitetest.AddStarter(log)
	const text = `user-id/original stays in prose.
~~~evidence
suite: %s # both
~~~
> ~~~evidence
> runs:
>   - %s
> ~~~
~~~claims
- {say: Là-bas ça va., fixed: [%s, %s]}
~~~
`
	source := sitetest.NoteOf(fmt.Sprintf(text, "user-id", `"@main"`, "user-id/original", "'latest'")).Data
	want := strings.Replace(string(sitetest.NoteOf(fmt.Sprintf(text, "["+original.ID+", "+candidate.ID+"]", original.ID+"\n>   - "+candidate.ID, original.ID, candidate.ID)).Data), "suite:", "runs:", 1)
	for range 2 {
		pinned, cited, err := notes.Pin("n", source, notes.Options{Catalog: log.View()})
		if string(pinned) != want || len(cited) != 2 {
			t.Fatalf("got %v, the runs %v and\n%s", err, cited, pinned)
		}
		source = pinned
	}
}

func TestADraftAboutPrivateRunsWaits(t *testing.T) {
	log := evidencetest.New(t)
	log.Add(evidence.Run{Series: evidence.Series{Suite: "total"}, Private: true}, sitetest.Reported("total", evidence.StatusFailed))
	folder := fstest.MapFS{"a.md": sitetest.NoteOf("~~~evidence\nruns: [total]\n~~~\n")}
	var leftOut string
	opts := notes.Options{Catalog: log.View(), Publishable: sitetest.Publishable, Drafts: true, LeftOut: func(file string, _ error) { leftOut = file }}
	if _, _, err := notes.Resolve(folder, opts); err == nil || leftOut != "" {
		t.Errorf("a note that is no draft gave %v", err)
	}
	folder["a.md"].Data = bytes.Replace(folder["a.md"].Data, []byte("date:"), []byte("draft: true\ndate:"), 1)
	if files, cited, err := notes.Resolve(folder, opts); err != nil || len(files)+len(cited) > 0 || leftOut != "notes/a.md" {
		t.Errorf("got %q, %q, %v; left out %q", files, cited, err, leftOut)
	}
}
