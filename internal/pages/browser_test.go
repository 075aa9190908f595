package pages_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/pages/writer"
)

// serve serves a site under a sub-path, and returns its address.
func serve(t *testing.T, p pages, files *archive.Memory) string {
	server := httptest.NewServer(http.StripPrefix("/project/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := files.Get(r.URL.Path, math.MaxInt32)
		if err != nil {
			data = p[r.URL.Path]
		}
		if data == nil {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(data))
	})))
	t.Cleanup(server.Close)
	return server.URL + "/project/"
}

// onDisk writes a site's pages and images to a folder, and returns its address.
func onDisk(t *testing.T, p pages, a *archive.Archive) string {
	all := maps.Clone(p)
	all[a.BlobPaths(evidence.BlobOf(sitetest.Pixel))[0]] = sitetest.Pixel
	all[evidence.NotesDir+evidence.Digest(sitetest.Pixel)+".png"] = sitetest.Pixel
	return pagesOnDisk(t, all)
}

// everyKind returns one page of each kind.
func (s *sample) everyKind() []string {
	return []string{
		"index.html", "verify.html", "notes/index.html", "notes/tour.html", "runs/index.html", runPath(s.original), runPath(s.rich),
		"runs/" + s.large.ID + ".part4.html", "runs/" + s.large.ID + ".failed.html", comparePath(s.nightly[2], s.nightly[3]),
		"tests/index.html", seriesPath(s.withheld), historyPath(s.withheld, sitetest.Reported("breaks", "")), "tests/flaky.html",
		"commits/index.html", "commits/" + sitetest.CommitID(2) + ".html",
		"findings/index.html", "findings/jobs.html", "findings/" + s.job.ID[:32] + "-2.html", runPath(s.job),
	}
}

// layoutFaults opens all that is folded, and then looks for what must never be.
const layoutFaults = `(() => {
	for (const details of document.querySelectorAll("details")) details.open = true;
	const root = document.documentElement;
	const clipped = [...document.querySelectorAll(".rows, .panel, .lines, .code")].filter((e) => e.scrollWidth > e.clientWidth + 1);
	return [
		root.scrollWidth > root.clientWidth && "it scrolls sideways",
		clipped.length && "something is cut off in " + clipped[0].className,
		document.getElementById("injected") && "a test's markup became an element",
		document.querySelector("a[href^=javascript], a[href^=data]") && "a link runs a script",
		getComputedStyle(document.body).margin !== "0px" && "the style sheet did not load",
		!document.querySelector("main").innerText.trim() && "it is blank",
	].filter(Boolean).join("; ");
})()`

const axeFaults = `axe.run({runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], preload: false, resultTypes: ["violations"]})
	.then((r) => r.violations.map((v) => v.id + ": " + v.nodes[0].html.slice(0, 200) + " " + v.nodes[0].failureSummary).join("\n"))`

func wantQuiet(t *testing.T, tab *browsertest.Tab, address, page string) {
	t.Helper()
	complaints, requests := tab.Drain()
	if len(complaints) > 0 || len(requests) == 0 {
		t.Errorf("%s: %d requests, and on the console %q", page, len(requests), complaints)
	}
	for _, request := range requests {
		// The browser draws some of its own controls from data: images.
		if !strings.HasPrefix(request, address) && !strings.HasPrefix(request, "data:") {
			t.Errorf("%s: a request left the site for %s", page, request)
		}
	}
}

// visit opens each kind of page, wide and light and then narrow and dark, and
// reports what each of the scripts finds.
func visit(t *testing.T, s *sample, address string, allowScripts bool, setUp string, finders ...string) {
	tab := browsertest.New(t)
	tab.AllowScripts(allowScripts)
	for _, page := range s.everyKind() {
		tab.Open(address + page)
		tab.Eval(setUp + `;""`)
		for width, scheme := range map[int64]string{1440: "light", 390: "dark"} {
			tab.Show(width, scheme)
			for _, finder := range finders {
				if faults := tab.Eval(finder); faults != "" {
					t.Errorf("%s at %d px, %s: %s", page, width, scheme, faults)
				}
			}
		}
		if page == runPath(s.rich) && strings.Count(tab.Eval("document.body.innerText"), markup) < 10 {
			t.Error("markup in names, values, output and attachments is not shown as text")
		}
		if shown := tab.Eval(`String(document.querySelector(".filter")?.checkVisibility() ?? "")`); shown != "" && shown != fmt.Sprint(allowScripts) {
			t.Errorf("%s: the filter's visibility is %s", page, shown)
		}
		wantQuiet(t, tab, address, page)
	}
	// The checks are worth something only if they can fail.
	tab.Eval(`document.querySelector("main").insertAdjacentHTML("beforeend", '<img width="3000" height="9" src="gone.png"><hr width="3000">'); ""`)
	for _, finder := range finders {
		if tab.Eval(finder) == "" {
			t.Errorf("%.20s… finds nothing on a page that was spoiled", finder)
		}
	}
	tab.Await(`document.querySelector("main > img").complete`)
	if complaints, _ := tab.Drain(); len(complaints) == 0 {
		t.Error("a missing file made no complaint")
	}
}

func TestBrowserFromFilesWithoutScripts(t *testing.T) {
	t.Parallel()
	s := newSample(t)
	a, _, p := s.publish(t)
	visit(t, s, onDisk(t, p, a), false, "", layoutFaults)
}

func TestBrowserOverHTTPWithAxe(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	axe, err := os.ReadFile(os.Getenv("ASRUN_TEST_AXE"))
	if err != nil {
		testenv.Missing(t, "ASRUN_TEST_AXE does not name axe-core's axe.min.js")
	}
	s := newSample(t)
	_, files, p := s.publish(t)
	visit(t, s, serve(t, p, files), true, string(axe), layoutFaults, axeFaults)
}

func TestBrowserScripts(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	s, tab := newSample(t), browsertest.New(t)
	a, files, p := s.publish(t)
	folder, address := onDisk(t, p, a), serve(t, p, files)
	const visible = `[...document.querySelectorAll(".case")].filter((c) => c.checkVisibility())`
	const said = `document.querySelector("output").value`

	// Filters and search are kept in the address, and come back from it.
	tab.Open(folder + runPath(s.rich))
	tab.Click(`button[value="failed"]`)
	tab.Type("input", "Ada")
	tab.Await(`location.search.includes("q=Ada") && location.search.includes("status=failed") && ` + visible + `.length === 1`)
	tab.Open(folder + runPath(s.rich) + "?status=skipped")
	tab.Await(visible + `.map((c) => c.dataset.s).join() === "skipped"`)

	// A large run is searched whole, and a result leads to the assertion, unfolded.
	tab.Open(folder + runPath(s.large) + "?q=record_000615")
	tab.Await(said + ` === "1 found" && ` + visible + `.length === 1`)
	tab.Click(".results summary")
	tab.Click(`.results a[href*="#a-"][href*=".part"]`)
	tab.Await(`location.pathname.endsWith(".part4.html") && document.querySelector(":target").innerText.includes("closed ledger 615")`)
	tab.Open(folder + runPath(s.large) + "?status=failed")
	tab.Await(said + ` === "31 found"`)
	wantQuiet(t, tab, folder, "search")

	check := func(address string, run *evidence.Run, key, want string) {
		t.Helper()
		tab.Open("about:blank")
		tab.Open(address + "verify.html?run=" + run.ID)
		tab.Eval(fmt.Sprintf(`document.querySelector("textarea").value = %q`, key))
		tab.Click(".checker button")
		if tab.Await(said); !strings.Contains(tab.Eval(said), want) {
			t.Errorf("the button says %q, want %q", tab.Eval(said), want)
		}
	}
	key := s.Keeper.Signer.Public().PEM()
	check(address, s.original, key, "Signed by the key that you gave")
	check(address, s.candidate, key, "cannot vouch for itself")
	check(address, s.rich, "", "Consistent, signer unconfirmed")
	check(address, s.original, evidencetest.Keeper("other").Signer.Public().PEM(), "Not signed by the key that you gave")
	check(address, s.original, "nonsense", "Not checked")
	check(folder, s.original, key, "Not checked")
	header, _, _ := a.Run(s.original.ID)
	evidencetest.Must(0, files.Put(evidence.RunPath(s.original.ID), bytes.ReplaceAll(header, []byte(`"failed",`), []byte(`"passed",`))))
	check(address, s.original, key, "for other content")
	_, bundle, _ := a.Run(s.rich.ID)
	evidencetest.Must(0, files.Put(evidence.BundlePath(s.candidate.ID), bundle))
	check(address, s.candidate, key, "for other content")

	// The policy stops even markup that got past the escaping.
	tab.Open(address + "index.html")
	tab.Eval(`document.body.append(Object.assign(document.createElement("script"), {text: "document.title = 'ran'"})); ""`)
	if tab.Eval("document.title") == "ran" {
		t.Error("an inline script ran")
	}
}

func TestBrowserLoadsPackedData(t *testing.T) {
	t.Parallel()
	const text = "</script>\u2028 \"é\" 😀"
	a, _, p := newSample(t).publish(t)
	name := writer.New(func(path string, data []byte) error { p[path] = data; return nil }, nil).Pack([]byte(text))
	tab := browsertest.New(t)
	tab.Open(onDisk(t, p, a) + "runs/index.html")
	if got := tab.Eval(`asrun.load("` + name + `")`); got != text {
		t.Errorf("got %q", got)
	}
	if got := tab.Eval(`asrun.load("gone").catch((e) => e.message)`); !strings.Contains(got, "could not be loaded") {
		t.Errorf("a missing file gives %q", got)
	}
}
