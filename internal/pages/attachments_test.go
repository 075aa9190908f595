package pages_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
)

const foreign = "Größe 日本語 ✓"

func picture(width, height int) []byte {
	var out bytes.Buffer
	evidencetest.Must(0, png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))))
	return out.Bytes()
}

// withAttachments renders a run whose one test failed three times. As in
// Playwright, each attempt has its steps, the failure's screenshot, and then other files.
func withAttachments(t *testing.T) (*evidence.Run, *archive.Memory, pages) {
	t.Helper()
	a := sitetest.Reported("checkout", evidence.StatusFailed)
	a.Attempts, a.Stdout = []evidence.Attempt{{Status: evidence.StatusFailed}, {Status: evidence.StatusFailed}}, new(strings.Repeat(foreign+"\n", 2000))
	trace := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(trace) // it cannot fail
	contents := map[string][]byte{}
	for try := 1; try <= 3; try++ {
		attach := func(title, name string, content []byte) {
			name = fmt.Sprintf("test-results/checkout-%d/%s", try, name)
			contents[name] = content
			a.Attach(name, evidence.AttachmentLabel{Title: title, Attempt: try})
		}
		for step := range 11 {
			attach(fmt.Sprint("step ", step), fmt.Sprint(step, ".png"), picture(300+step, 200))
		}
		attach("screenshot", "last.png", picture(900+try, 4000))
		attach("receipt", "receipt.txt", []byte(foreign))
		attach("log", "server.log", []byte(foreign+strings.Repeat("\n"+strings.Repeat("x", 99), 3000)))
		attach("page", "page.html", []byte("<script>document.title = 'ran'</script>"+foreign))
		attach("program", "run.exe", []byte("MZ\x00"))
		attach("trace", "trace.zip", append([]byte("PK\x03\x04"), trace...))
	}
	d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "e2e"}}, a)
	for _, name := range a.Attachments {
		d.Run.Attachments = append(d.Run.Attachments, sitetest.Keep(d, name, contents[name]))
	}
	d.Run.Reports = []evidence.Report{{File: sitetest.Keep(d, "report.json", []byte(`"`+foreign+`"`)), Format: "playwright"}}
	log := evidencetest.New(t)
	run := log.Record(d)
	note := sitetest.NoteOf(foreign + "\n\n![Tall](tall.png)\n\n~~~evidence\nsuite: e2e\n~~~\n")
	notes := evidencetest.Must(sitetest.Resolve(log, fstest.MapFS{"n.md": note, "tall.png": {Data: picture(2000, 3000)}}))
	site, files := log.Archive(archive.Contents{Notes: notes})
	return run, files, render(t, site)
}

// servePlainly names no charset, as many hosts do not, and holds pictures back until release is closed.
func servePlainly(t *testing.T, p pages, files *archive.Memory, release <-chan struct{}) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := files.Get(r.URL.Path[1:], math.MaxInt32)
		if err != nil {
			data = p[r.URL.Path[1:]]
		}
		ext := path.Ext(r.URL.Path)
		if ext == ".png" {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".txt": "text/plain", ".md": "text/plain", ".png": "image/png"}
		w.Header().Set("Content-Type", types[ext])
		_, _ = w.Write(data) // the browser may have left
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestBrowserAttachments(t *testing.T) {
	t.Parallel()
	run, files, p := withAttachments(t)
	release := make(chan struct{})
	address, tab := servePlainly(t, p, files, release), browsertest.New(t)
	want := func(script, want string) {
		t.Helper()
		if got := tab.Eval(script); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
	link := func(text string) string {
		return fmt.Sprintf(`[...document.links].find((a) => a.textContent.startsWith(%q))`, text)
	}

	// Nothing moves when the pictures arrive, so an anchor stays where it landed.
	tab.Open(address + "index.html")
	tab.Show(1440, "light")
	tab.Eval(`location = "` + runPath(run) + `#signature"; ""`)
	tab.Await(`location.hash && document.querySelector("footer") && document.readyState !== "loading" &&
		[...document.querySelectorAll("link[rel=stylesheet]")].every((link) => link.sheet)`)
	const place = `String(Math.round(document.getElementById("signature").getBoundingClientRect().top + scrollY))`
	before := tab.Eval(place)
	close(release)
	tab.Eval(`for (const image of document.images) image.loading = "eager"; ""`)
	tab.Await(`[...document.images].every((image) => image.naturalWidth)`)
	want(place, before)

	// Each attempt has its failure's screenshot first, at its own width, as a link.
	tab.Eval(`for (const details of document.querySelectorAll(".attempt")) details.open = true; ""`)
	want(`[...document.querySelectorAll(".detail, .attempt")].map((e) => e.querySelector(":scope > .file")).filter(Boolean).map((file) => {
		const image = file.querySelector("img");
		return [file.querySelector("a").textContent, image.width, image.closest("a").href === image.src, file.clientHeight < 600].join();
	}).join(" ")`, "screenshot, attempt 3 of 3,903,true,true screenshot, attempt 1 of 3,901,true,true screenshot, attempt 2 of 3,902,true,true")
	want(link("trace, attempt 3")+`.download + " " + `+link("program, attempt 3")+`.download`, "trace.zip run.exe.bin")

	texts := map[string]string{}
	for _, text := range []string{"receipt, attempt 3", "log, attempt 3", "page, attempt 3", "report.json", "Whole text"} {
		texts[text] = tab.Eval(link(text) + ".href")
	}
	tab.Open(tab.Eval(link("All 51 attachments") + ".href"))
	want(`String(document.querySelectorAll(".file").length)`, "51")
	if axe, err := os.ReadFile(os.Getenv("ASRUN_TEST_AXE")); err == nil { // TestBrowserOverHTTPWithAxe reports its lack
		tab.Eval(string(axe) + `;""`)
		want(axeFaults, "")
	}
	tab.Show(390, "dark")
	want(layoutFaults, "")

	tab.Open(address + "notes/n.html")
	want(`(({width, height}) => (height / width).toFixed(1))(document.querySelector("img[alt=Tall][width][height]").getBoundingClientRect())`, "1.5")
	for _, text := range []string{"Raw report", "Source of this note"} {
		texts[text] = tab.Eval(link(text) + ".href")
	}
	for name, href := range texts {
		tab.Open(href)
		if got := tab.Eval(`document.title + document.contentType + document.body.innerText.slice(0, 200)`); !strings.HasPrefix(got, "text/plain") || !strings.Contains(got, foreign) {
			t.Errorf("%s reads %q", name, got)
		}
	}
}

func TestAttachmentsWithoutLabels(t *testing.T) {
	const half = 2 << 20
	a := sitetest.Reported("checkout", evidence.StatusFailed)
	contents := map[string][]byte{
		"out/first/shot.png": picture(7, 7), `out\second\shot.png`: picture(8, 8), "out/on-failure.png": picture(9, 9), "out/core": make([]byte, 300<<10),
		"out/huge.log": []byte("start" + strings.Repeat("é", half) + "middle" + strings.Repeat("é", half) + "end"),
	}
	a.Attachments = []string{"out/on-failure.png", "out/first/shot.png", `out\second\shot.png`}
	for i := range 10 {
		a.Attachments, contents[fmt.Sprint(i)] = append(a.Attachments, fmt.Sprint(i)), []byte("text")
	}
	a.Attachments = append(a.Attachments, "out/huge.log", "out/core")
	d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "e2e"}}, a)
	for _, name := range a.Attachments {
		d.Run.Attachments = append(d.Run.Attachments, sitetest.Keep(d, name, contents[name]))
	}
	log := evidencetest.New(t)
	run := log.Record(d)
	site, _ := log.Archive(archive.Contents{})
	p := render(t, site)
	p.want(t, runPath(run), ">second/shot.png<", ">on-failure.png<", ">huge.log<", "shown without its middle", `download="core.bin.gz"`, "All 15 attachments")
	var copies []string
	for name, data := range p {
		if strings.HasPrefix(name, "texts/") && len(data) > half {
			copies = append(copies, string(data))
		}
	}
	if len(copies) != 1 || !strings.HasPrefix(copies[0], "\ufeffstart") || !strings.HasSuffix(copies[0], "end") || strings.Contains(copies[0], "middle") || !strings.Contains(copies[0], "left out") {
		t.Errorf("want one copy, with the start and the end of the log; got %d", len(copies))
	}
}
