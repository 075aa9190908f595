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

func timedTest(name string, failed bool, ms int) *evidence.Assertion {
	a := sitetest.Reported(name, map[bool]evidence.Status{true: evidence.StatusFailed, false: evidence.StatusPassed}[failed])
	a.DurationMs = new(float64(ms))
	return a
}

// storiedSuite returns a large suite at commit n of 12, or on a branch from it, where all is slow and one test fails.
func storiedSuite(n int, branch bool) []*evidence.Assertion {
	var tests []*evidence.Assertion
	for i := range 210 {
		tests = append(tests, timedTest(fmt.Sprint("plain ", i), false, 20+n+i))
	}
	slowFrom := func(slow bool) int { return map[bool]int{false: 300, true: 900}[slow || branch] + n }
	skipped := timedTest("put aside", true, 5)
	if n > 10 {
		skipped = sitetest.Reported(skipped.Name, evidence.StatusSkipped)
	}
	tests = append(tests, skipped, timedTest("flips", n%3 == 0, 40+7*n), timedTest("broke once", n == 5, 5), timedTest("fails on branches", branch, 5),
		timedTest("slows", false, slowFrom(n >= 8)), timedTest("has a bad day", false, slowFrom(n == 12)),
		timedTest(fmt.Sprintf("Rule@%08x", 0x1111aaaa+n/7), false, n), timedTest(markup, false, 5))
	if n <= 9 {
		tests = append(tests, timedTest("deleted", n > 7, 5))
	}
	if branch {
		tests = append(tests, timedTest("only on branches", false, 5))
	}
	return tests
}

// storiedSite renders twelve commits of main, with a run on a branch after every other. It returns the runs on main.
func storiedSite(t *testing.T) (*archive.Archive, pages, []*evidence.Run) {
	log, main := evidencetest.New(t), &evidence.MainLine{Branch: "main", Tags: map[string]string{"v1.0": sitetest.CommitID(6)}}
	var runs []*evidence.Run
	for n := 1; n <= 12; n++ {
		main.Commits = append(main.Commits, sitetest.CommitID(n))
		header := unitAt(n, "main")
		header.DurationMs = new(float64(30_000 + 900*n))
		runs = append(runs, log.Add(header, storiedSuite(n, false)...))
		if n%2 == 1 {
			header = unitAt(100+n, "topic")
			header.Commit.Parents = []string{sitetest.CommitID(n)}
			log.Add(header, storiedSuite(n, true)...)
		}
	}
	d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "screens"}, Commit: sitetest.CommitAt(12)}, timedTest("shot", false, 1))
	d.Run.Attachments = []evidence.File{sitetest.Keep(d, "shot.png", sitetest.Pixel)}
	log.Record(d)
	a, files := log.Archive(archive.Contents{Main: main})
	p := render(t, a)
	checkLinks(t, p, files)
	return a, p, runs
}

// bucketOf returns the page that has a test's row, and the row's id.
func (p pages) bucketOf(t *testing.T, name string) (page, id string) {
	t.Helper()
	id = "a-" + sitetest.Reported(name, "").Key().String()
	for path, data := range p {
		if strings.Contains(path, ".histories-") && strings.Contains(string(data), `id="`+id+`"`) {
			return path, id
		}
	}
	t.Fatalf("%q has no history", name)
	return "", ""
}

func TestUnstableAndSlowerTestsAreListed(t *testing.T) {
	t.Parallel()
	_, p, runs := storiedSite(t)
	short := func(n int) string { return sitetest.CommitID(n)[:7] }
	own := func(name string) string { return historyPath(runs[0], sitetest.Reported(name, "")) }
	p.want(t, "tests/unstable.html", ">flips<", "changed its result 7 times, and failed at 4 of 12 commits", own("flips"))
	p.lacks(t, "tests/unstable.html", "broke once", "fails on branches")
	p.want(t, "tests/flaky.html", "No test has disagreed", "1 unstable test")
	p.want(t, own("flips"), "Unstable: it changed")
	p.want(t, "tests/slower.html", ">slows<", "about 910 ms since "+short(8)+", and 304 ms before")
	p.lacks(t, "tests/slower.html", "has a bad day", "plain ")
	p.want(t, seriesPath(runs[0]), ">unstable<", ">slower<")
	for name, last := range map[string]int{"deleted": 9, "put aside": 10} {
		p.want(t, own(name), "It has not run since it failed at "+short(last))
		p.lacks(t, own(name), "Failing since")
	}
	for _, test := range storiedSuite(1, true) {
		p.bucketOf(t, test.Name)
	}
}

func TestBrowserFindsAnyTestsHistory(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	a, p, runs := storiedSite(t)
	tab, site := browsertest.New(t), onDisk(t, p, a)
	open := func(page, id string) {
		tab.Open("about:blank")
		tab.Open(site + page + "#" + id)
	}
	const steps = `document.querySelectorAll(".steps .row")`

	// Without a script the one test shows, with its results, durations and scale.
	page, id := p.bucketOf(t, "plain 15")
	tab.AllowScripts(false)
	open(page, id)
	wantOnPage(t, tab, "main", "plain 15", "12 commits: 12 passed", "Latest 47 ms, shortest 36 ms", "50 ms", "6 runs on other branches")
	tab.Await(`[...document.querySelectorAll(".brief")].filter((row) => row.checkVisibility()).length === 1`)

	// With one, the grid leads to each result, and that to its run.
	tab.AllowScripts(true)
	tab.Open(site + seriesPath(runs[0]))
	tab.Click(`.grid a[href$="` + id + `"]`)
	tab.Await(steps + `.length === 12`)
	wantOnPage(t, tab, "h1", "plain 15")
	wantOnPage(t, tab, ".steps .row", "Passed", "47 ms", sitetest.CommitID(12)[:7])
	tab.Click(".steps .row:last-child b a")
	tab.Await(`location.pathname.endsWith("` + runs[0].ID + `.part1.html") && document.querySelector(":target")?.textContent.includes("plain 15")`)

	// An old name leads to the whole history, whose early results have that name.
	open(p.bucketOf(t, "Rule@1111aaaa"))
	tab.Await(steps + `.length === 12 && document.querySelector("h1").textContent === "Rule@1111aaab"`)
	tab.Click(".steps .row:last-child b a")
	tab.Await(`location.pathname.endsWith(".part2.html") && document.querySelector(":target")?.textContent.includes("Rule@1111aaaa")`)

	open(p.bucketOf(t, "only on branches"))
	tab.Await(steps + `.length > 0`)
	wantOnPage(t, tab, ":target", "Only runs on other branches")

	// A test that has a page of its own is shown there.
	open(p.bucketOf(t, "broke once"))
	tab.Await(`location.pathname.endsWith("` + historyPath(runs[0], sitetest.Reported("broke once", "")) + `")`)

	// An address from when the suite was smaller still finds the test.
	other, _ := p.bucketOf(t, "plain 0")
	for i := 1; other == page; i++ {
		other, _ = p.bucketOf(t, fmt.Sprint("plain ", i))
	}
	open(other, id)
	tab.Await(steps + `.length === 12 && location.pathname.endsWith("` + page + `")`)
	open(page, "a-0123456789abcdef")
	tab.Await(`document.querySelector(".steps .alert")?.textContent.includes("No run on this site has the test")`)

	// A chart's labels keep their size however wide it is.
	const labelWidth = `String(document.querySelector(".plot span").offsetWidth)`
	open(seriesPath(runs[0]), "")
	wide := tab.Eval(labelWidth)
	tab.Show(390, "dark")
	if narrow := tab.Eval(labelWidth); narrow != wide || wide == "0" {
		t.Errorf("a label is %s px wide, and then %s", wide, narrow)
	}

	axe, _ := os.ReadFile(os.Getenv("ASRUN_TEST_AXE")) // TestBrowserOverHTTPWithAxe reports its absence
	page, id = p.bucketOf(t, markup)
	for _, at := range [][2]string{{page, id}, {page, ""}, {"tests/unstable.html", ""}, {"tests/slower.html", ""}} {
		open(at[0], at[1])
		if at[1] != "" {
			tab.Await(steps + `.length === 12`)
		}
		faults := tab.Eval(layoutFaults)
		if axe != nil {
			faults += tab.Eval(string(axe) + ";" + axeFaults)
		}
		if faults != "" {
			t.Errorf("%v: %s", at, faults)
		}
	}
	tab.Drain()
	open(page, id)
	tab.Await(steps + `.length === 12`)
	wantQuiet(t, tab, site, page)
}

func TestBrowserFindsAHistoryOnAFurtherPage(t *testing.T) {
	t.Parallel()
	log := evidencetest.New(t)
	var first *evidence.Assertion
	for n := range 8 {
		var tests []*evidence.Assertion
		for i := range 101 + n {
			tests = append(tests, timedTest(fmt.Sprintf("%s %d of round %d", strings.Repeat("long ", 30), i, n), false, i))
		}
		if log.Add(unitAt(n+1, "main"), tests...); n == 0 {
			first = tests[100]
		}
	}
	a, files := log.Archive(archive.Contents{})
	p := render(t, a)
	page, id := p.bucketOf(t, first.Name)
	start := strings.Join(strings.Split(page, ".")[:2], ".") + ".html"
	if start == page {
		t.Fatal("no bucket overflows")
	}
	tab := browsertest.New(t)
	tab.Open(serve(t, p, files) + start + "#" + id)
	tab.Await(`document.querySelectorAll(".steps .row").length === 8`)
}
