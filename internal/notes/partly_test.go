package notes_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/selector"
)

// record adds the run that words describe: its series, what its assertion "a"
// does, and then flags and KEY=VALUE pairs. Commit n has the parent n-1.
func record(log *evidencetest.Log, text string) *evidence.Run {
	words, set := strings.Fields(text), map[string]string{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		set[key] = cmp.Or(value, "yes")
	}
	has := func(key string) bool { return set[key] != "" }
	name := selector.ParseSeries(words[0])
	run := evidence.Run{
		Series: evidence.Series{Suite: name.Suite, Variant: name.Variant, Label: name.Label},
		Origin: evidence.OriginObserved, Private: has("private"), Command: []string{cmp.Or(set["command"], "pytest")},
	}
	if n, err := strconv.Atoi(set["at"]); err == nil {
		run.Commit = sitetest.CommitAt(n)
		run.Commit.Dirty = has("dirty")
	}
	if has("overlay") {
		run.Overlay = &evidence.Overlay{Code: run.Commit.ID}
	}
	if has("meant") {
		run.Expect = &evidence.Expect{Verdict: evidence.VerdictFailed, Met: true}
	}
	actual := map[bool]evidence.Value{true: "2", false: "1"}
	tests := []*evidence.Assertion{evidencetest.Judged("a", "1", actual[has("fails")]), evidencetest.Judged("b", "1", actual[has("b-fails")])}
	if has("address") {
		for _, a := range tests {
			a.Path = []string{"Rule@" + strings.Repeat(set["address"], 8)}
		}
	}
	if has("skips") {
		tests[0].Status = evidence.StatusSkipped
	}
	if has("alone") {
		tests = tests[1:]
	}
	switch {
	case has("retried"):
		tests[0].Attempts = []evidence.Attempt{{Status: evidence.StatusFailed}}
	case has("breaks"):
		run.Problems, tests = []string{"no report"}, nil
	case has("imported"):
		run.Origin, run.Command = evidence.OriginImported, nil
	case has("judged"):
		run.Origin, run.Command, run.Contract = evidence.OriginJudged, nil, &evidence.Contract{Mode: "function"}
	}
	d := evidencetest.Draft(run, tests...)
	if has("judged") {
		d.Run.Code = []evidence.File{sitetest.Keep(d, name.Variant+".js", []byte(set["judged"]))}
	}
	if has("code") {
		files := strings.Split(cmp.Or(set["tests"], "a.py=1,conftest.py=1"), ",")
		sitetest.Tested(d, set["code"], slices.DeleteFunc(files, func(file string) bool { return file == "none" })...)
		d.Run.Source.Installed = strings.Fields(set["installed"])
	}
	return log.Record(d)
}

// A story is some runs, and a note with one claim about them, in which $1 is the id of the first run.
type story struct {
	log  *evidencetest.Log
	note *fstest.MapFile
}

func tell(t *testing.T, runs, claim string) story {
	log := evidencetest.New(t)
	for i, text := range strings.Split(runs, ", ") {
		claim = strings.ReplaceAll(claim, fmt.Sprint("$", i+1), record(log, text).ID)
	}
	names := regexp.MustCompile(`^(?:run: ([^,]+)|fixed: \[(.*)\])`).FindStringSubmatch(claim)
	return story{log, sitetest.NoteOf("~~~evidence\nruns: [" + names[1] + names[2] + "]\n~~~\n~~~claims\n- {say: So., " + claim + "}\n~~~\n")}
}

func (s story) publish(opts notes.Options, c archive.Contents) *archive.Archive {
	opts.Catalog = s.log.View()
	files, _, err := notes.Resolve(fstest.MapFS{"n.md": s.note}, opts)
	c.Notes = evidencetest.Must(files, err)
	a, _ := s.log.Archive(c)
	return a
}

// wantResult takes "checked", or "partly: " or "false: " and a pattern for the reason.
func wantResult(t *testing.T, a *archive.Archive, want string) {
	t.Helper()
	claims, err := notes.Check(a)
	var got string
	if refuted, ok := errors.AsType[*notes.RefutedError](err); ok {
		got = "false: " + refuted.Message
	} else if claim := evidencetest.Must(claims, err)[0]; claim.Reason != "" {
		got = fmt.Sprintf("%s: %s", claim.Result, claim.Reason)
	} else {
		got = string(claim.Result)
	}
	if !regexp.MustCompile("^" + want + "$").MatchString(got) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

const (
	fix    = "fixed: [$1, $2]"
	fixOfA = fix + ", assertion: a"
	aRun   = `run \w{12} \([^)]*\)`
)

func TestWhenAFixIsChecked(t *testing.T) {
	for _, c := range []struct{ runs, claim, want string }{
		{"u fails at=1 code=x, u passes at=2 code=y", fix, "checked"},
		{"u fails at=1 code=x, u passes at=1 dirty code=y", fixOfA, "checked"},
		{"u fails at=1 dirty code=x, u passes at=1 dirty code=y", fix, "checked"},
		{"u fails code=x, u passes code=y", fix, "checked"},
		{"u passes at=2 code=y, u fails at=1 overlay code=x", "fixed: [$2, $1]", "checked"},
		{"u passes at=1 dirty code=y, u fails at=1 dirty overlay code=x", "fixed: [$2, $1]", "checked"},
		{"f/new passes judged=y, f/old fails meant judged=x", "fixed: [f/old, f/new]", "checked"},
		{"f/v fails judged=x at=1 code=x tests=f.yaml=1, f/v passes judged=y at=2 code=y tests=f.yaml=2", fix, "checked"},
		{"f/v fails judged=x code=x, f/v passes judged=x code=y", fix, "checked"}, // it reads a file that changed

		{"u fails at=2 code=x, u passes at=1 code=y", fix, "false: .* an ancestor of .*"},
		{"u fails at=2 imported, u passes at=1 imported", fixOfA, "false: .* an ancestor of .*"},
		{"f/v fails at=3 judged=x, f/v passes at=1 overlay judged=y, other passes at=2", fix, "false: .* an ancestor of .*"},
		{"u fails at=1 code=x, u passes at=3 code=y, other passes at=2", fix, "checked"},
		{"u fails at=1 code=x, u passes at=3 code=y", fix, "partly: .* not known to descend from .*"},
		{"u fails at=3 code=x, u passes at=1 code=y", fix, "partly: .* not known to descend from .*"},
		{"u fails code=x, u passes at=1 code=y", fix, "partly: only one of the runs has a commit.*"},
		{"u fails at=1 dirty code=x, u passes at=1 code=y", fix, "partly: .* uncommitted changes to it"},
		{"u passes code=y, u fails code=x", "fixed: [$2, $1]", "partly: the pass was recorded before the failure"},

		{"u fails code=x, u passes code=y tests=a.py=2,conftest.py=1", fix, "partly: a test file changed: a.py"},
		{"u fails code=x, u passes code=y tests=a.py=1,conftest.py=2,new.py=1", fixOfA, "partly: test files changed: conftest.py, new.py"},
		{"u fails code=x, u passes code=x tests=a.py=2,conftest.py=1", fix, "partly: a test file changed: a.py; the same code gave both results"},
		{"u fails code=x tests=none, u passes code=y tests=none", fix, "partly: neither run has a file that counts as a test file.*"},
		{"u fails imported, u passes code=y", fix, "partly: " + aRun + " was imported[^;]*"},
		{"u fails imported at=1, u passes imported at=1", fix, "partly: both runs were imported.*; the same code gave both results"},
		{"u fails, u passes code=y", fix, "partly: " + aRun + " was recorded with no source[^;]*"},
		{"f/v fails judged=x code=x, f/v passes imported", fixOfA, "false: .* not the same test.*"},
		{"u:win fails code=x, u:mac passes code=y", fix, "partly: the labels differ: u:win failed and u:mac passed"},
		{"f:win fails judged=x, f:mac passes judged=y", fix, "partly: the labels differ.*"},
		{"u fails code=x, u passes code=y command=lenient", fix, `partly: another command ran: "pytest", and then "lenient"`},
		{"u fails code=x, u passes code=y installed=shop", fix, "partly: the tests could import an installed copy of shop.*"},
		{"u fails code=x, u passes code=x", fix, "partly: the same code gave both results"},
		{"f/old fails judged=x code=x, f/new passes judged=x code=y", fix, "partly: the same code gave both results"},
		{"f/v fails judged=x, f/v passes judged=x", fix, "partly: the same code gave both results"},
		{"u fails code=x, u passes retried code=y", fix, "partly: it passed only on retry.*"},
		{"u fails code=x, u passes code=y, u fails code=y private", fix, `partly: another run of the same code failed: run \w+ \(withheld\)`},
		{"u fails code=x, u passes code=y, u passes code=x", fix, "partly: the code that failed also passed: " + aRun},
	} {
		t.Run(c.runs, func(t *testing.T) {
			wantResult(t, tell(t, c.runs, c.claim).publish(notes.Options{}, archive.Contents{}), c.want)
		})
	}
}

// Each case holds as it is written, pinned, pinned twice, and kept from an earlier site.
func TestWhenAPassIsChecked(t *testing.T) {
	const (
		passed, aPassed = "run: u, verdict: passed", "run: u, assertion: a, status: passed"
		rerun           = "partly: another run of the same code failed: " + aRun
		leg             = "partly: another leg that the name covers failed: " + aRun
	)
	for _, c := range []struct{ runs, claim, want string }{
		{"u fails at=1 code=x, u passes at=2 code=y", passed, "checked"},
		{"u fails at=1 code=x, u passes at=1 code=x", passed, rerun},
		{"u passes at=1 code=x, u fails at=1 code=x", "run: $1, verdict: passed", rerun},
		{"u fails at=1 code=x, u passes at=2 code=x", passed, rerun},
		{"u fails at=1 imported, u passes at=1 imported", "run: u@main, verdict: passed", rerun},
		{"u fails at=1 code=x private, u passes at=1 imported", passed, rerun},
		{"u fails at=1 dirty code=x, u passes at=1 dirty code=x", passed, rerun},
		{"u fails at=1 dirty code=x, u passes at=1 code=y", passed, "checked"},
		{"u fails at=1 code=x, u passes at=1 dirty code=y", passed, "checked"},
		{"u fails at=1 overlay code=x tests=a.py=2, u passes at=1 code=x", passed, "checked"},
		{"u breaks at=1 code=x, u passes at=1 code=x", passed, "checked"},
		{"u passes at=1 code=x, u breaks at=1 code=x", "run: $1, verdict: passed", rerun},
		{"lint fails at=1 code=x, u passes at=1 code=x", passed, "checked"},
		{"u passes code=x, u fails code=x", "run: u, verdict: failed", "checked"},
		{"u fails b-fails code=x, u fails code=x", "run: u, assertion: a, actual: 2", "checked"},

		{"u fails code=x, u passes code=x", aPassed, rerun},
		{"u fails code=x, u passes code=x", "run: u, assertion: a, actual: 1", rerun},
		{"u b-fails code=x, u passes code=x", aPassed, "checked"},
		{"u b-fails code=x, u passes code=x", aPassed + ", verdict: passed", rerun},
		{"u b-fails code=x private, u passes code=x", aPassed, rerun},
		{"u passes retried code=x", aPassed, "partly: it passed only on retry.*"},

		{"u:win fails at=1 imported, u:mac passes at=1 imported", passed, leg},
		{"u:win fails at=1 imported private, u:mac passes at=1 imported", aPassed, leg},
		{"u:win fails at=1 imported, u passes at=1 imported", "run: u@main, verdict: passed", leg},
		{"u:win fails code=x, u:mac passes code=x", "run: latest, verdict: passed", leg},
		{"u:win fails code=x, u:mac passes code=x", `run: "u:mac", verdict: passed`, "checked"},
		{"u:win fails code=x, u passes code=x", `run: "u:", verdict: passed`, "checked"},
		{"u:win fails code=x, u:mac passes code=x", "run: $2, verdict: passed", "checked"},
		{"u:win fails imported, u:mac passes imported", passed, "partly: .* failed when it last ran.*"},
		{"u:win fails code=x, u:win passes code=y, u:mac passes code=y", passed, "checked"},
		{"u:retired fails code=x, u:mac passes code=y", passed, "checked"},
		{"u/old fails meant at=1 judged=x, u/new passes at=1 judged=y", passed, "checked"},
		{"u/old fails at=1 judged=x, u/new passes at=1 judged=y", passed, leg},
		{"u:mac fails at=1 code=x, u:win fails at=2 code=y, u:mac passes at=2 code=y", "fixed: [$1, u]", leg},
	} {
		t.Run(c.runs+" "+c.claim, func(t *testing.T) {
			s, contents := tell(t, c.runs, c.claim), archive.Contents{Retired: []string{"u:retired"}}
			opts := notes.Options{Catalog: s.log.View()}
			first := s.publish(opts, contents)
			wantResult(t, first, c.want)
			for range 2 {
				pinned, _, err := notes.Pin("n", s.note.Data, opts)
				s.note.Data = evidencetest.Must(pinned, err)
				wantResult(t, s.publish(opts, contents), c.want)
			}
			files, _, err := notes.ResolvePublished(first, opts)
			contents.Notes = evidencetest.Must(files, err)
			kept, _ := s.log.Archive(contents)
			wantResult(t, kept, c.want)
		})
	}
}

func TestAPinnedNameMustCoverItsRun(t *testing.T) {
	s := tell(t, "lint passes", `run: "u@$1", verdict: passed`)
	wantOutcome(t, check(s.log, fstest.MapFS{"n.md": s.note}), malformed, "no run matches")
}

func TestWhatOrdersTwoCommits(t *testing.T) {
	const forward, backward = "u fails at=1 code=x, u passes at=4 code=y", "u fails at=4 code=x, u passes at=1 code=y"
	one, four := sitetest.CommitID(1), sitetest.CommitID(4)
	line := archive.Contents{Main: &evidence.MainLine{Branch: "main", Commits: []string{one, sitetest.CommitID(2), sitetest.CommitID(3)}}}
	wantResult(t, tell(t, forward, fix).publish(notes.Options{}, line), "checked")
	wantResult(t, tell(t, backward, fix).publish(notes.Options{}, line), "false: .*")

	git := notes.Options{IsAncestor: func(ancestor, commit string) bool { return ancestor == one && commit == four }}
	wantResult(t, tell(t, backward, fix).publish(git, archive.Contents{}), "false: .*")
	s := tell(t, forward, fix)
	first := s.publish(git, archive.Contents{})
	wantResult(t, first, "checked")
	files, _, err := notes.ResolvePublished(first, notes.Options{Catalog: s.log.View()})
	keptWithoutGit, _ := s.log.Archive(archive.Contents{Notes: evidencetest.Must(files, err)})
	wantResult(t, keptWithoutGit, "checked")

	// The publisher's word does not outweigh the evidence.
	liar := notes.Options{IsAncestor: func(string, string) bool { return true }}
	wantResult(t, tell(t, backward, fix).publish(liar, line), "false: .*")
}

// asVersion1 returns an archive whose manifest names the first rules.
func asVersion1(s story, resolvedVersion string) *archive.Archive {
	files := evidencetest.Must(sitetest.Resolve(s.log, fstest.MapFS{"n.md": s.note}))
	files["resolved.json"] = []byte(strings.Replace(string(files["resolved.json"]), `"version": 2`, `"version": `+resolvedVersion, 1))
	a, store := s.log.Archive(archive.Contents{Notes: files})
	signed, _, err := a.Manifest()
	manifest := evidencetest.Must(evidence.ParseManifest(evidencetest.Must(signed, err)))
	manifest.Version, manifest.Claims = 1, 0
	evidencetest.Must(0, store.Put(evidence.ManifestPath, evidencetest.Must(evidence.Encode(manifest))))
	return evidencetest.Must(archive.Open(store))
}

func TestClaimsFollowARenamedTest(t *testing.T) {
	const failure = "u fails at=1 code=x address=1, "
	for _, c := range [][3]string{
		{"u passes at=2 code=y address=2", fix, "checked"},
		{"u passes at=2 code=y address=2", fixOfA, "checked"},
		{"u passes at=2 code=y address=2", fix + ", assertion: Rule@11111111 › a", "checked"},
		{"u passes at=2 code=y address=2", fix + ", assertion: Rule@22222222 › a", "checked"},
		{"u passes at=2 code=y address=2", fix + ", assertion: Rule@22222222 › b", "false: .* not failed"},
		{"u passes at=2 code=y address=2, u passes at=1 code=x address=3", fix, "partly: the code that failed also passed.*"},
		{"u skips at=2 code=y address=2", fix, "false: .* skipped an assertion .*"},
		{"u alone at=2 code=y address=2", fix, "false: .* not the same test.*"},
		{"u retried at=2 code=y address=2", fix, "partly: it passed only on retry.*"},
		{"u passes at=2 code=y address=2, u fails at=2 code=y address=3", fixOfA, "partly: another run of the same code failed.*"},
	} {
		wantResult(t, tell(t, failure+c[0], c[1]).publish(notes.Options{}, archive.Contents{}), c[2])
	}
	wantResult(t, asVersion1(tell(t, "u fails imported address=1, u passes imported address=2", fix), "1"), "false: .* not the same test.*")
}

func TestASiteOfVersion1KeepsItsRules(t *testing.T) {
	const backward = "u fails at=2 imported, u passes at=1 imported"
	wantResult(t, asVersion1(tell(t, backward, fix), "1"), "checked")
	wantResult(t, asVersion1(tell(t, "u fails at=1 imported, u passes at=1 imported", "run: u, verdict: passed"), "1"), "checked")
	wantOutcome(t, faultsOf(asVersion1(tell(t, backward, fix), "2")), malformed, "newer than the manifest's rules")
}
