// Package pages draws a site from an archive. It decides what each page shows
// and fills the structs of package view, which package templates turns into HTML.
// It reads no clock, time zone, git or ledger.
package pages

import (
	"cmp"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/templates"
)

// pageRoom is the most bytes that a page may have. With the style sheets and
// scripts, that keeps its first view within 150,000.
const pageRoom = 116_000

// Render draws every page of an archive. It reads nothing else, so the same
// archive gives the same bytes. emit may be called from several goroutines at
// once, and must not keep data.
func Render(a *archive.Archive, emit func(path string, data []byte) error) error {
	r := &renderer{archive: a, emit: emit, settings: a.Settings()}
	r.spare, r.partSlots = make(chan struct{}, runtime.GOMAXPROCS(0)-1), make(chan struct{}, runtime.GOMAXPROCS(0)+1)
	if err := r.read(); err != nil {
		return err
	}
	// Pages about several runs need what the scan of each has gathered.
	each(r, r.shown, r.scan)
	if err := r.failure(); err != nil {
		return err
	}
	each(r, r.shown, r.drawRun)
	each(r, r.series, r.drawSeries)
	// A new kind of page needs one function here, and perhaps an entry in nav.
	each(r, []func(){r.drawNotes, r.drawRunList, r.drawCommits, r.drawFlaky, r.drawFindings, r.drawFront, r.drawVerify, r.drawFeed, r.drawAssets},
		func(draw func()) { draw() })
	return r.failure()
}

// A renderer keeps its first error and draws nothing after it, so that the
// functions that draw need not pass errors up.
type renderer struct {
	*log
	archive  *archive.Archive
	settings evidence.Settings
	site     view.Site
	notes    []notes.Published
	keys     keys
	// jobs are the explorers' runs that are shown, oldest first.
	jobs     []*run
	findings []evidence.TrackedFinding

	emit func(path string, data []byte) error
	err  atomic.Pointer[error]
	// spare holds a token for each goroutine that is at work beside the first.
	spare chan struct{}
	// partSlots holds one for each part of a run that is read and not yet written.
	partSlots chan struct{}
	// comparisons holds a func() *comparison for each pair of runs.
	comparisons sync.Map
}

func (r *renderer) read() (err error) {
	if r.log, err = readLog(r.archive); err != nil {
		return err
	}
	if r.notes, err = notes.Read(r.archive); err != nil {
		return err
	}
	for _, n := range r.notes {
		for _, id := range n.Shown(n.Note) {
			if r.byID[id] == nil || r.byID[id].header == nil {
				return n.Errorf(0, "the note shows run %.12s, which the site does not have", id)
			}
			r.byID[id].cited = true
		}
	}
	if err = r.readFindings(); err != nil {
		return err
	}
	r.site = view.Site{Name: text.Line(cmp.Or(r.settings.Title, "Test evidence"), 120), Nav: r.nav(), ExtraCSS: r.settings.CSS != ""}
	if url := webURL(r.settings.URL); url != "" {
		r.site.URL = strings.TrimSuffix(url, "/") + "/"
	}
	r.keys, err = readKeys(r.archive)
	return err
}

func (r *renderer) nav() []view.Link {
	links := []view.Link{
		{Text: "Notes", Href: notesPath}, {Text: "Runs", Href: runsPath}, {Text: "Tests", Href: testsPath}, {Text: "Commits", Href: commitsPath},
	}
	if len(r.jobs) > 0 {
		links = append(links, view.Link{Text: "Findings", Href: findingsPath})
	}
	return append(links, view.Link{Text: "Verify", Href: verifyPath})
}

// fail keeps err unless it is nil, and reports whether it is not.
func (r *renderer) fail(err error) bool {
	if err != nil {
		r.err.CompareAndSwap(nil, new(err))
	}
	return err != nil
}

func (r *renderer) failure() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

// start runs work on a spare processor, or at once where there is none.
func (r *renderer) start(group *sync.WaitGroup, work func()) {
	select {
	case r.spare <- struct{}{}:
		group.Go(func() {
			defer func() { <-r.spare }()
			work()
		})
	default:
		work()
	}
}

// each calls f for every item, on all processors, until something fails.
func each[T any](r *renderer, items []T, f func(T)) {
	var group sync.WaitGroup
	var next atomic.Int64
	for range min(len(items), cap(r.spare)+1) {
		r.start(&group, func() {
			for i := next.Add(1) - 1; i < int64(len(items)) && r.failure() == nil; i = next.Add(1) - 1 {
				f(items[i])
			}
		})
	}
	group.Wait()
}

func (r *renderer) write(path string, data []byte) {
	if r.failure() == nil {
		r.fail(r.emit(path, data))
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// draw hands the markup for v to use, which must not keep it.
func (r *renderer) draw(v any, use func([]byte)) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	var err error
	if *buffer, err = templates.Append((*buffer)[:0], v); !r.fail(err) {
		use(*buffer)
	}
}

func (r *renderer) html(v any) (markup view.HTML) {
	r.draw(v, func(data []byte) { markup = view.HTML(data) })
	return markup
}

func (r *renderer) page(path string, h view.Header, body any) view.Page {
	folder, _, _ := strings.Cut(path, "/")
	section := map[string]string{"notes": notesPath, "runs": runsPath, "compare": runsPath, "tests": testsPath, "commits": commitsPath, "findings": findingsPath, verifyPath: verifyPath}[folder]
	title := h.Title
	if h.Pill.Text != "" {
		title += " · " + h.Pill.Text
	}
	return view.Page{Site: r.site, Path: path, Section: section, Title: text.Line(title, 200), Description: text.Line(h.Lede, 300), Body: body}
}

func (r *renderer) writePage(path string, h view.Header, body any) {
	r.draw(r.page(path, h, body), func(data []byte) { r.write(path, data) })
}

// roomBeside returns the bytes that are left on a page that holds body.
func (r *renderer) roomBeside(path string, h view.Header, body any) (room int) {
	const pagerAndHeadings = 2000
	r.draw(r.page(path, h, body), func(data []byte) { room = pageRoom - pagerAndHeadings - len(data) })
	return room
}

func (r *renderer) drawAssets() {
	r.fail(fs.WalkDir(templates.Assets(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(templates.Assets(), path)
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		r.write(path, data)
		return nil
	}))
	if r.settings.CSS != "" {
		r.write("assets/extra.css", []byte(r.settings.CSS))
	}
}
