package pages_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/app/changes"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/words"
)

var compareSeed = flag.Uint64("compare-seed", 1, "the seed of the runs that a page and `asrun diff` both compare")

const comparisonDrawn = `document.querySelector(".comparison").ariaBusy === "false"`

// changeLines gives a line for each row of a comparison: its kind, its detail, and the results that it leads to.
const changeLines = `((page) => [...page.querySelectorAll(".row")].map((row) => [
	row.dataset.s, row.querySelector(".soft")?.textContent ?? "",
	...[...row.querySelectorAll(".meta a")].map((a) => a.textContent + " " + a.getAttribute("href").split("/").pop()),
].join(" | ")).join("\n"))`

// showPair draws another comparison on the open page, as going back to it does, and returns the page's text.
func showPair(tab *browsertest.Tab, before, after string) string {
	return tab.Eval(fmt.Sprintf(`(async () => {
		history.replaceState(null, "", "?before=%s&after=%s");
		dispatchEvent(new PopStateEvent("popstate"));
		while (!(%s)) await new Promise((done) => setTimeout(done));
		return document.querySelector("main").innerText;
	})()`, before, after, comparisonDrawn))
}

// linesOf is what changeLines should give for a diff of small runs.
func linesOf(diff *compare.Diff) (lines []string) {
	for _, c := range slices.Concat(diff.Changes, diff.Slowdowns) {
		fields := []string{cmp.Or(string(c.Kind), "slower"), words.Capital(c.Detail)}
		if c.Kind == "" {
			fields[1] = "From " + words.Duration(*c.Before.DurationMs) + " to " + words.Duration(*c.After.DurationMs)
		} else if len(c.ChangedTestFiles) > 0 {
			fields[1] += ": " + words.List(c.ChangedTestFiles, 5)
		}
		for _, pair := range diff.Pairs {
			if pair.After == nil || pair.After.Series() != c.Series {
				continue
			}
			if c.Before != nil {
				fields = append(fields, fmt.Sprintf("%s before %s.html#a-%s", c.Before.Status, pair.Before.ID, c.Before.Key()))
			}
			if c.After != nil {
				fields = append(fields, fmt.Sprintf("%s after %s.html#a-%s", c.After.Status, pair.After.ID, c.After.Key()))
			}
		}
		lines = append(lines, strings.Join(fields, " | "))
	}
	return lines
}

// differOf closes a log, and returns `asrun diff` in a project with that ledger.
func differOf(t *testing.T, log *evidencetest.Log) func(before, after string) (*compare.Diff, error) {
	p := projecttest.New(t)
	evidencetest.Must(0, log.Close())
	evidencetest.Must(0, os.MkdirAll(filepath.Dir(p.LedgerPath()), 0o755))
	evidencetest.Must(0, os.WriteFile(p.LedgerPath(), evidencetest.Must(os.ReadFile(log.Path)), 0o644))
	p.Reopen()
	return func(before, after string) (*compare.Diff, error) {
		return changes.Diff(t.Context(), p.Project, p.Host, changes.DiffOptions{Sides: []string{before, after}})
	}
}

func wantLines(t *testing.T, what, got string, want []string) {
	t.Helper()
	if got == strings.Join(want, "\n") {
		return
	}
	lines := strings.Split(got, "\n")
	t.Fatalf("%s: only on the page:\n%s\nonly from diff:\n%s\nIf neither has a line, the order differs.", what,
		strings.Join(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return slices.Contains(want, l) }), "\n"),
		strings.Join(slices.DeleteFunc(slices.Clone(want), func(l string) bool { return slices.Contains(lines, l) }), "\n"))
}

// randomSides returns two runs, mostly of one suite, or two commits, or one of each.
func (r *randomLog) randomSides() (before, after string) {
	a, b := oneOf(r, r.runs...), oneOf(r, r.runs...)
	for a.Suite != b.Suite && !r.oneIn(10) {
		b = oneOf(r, r.runs...)
	}
	sides := oneOf(r, [2]bool{}, [2]bool{}, [2]bool{}, [2]bool{}, [2]bool{true, true}, [2]bool{true, true}, [2]bool{true, false}, [2]bool{false, true})
	name := func(run *evidence.Run, commit bool) string {
		if commit {
			return "@" + run.Commit.ID
		}
		return run.ID
	}
	return name(a, sides[0]), name(b, sides[1])
}

func TestBrowserComparesACommitByItsOwnRun(t *testing.T) {
	tab, log := browsertest.New(t), evidencetest.New(t)
	old, added := sitetest.Reported("old", evidence.StatusPassed), sitetest.Reported("new", evidence.StatusFailed)
	log.Record(sitetest.RunOf(evidence.OldOnOld, old))
	log.Record(sitetest.RunOf(evidence.NewOnOld, old, added))
	log.Record(sitetest.RunOf(evidence.NewOnNew, old, added))
	log.Record(sitetest.RunOf(evidence.OldOnNew, old))
	a, files := log.Archive(archive.Contents{})
	tab.Open(serve(t, render(t, a), files) + "compare/index.html")
	tab.Await(comparisonDrawn)
	if text := showPair(tab, sitetest.CommitID(1), sitetest.CommitID(2)); !strings.Contains(text, "1 regressed") || strings.Contains(text, "overlay") {
		t.Errorf("an overlay stands for a commit that has a run of its own:\n%s", text)
	}
}

func TestBrowserComparesAsDiffDoes(t *testing.T) {
	testenv.Long(t)
	const commits, pairs = 20, 180 // a browser lets a page change its address only 200 times in a row
	tab := browsertest.New(t)
	r := &randomLog{Log: evidencetest.New(t), Rand: rand.New(rand.NewPCG(*compareSeed, 0))}
	for n := range commits {
		r.add(n + 2)
	}
	evidencetest.Must(r.Prune(t.Context(), []string{r.runs[7].ID}))
	a, files := r.Archive(archive.Contents{})
	p := render(t, a)
	diff := differOf(t, r.Log)
	tab.Open(serve(t, p, files) + "compare/index.html")
	tab.Await(comparisonDrawn)

	var all strings.Builder
	for range pairs {
		before, after := r.randomSides()
		if before == after {
			continue
		}
		text := showPair(tab, strings.TrimPrefix(before, "@"), strings.TrimPrefix(after, "@"))
		want, err := diff(before, after)
		switch {
		case evidence.ReceiptOnly(err) && strings.Contains(text, "could not be compared") && strings.Contains(text, "is pruned"):
		case errors.Is(err, evidence.ErrNoMatch) && (strings.Contains(text, "has no run of") || strings.Contains(text, "No run speaks for")):
		case err != nil:
			t.Fatalf("diff %s %s gives %v, and the page says:\n%s", before, after, err, text)
		default:
			got := tab.Eval(changeLines + "(document)")
			wantLines(t, before+" "+after, got, linesOf(want))
			if count := fmt.Sprintf("%s, %d unchanged.", words.Plural(len(want.Changes), "change"), want.Unchanged); !strings.Contains(text, count) {
				t.Fatalf("%s %s: the page does not say %q", before, after, count)
			}
			all.WriteString(got)
		}
	}
	cases := []string{"slower", "flaky on", "Its test file changed", "A test file changed", "first 100", "fingerprint changed", "fixture expects", "broken run",
		"changed: expected", "export", "args", "stdin", "throws", "tolerance"}
	for _, kind := range compare.Kinds() {
		cases = append(cases, string(kind)+" | ")
	}
	for _, text := range cases {
		if !strings.Contains(all.String(), text) {
			t.Errorf("no comparison had %q", text)
		}
	}

	static := 0
	for _, before := range r.runs {
		for _, after := range r.runs {
			if page := p[comparePath(before, after)]; page != nil {
				got := tab.Eval(changeLines + `(new DOMParser().parseFromString(` + string(evidence.StringValue(string(page))) + `, "text/html"))`)
				wantLines(t, comparePath(before, after), got, linesOf(evidencetest.Must(diff(before.ID, after.ID))))
				static++
			}
		}
	}
	if static < commits {
		t.Errorf("only %d pairs have a page of their own", static)
	}
}

// A shop has two interleaved branches, two tags, and more runs than the picker loads at first.
type shop struct {
	*evidencetest.Log
	first, topic, failing, retried, withheld *evidence.Run
	main                                     *evidence.MainLine
}

func newShop(t *testing.T) *shop {
	s := &shop{Log: evidencetest.New(t), main: &evidence.MainLine{Branch: "main", Tags: map[string]string{}}}
	unit := func(n int, branch string, failing ...int) *evidence.Run {
		tests := make([]*evidence.Assertion, 450)
		for i := range tests {
			tests[i] = sitetest.Reported(fmt.Sprintf("case %03d", i), evidence.StatusPassed)
			if slices.Contains(failing, i) || branch == "topic" {
				tests[i] = sitetest.Reported(tests[i].Name, evidence.StatusFailed)
			}
		}
		tests[0].Name = markup
		header := evidence.Run{Series: evidence.Series{Suite: "unit"}, Commit: sitetest.CommitAt(n), Environment: evidence.Environment{Runtime: fmt.Sprint("node v2", n%10)}}
		header.Commit.Branch = branch
		return s.Add(header, tests...)
	}
	lint := func(n int, private bool, status evidence.Status) *evidence.Run {
		return s.Add(evidence.Run{Series: evidence.Series{Suite: "lint"}, Commit: sitetest.CommitAt(n), Private: private}, sitetest.Reported("vet", status))
	}
	s.first = unit(1, "main", 0)
	for n := 1; n <= 140; n++ {
		s.main.Commits = append(s.main.Commits, sitetest.CommitID(n))
		if n == 139 {
			s.withheld = s.Add(evidence.Run{Series: evidence.Series{Suite: "lint"}, Commit: sitetest.CommitAt(n), Private: true}, sitetest.Reported(secret, evidence.StatusFailed))
		} else if n != 100 {
			lint(n, n == 137, evidence.StatusPassed)
		}
	}
	unit(138, "main", 420)
	s.topic = unit(999, "topic")
	unit(139, "main", 420)
	s.failing, s.retried = unit(140, "main", 7), unit(140, "main")
	s.main.Tags["v1.0"], s.main.Tags["v1.1"], s.main.Tags["v2.0"] = sitetest.CommitID(1), sitetest.CommitID(100), sitetest.CommitID(138)
	return s
}

func TestBrowserComparesAnyTwo(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	s, tab := newShop(t), browsertest.New(t)
	a, _ := s.Archive(archive.Contents{Main: s.main, Settings: evidence.Settings{URL: "https://example.com/evidence"}})
	p := render(t, a)
	folder := pagesOnDisk(t, p)
	says := func(text string, wanted ...string) {
		t.Helper()
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("the page does not say %q:\n%.1500s", want, text)
			}
		}
	}
	const main, rows = `document.querySelector("main").innerText`, `document.querySelectorAll(".row").length`

	tab.AllowScripts(false)
	tab.Open(folder + "compare/index.html?before=v1.0&after=v2.0")
	says(tab.Eval(main), "needs JavaScript", "asrun diff @BEFORE @AFTER --from https://example.com/evidence/")
	tab.AllowScripts(true)
	tab.Drain()

	// The picker loads little at first, finds an old tag, and leaves whole ids in the address.
	tab.Open(folder + "compare/index.html")
	tab.Await(comparisonDrawn)
	_, requests := tab.Drain()
	size := 0
	for _, request := range requests {
		size += len(p[strings.TrimPrefix(request, folder)])
	}
	if size > 150_000 || size < 20_000 {
		t.Errorf("the first view loads %d bytes", size)
	}
	tab.Type(".before input", "v1.0\r")
	tab.Await(`document.querySelector(".before h2") && ` + comparisonDrawn)
	tab.Type(".after input", "v2")
	tab.Await(`document.querySelectorAll(".choices a").length === 1`)
	tab.Click(".choices a")
	tab.Await(fmt.Sprintf(`location.search === "?before=%s&after=%s" && %s === 2`, sitetest.CommitID(1), sitetest.CommitID(138), rows))
	says(tab.Eval(main), "2 changes, 449 unchanged.", "1 regressed", "1 fixed", "was: the total is off by 1", markup, "node v21", "node v28",
		"asrun diff @"+sitetest.CommitID(1)[:12]+" @"+sitetest.CommitID(138)[:12]+" --from")
	tab.Click(`.row[data-s="regressed"] .what a`)
	tab.Await(`location.pathname.endsWith(".part3.html") && document.querySelector(":target")?.innerText.includes("case 420")`)

	// A long list goes on, and its filter is kept in the address.
	tab.Open(folder + "compare/index.html?before=" + s.first.ID[:8] + "&after=" + strings.ToUpper(s.topic.ID[:8]))
	tab.Await(rows + " === 200")
	tab.Click(".changed .pager button")
	tab.Await(rows + " === 400")
	tab.Click(`button[value="regressed"]`)
	tab.Type(".changed input", "case 449")
	tab.Await(rows + ` === 1 && location.search.includes("status=regressed")`)
	tab.Open(tab.Eval(`location.href.replace("=regressed", "=fixed")`))
	tab.Await(comparisonDrawn + ` && ` + main + `.includes("0 of 450 found")`)

	// What the list cannot show is said.
	says(showPair(tab, "v2.0", sitetest.CommitID(139)), "1 suite could not be compared", "run "+evidence.Short(s.withheld.ID)+" (failed) is withheld")
	says(showPair(tab, sitetest.CommitID(136), sitetest.CommitID(137)), "0 changes, 1 unchanged.", "the same tests all passed")
	says(showPair(tab, "v2.0", sitetest.CommitID(140)), "run "+evidence.Short(s.failing.ID)+" of the same code failed", "Mixed")
	tab.Click(".alert a:last-child")
	tab.Await(comparisonDrawn + ` && ` + main + `.includes("1 regressed")`)
	says(showPair(tab, "v2.0", sitetest.CommitID(5)), "1 suite missing")
	says(showPair(tab, "v1.1", "abcdef0123"), "No run on this site was made on v1.1", "has no run, commit or tag abcdef0123")
	says(showPair(tab, "constructor", ""), "has no run, commit or tag constructor")
	says(showPair(tab, "v2.0", "v2.0"), "Both sides are the same")
	wantQuiet(t, tab, folder, "the comparison")
	if packed := tab.Eval(`Promise.all(` + packNames(p) + `.map(asrun.load)).then((texts) => texts.join())`); strings.Contains(packed, secret) || !strings.Contains(packed, "case 449") {
		t.Error("the packs have the name of a withheld test, or lack that of another")
	}

	axe, err := os.ReadFile(os.Getenv("ASRUN_TEST_AXE"))
	if err != nil {
		testenv.Missing(t, "ASRUN_TEST_AXE does not name axe-core's axe.min.js")
	}
	tab.Eval(string(axe) + `;""`)
	for _, sides := range [][2]string{{"v1.0", sitetest.CommitID(139)}, {s.retried.ID, "gone"}} {
		showPair(tab, sides[0], sides[1])
		for width, scheme := range map[int64]string{1440: "light", 390: "dark"} {
			tab.Show(width, scheme)
			if faults := tab.Eval(layoutFaults) + tab.Eval(axeFaults); faults != "" {
				t.Errorf("%s at %d px: %s", sides, width, faults)
			}
		}
	}

	// Data that a later publish took away gives no list at all.
	tab.Open(folder + "compare/index.html")
	tab.Await(comparisonDrawn)
	evidencetest.Must(0, os.RemoveAll(strings.TrimPrefix(folder, "file://")+"data"))
	says(showPair(tab, s.failing.ID, s.retried.ID), "Nothing was compared")
}

// packNames returns the names of a site's packs as an array for a script.
func packNames(p pages) string {
	var names []string
	for _, path := range slices.Sorted(maps.Keys(p)) {
		if name, ok := strings.CutPrefix(path, "data/"); ok {
			names = append(names, `"`+strings.TrimSuffix(name, ".js")+`"`)
		}
	}
	return "[" + strings.Join(names, ",") + "]"
}
