package site_test

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/site"
)

// Resolve, Check and Render are tested in depth through the tests of internal/pages.
func TestAPublishedNoteKeepsItsRuns(t *testing.T) {
	log := evidencetest.New(t)
	_, candidate := sitetest.AddStarter(log)
	files, err := sitetest.Resolve(log, fstest.MapFS{"n.md": sitetest.NoteOf("![a](img/a.png)\n~~~evidence\nruns: [latest]\n~~~\n"), "img/a.png": {Data: sitetest.Pixel}})
	a, _ := log.Archive(archive.Contents{Notes: evidencetest.Must(files, err)})
	sitetest.AddStarter(log)
	files, cited, err := site.ResolvePublished(a, site.ResolveOptions{Catalog: log.View()})
	if err != nil || len(files) != 3 || !slices.Equal(cited, []string{candidate.ID}) {
		t.Errorf("got %d files, the runs %v and %v", len(files), cited, err)
	}
}
