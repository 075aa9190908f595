package pages_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// 100 runs of 5,000 tests must stay under 100 MB, which is 200 bytes a test a run.
// Their evidence has 50 of them, and the pages that do not grow with the runs 15.
func TestAnOlderRunTakesLittleRoom(t *testing.T) {
	t.Parallel()
	const tests, most = 5000, 135
	log, main := evidencetest.New(t), &evidence.MainLine{Branch: "main"}
	size := func(runs int) (bytes int) {
		for range runs {
			n := len(main.Commits)
			all := suiteOf(tests, n)
			for i, a := range all {
				a.DurationMs = new(float64(1 + (i*i+n*n*i*131+n*57)%397))
			}
			main.Commits = append(main.Commits, sitetest.CommitID(n))
			log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: sitetest.CommitAt(n)}, all...)
		}
		a, _ := log.Archive(archive.Contents{Main: main})
		for _, data := range render(t, a) {
			bytes += len(data)
		}
		return bytes
	}
	before := size(3)
	each := (size(2) - before) / (2 * tests)
	if t.Logf("%d bytes a test", each); each > most {
		t.Errorf("another run takes %d bytes a test, and may take %d", each, most)
	}
}

func TestBrowserOpensTheFailuresOfAnOlderRun(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	log, tab, tests := evidencetest.New(t), browsertest.New(t), greenSuite(2100)
	var runs []*evidence.Run
	for n := range 3 {
		for i := 1; i < 60; i++ {
			failWith(tests[i*(5-min(n, 1))], i*(5-min(n, 1)), 30)
		}
		tests[20].Name, tests[20].Attempts = markup, []evidence.Attempt{{Status: evidence.StatusFailed, Error: "the first try"}}
		runs = append(runs, log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: sitetest.CommitAt(n)}, tests...))
	}
	a, files := log.Archive(archive.Contents{})
	p := render(t, a)
	checkWeight(t, p)
	checkLinks(t, p, files)
	folder, older := pagesOnDisk(t, p), runs[0]

	tab.AllowScripts(false)
	tab.Open(folder + partLink(older, tests, 205))
	wantOnPage(t, tab, ":target", "Fail", "test_rounds_total_205 10 ms", "wanted-205", "gotten-205")
	tab.Open(folder + runPath(older))
	all := tab.Eval(`document.querySelector('a[href*="status=failed"]').href`)
	tab.Open(all)
	wantOnPage(t, tab, ":target", "wanted-5")
	tab.Open(folder + comparePath(older, runs[1]))
	wantOnPage(t, tab, "main", "48 regressed", "59 still failing", "28 of 107")

	tab.AllowScripts(true)
	tab.Open(tab.Eval(`document.querySelector('a[href*="before=` + older.ID + `&after=` + runs[1].ID + `"]').href`))
	tab.Await(`["48 regressed", "wanted-236"].every((text) => document.querySelector("main").innerText.includes(text))`)
	for i, want := range map[int]string{20: markup + " attempt 2 10 ms", 205: "test_rounds_total_205 10 ms"} {
		tab.Open(folder + partLink(older, tests, i))
		tab.Await(`document.querySelector("details:target[open]")?.textContent.includes("the last frame") && !document.querySelector("#injected")`)
		wantOnPage(t, tab, ":target", "Fail "+want, fmt.Sprint("gotten-", i), "History")
	}
	if axe, err := os.ReadFile(os.Getenv("ASRUN_TEST_AXE")); err == nil { // TestBrowserOverHTTPWithAxe reports its absence
		tab.Show(390, "dark")
		tab.Eval(string(axe) + `;""`)
		if faults := tab.Eval(axeFaults) + tab.Eval(layoutFaults); faults != "" {
			t.Error(faults)
		}
	}
	tab.Open(all)
	tab.Await(foundText + ` === "59 found"`)
	wantOnPage(t, tab, ".results .case", "Fail test_rounds_total_5 10 ms", "gotten-5")
	wantQuiet(t, tab, folder, "an older run")
}

func TestLongFailuresFitThePartOfAnOlderRun(t *testing.T) {
	t.Parallel()
	log, tests := evidencetest.New(t), greenSuite(200)
	for i, a := range tests {
		long := fmt.Sprint(i, strings.Repeat("<&", 400))
		*a = evidence.Assertion{Name: long, Path: []string{long}, Status: evidence.StatusFailed, Reason: evidence.ReasonReported, Error: long, DurationMs: new(123.0)}
	}
	for range 2 {
		log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}}, tests...)
	}
	a, _ := log.Archive(archive.Contents{})
	checkWeight(t, render(t, a))
}

func TestBothRunsOfAMixedStandingAreFeatured(t *testing.T) {
	t.Parallel()
	log, tests, rerun := evidencetest.New(t), greenSuite(120), greenSuite(1)
	header := evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: sitetest.CommitAt(1)}
	failWith(rerun[0], 0, 1)
	whole := log.Add(header, tests...)
	log.Add(header, rerun...)
	a, _ := log.Archive(archive.Contents{Main: &evidence.MainLine{Branch: "main", Commits: []string{sitetest.CommitID(1)}}})
	render(t, a).want(t, "runs/"+whole.ID+".part1.html", ">7000<")
}
