package pages_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/notes"
)

const proofNote = "notes/n.html"

// siteOfProof publishes a note that shows a proof and claims it.
func siteOfProof(t *testing.T, log *evidencetest.Log, record *evidence.Run) (*archive.Archive, *archive.Memory, pages) {
	t.Helper()
	body := fmt.Sprintf("~~~evidence\nproof: %s\n~~~\n~~~claims\n- {say: Fixed., proved: %[1]s}\n~~~\n", record.ID)
	a, files := log.Archive(archive.Contents{Notes: evidencetest.Must(sitetest.Resolve(log, fstest.MapFS{"n.md": sitetest.NoteOf(body)}))})
	p := render(t, a)
	checkLinks(t, p, files)
	checkWeight(t, p)
	return a, files, p
}

func TestAProofIsGreenOnlyIfItsRunsShowItInFull(t *testing.T) {
	pass := func(name string) *evidence.Assertion { return sitetest.Reported(name, evidence.StatusPassed) }
	fail := func(name string) *evidence.Assertion { return sitetest.Reported(name, evidence.StatusFailed) }
	private := func(d *evidence.Draft) *evidence.Draft { d.Run.Private = true; return d }
	for name, c := range map[string]struct {
		change func(*sitetest.Fix)
		says   evidence.ProofResult
		later  *evidence.Draft
		// pill is the proof's. The claim is checked, partly checked or false along with it, and has the reason.
		pill, reason string
	}{
		"a real fix": {pill: "Proved"},
		"a forged result": {
			change: func(f *sitetest.Fix) { f.Tests[evidence.NewOnOld][1] = pass("total") }, pill: "False", reason: "its runs give unproved",
		},
		"unproved": {
			change: func(f *sitetest.Fix) { f.Tests[evidence.NewOnOld][1] = pass("total") }, says: evidence.ProofUnproved, pill: "Unproved", reason: "unproved, not proved",
		},
		"private overlays": {
			change: func(f *sitetest.Fix) { f.Edit = func(d *evidence.Draft) { d.Run.Private = d.Run.ForProof } }, pill: "Not checked", reason: "which the site does not show",
		},
		"an accepted change": {change: func(f *sitetest.Fix) {
			f.Tests[evidence.OldOnNew][0] = fail("double")
			f.Edit = func(d *evidence.Draft) {
				if d.Run.Proof != nil {
					d.Run.Proof.Accept = []string{"double"}
				}
			}
		}, pill: "Proved in part", reason: "accepted on the author’s word"},
		"by exit code": {change: func(f *sitetest.Fix) {
			f.Tests = [4][]*evidence.Assertion{{pass("exits")}, {pass("exits")}, {fail("exits")}, {pass("exits")}}
			f.Edit = func(d *evidence.Draft) {
				if d.Run.Proof == nil {
					d.Run.ExitCodeOnly, d.Run.ExitCode = true, new(map[bool]int{true: 1}[d.Run.ForProof && d.Run.Commit.ID == sitetest.CommitID(1)])
				}
			}
		}, pill: "Proved in part", reason: "by exit code only"},
		"the test failed too":   {later: sitetest.RunOf(evidence.NewOnNew, pass("double"), fail("total")), pill: "Proved in part", reason: "another run of the same code failed"},
		"another test failed":   {later: sitetest.RunOf(evidence.NewOnNew, fail("double"), pass("total")), pill: "Proved"},
		"a private run failed":  {later: private(sitetest.RunOf(evidence.NewOnNew, fail("double"), pass("total"))), pill: "Proved in part", reason: "(withheld)"},
		"the old code passed":   {later: sitetest.RunOf(evidence.NewOnOld, pass("double"), pass("total")), pill: "Proved in part", reason: "the code that failed also passed"},
		"the old code is still": {later: sitetest.RunOf(evidence.NewOnOld, pass("double"), fail("total")), pill: "Proved"},
	} {
		t.Run(name, func(t *testing.T) {
			log, fix := evidencetest.New(t), sitetest.RealFix()
			if c.change != nil {
				c.change(&fix)
			}
			record, _ := fix.Add(log, cmp.Or(c.says, evidence.ProofProved))
			if c.later != nil {
				log.Record(c.later)
			}
			a, _, p := siteOfProof(t, log, record)
			for _, path := range []string{proofNote, runPath(record), "runs/index.html", "commits/" + sitetest.CommitID(2) + ".html"} {
				p.want(t, path, ">"+c.pill+"</span>")
				if c.pill != "Proved" {
					p.lacks(t, path, ">Proved<", ">Checked<")
				}
			}
			claims, err := notes.Check(a)
			want, holds := map[string]notes.Result{"Proved": notes.Checked, "Proved in part": notes.Partly}[c.pill]
			if _, refuted := errors.AsType[*notes.RefutedError](err); refuted == holds || holds && (err != nil || claims[0].Result != want) || !strings.Contains(fmt.Sprint(claims, err), c.reason) {
				t.Errorf("got %+v and %v, want %q with %q", claims, err, want, c.reason)
			}
		})
	}
}

func TestAProofIsNeverTakenForARun(t *testing.T) {
	log := evidencetest.New(t)
	unproved := sitetest.RealFix()
	unproved.Tests[evidence.NewOnOld] = unproved.Tests[evidence.NewOnNew]
	record, runs := unproved.Add(log, evidence.ProofUnproved)
	resolve := func(evidenceBlock, claim string) (map[string][]byte, error) {
		body := "~~~evidence\n" + evidenceBlock + "\n~~~\n~~~claims\n- {say: So., " + claim + "}\n~~~\n"
		body = strings.NewReplacer("PROOF", record.ID, "RUN", runs[evidence.NewOnNew].ID).Replace(body)
		return sitetest.Resolve(log, fstest.MapFS{"n.md": sitetest.NoteOf(body)})
	}
	for _, c := range [][3]string{
		{"proof: PROOF", "run: PROOF, verdict: failed", "is a proof"},
		{"proof: PROOF", "run: PROOF, assertion: the change is proved, status: failed", "is a proof"},
		{"runs: [PROOF, RUN]", "fixed: [PROOF, RUN]", "is a proof"},
		{"compare: [PROOF, RUN]", "untested: true", "is a proof"},
		{"proof: RUN", "untested: true", "not the id of a proof"},
		{"runs: [RUN]", "proved: RUN", "not the id of a proof"},
		{"runs: [RUN]", "proved: PROOF", "does not show"},
		{"proof: PROOF", "proved: PROOF, verdict: passed", "takes only"},
	} {
		if _, err := resolve(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
	// The record has the verdict failed and the source of the pass, yet is neither the suite's newest run nor a failure of it.
	a, _ := log.Archive(archive.Contents{Notes: evidencetest.Must(resolve("suite: cart", "run: RUN, verdict: passed"))})
	if claims, err := notes.Check(a); err != nil || claims[0].Result != notes.Checked {
		t.Errorf("got %+v, %v", claims, err)
	}
}

func TestAProofAndItsOverlaysAreInNoSeries(t *testing.T) {
	log := evidencetest.New(t)
	fix := sitetest.RealFix()
	fix.Tests[evidence.NewOnOld][1].File = "cart_test.py"
	record, runs := fix.Add(log, evidence.ProofProved)
	log.Record(sitetest.RunOf(evidence.NewOnNew, sitetest.RealFix().Tests[evidence.NewOnNew]...))
	_, _, p := siteOfProof(t, log, record)
	for name := range p {
		if folder, _, _ := strings.Cut(name, "/"); folder == "tests" || folder == "compare" || folder == "badges" || name == "feed.xml" || name == "index.html" {
			for _, r := range []*evidence.Run{record, runs[evidence.OldOnNew], runs[evidence.NewOnOld]} {
				if id := evidence.Short(r.ID); strings.Contains(name, id) || bytes.Contains(p[name], []byte(id)) {
					t.Errorf("%s has run %s", name, id)
				}
			}
			p.lacks(t, name, "the change is proved")
		}
	}
	p.want(t, runPath(runs[evidence.NewOnOld]), runPath(record), sitetest.CommitID(2)+"/cart_test.py")
	p.lacks(t, runPath(runs[evidence.NewOnOld]), "Since the previous run")
	p.want(t, "runs/index.html", ">proof<", ">for a proof<")
	for _, path := range []string{proofNote, runPath(record)} {
		p.want(t, path, "<del><pre>round(x)", "<ins><pre>half_up(x)", "<ins><pre>test_total", "stdout", "stderr", "/compare/"+sitetest.CommitID(1))
		for _, run := range runs {
			p.want(t, path, runPath(run))
		}
	}
}

// The series then has no run on show, or none at all.
func TestANoteShowsAnOverlayAlone(t *testing.T) {
	log, fix := evidencetest.New(t), sitetest.RealFix()
	overlay := sitetest.RunOf(evidence.NewOnOld, fix.Tests[evidence.NewOnOld]...)
	overlay.Run.ForProof = true
	id := log.Record(overlay).ID
	a, files := log.Archive(archive.Contents{Notes: evidencetest.Must(sitetest.Resolve(log, fstest.MapFS{"n.md": sitetest.NoteOf("~~~evidence\nruns: [" + id + "]\n~~~\n")}))})
	checkLinks(t, render(t, a), files)
}

// heavyProof has many long tests that prove, and many long files, all with markup in them.
func heavyProof(t *testing.T) (*evidence.Run, *archive.Memory, pages) {
	log, fix := evidencetest.New(t), sitetest.RealFix()
	for i := range 110 {
		name, output := fmt.Sprint(i, markup, strings.Repeat("<", i)), strings.Repeat(markup+"\n", 100)
		for pairing, status := range map[evidence.Pairing]evidence.Status{evidence.NewOnOld: evidence.StatusFailed, evidence.NewOnNew: evidence.StatusPassed} {
			a := sitetest.Reported(name, status)
			a.Stdout, a.Stderr = &output, &output
			fix.Tests[pairing] = append(fix.Tests[pairing], a)
		}
	}
	fix.Edit = func(d *evidence.Draft) {
		for i := 0; d.Run.Proof != nil && i < 12; i++ {
			name, text := fmt.Sprint(i, markup, ".js"), strings.Repeat(markup+"\n", 40*i)
			d.Run.Proof.Files = append(d.Run.Proof.Files, evidence.ProofFile{
				Name: name, Test: i%2 == 0, Before: new(sitetest.Keep(d, name, []byte("a\n"))), After: new(sitetest.Keep(d, name, []byte(text))),
			})
		}
	}
	record, _ := fix.Add(log, evidence.ProofProved)
	_, files, p := siteOfProof(t, log, record)
	return record, files, p
}

func TestALargeProofKeepsPagesLight(t *testing.T) {
	record, _, p := heavyProof(t)
	for _, path := range []string{proofNote, runPath(record)} {
		p.want(t, path, "Proves (111)", "stdout", "<ins>", record.ID+".tests.html", record.ID+".diff.html")
		p.lacks(t, path, markup)
	}
}

func TestBrowserShowsAProof(t *testing.T) {
	tab := browsertest.New(t)
	record, files, p := heavyProof(t)
	address := serve(t, p, files)
	for _, page := range []string{proofNote, runPath(record), "runs/" + record.ID + ".tests.html", "runs/" + record.ID + ".diff.html"} {
		tab.Open(address + page)
		for width, scheme := range map[int64]string{1440: "light", 390: "dark"} {
			tab.Show(width, scheme)
			if faults := tab.Eval(layoutFaults); faults != "" {
				t.Errorf("%s at %d px: %s", page, width, faults)
			}
		}
	}
}
