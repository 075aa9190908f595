// Package pages draws a site from an archive. It decides what each page shows
// and fills the structs of package view, which package templates turns into HTML.
// It reads no clock, time zone, git or ledger.
package pages

import (
	"cmp"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/notes/note"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/templates"
)

// Render draws every page of an archive. It reads nothing else, so the same
// archive gives the same bytes. emit may be called from several goroutines at
// once, and must not keep data.
func Render(a *archive.Archive, emit func(path string, data []byte) error) error {
	r := &renderer{Writer: writer.New(emit, section), archive: a, settings: a.Settings()}
	r.partSlots = make(chan struct{}, runtime.GOMAXPROCS(0)+1)
	if err := r.read(); err != nil {
		return err
	}
	// Pages about several runs need what the scan of each has gathered.
	writer.Each(r.Writer, r.shown, r.scan)
	if err := r.Err(); err != nil {
		return err
	}
	r.link()
	r.drawProofs()
	writer.Each(r.Writer, slices.DeleteFunc(slices.Clone(r.shown), func(run *run) bool { return run.Proof }), r.drawRun)
	writer.Each(r.Writer, r.series, r.drawSeries)
	writer.Each(r.Writer, slices.Concat(r.series, r.unnamed), r.drawBadge)
	// A new kind of page needs one function here, and perhaps an entry in nav.
	writer.Each(r.Writer, []func(){r.drawNotes, r.drawRunList, r.drawCommits, r.drawFlaky, r.drawFindings, r.drawFront, r.drawVerify, r.drawFeed, r.drawAssets},
		func(draw func()) { draw() })
	return r.Err()
}

// A renderer holds what all the pages of a site are drawn from.
type renderer struct {
	*log
	*writer.Writer
	archive  *archive.Archive
	settings evidence.Settings
	notes    []notes.Published
	checker  *notes.Checker
	claims   map[*note.Claim]view.Claim
	keys     keys
	// jobs are the explorers' runs that are shown, oldest first.
	jobs     []*run
	findings []evidence.TrackedFinding

	// partSlots holds a token for each part of a run that is read and not yet written.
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
	if err = r.judgeClaims(); err != nil {
		return err
	}
	if err = r.readFindings(); err != nil {
		return err
	}
	r.Site = view.Site{Name: text.Line(cmp.Or(r.settings.Title, "Test evidence"), 120), Nav: r.nav(), ExtraCSS: r.settings.CSS != ""}
	if url := webURL(r.settings.URL); url != "" {
		r.Site.URL = strings.TrimSuffix(url, "/") + "/"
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

func (r *renderer) drawAssets() {
	r.Fail(fs.WalkDir(templates.Assets(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(templates.Assets(), path)
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		r.Write(path, data)
		return nil
	}))
	if r.settings.CSS != "" {
		r.Write("assets/extra.css", []byte(r.settings.CSS))
	}
}

// section returns the entry of the navigation that a page comes under.
func section(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return map[string]string{"notes": notesPath, "runs": runsPath, "compare": runsPath, "tests": testsPath, "commits": commitsPath, "findings": findingsPath, verifyPath: verifyPath}[folder]
}
