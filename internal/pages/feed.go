package pages

import (
	"encoding/xml"
	"slices"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/words"
)

type atomFeed struct {
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Updated time.Time   `xml:"updated"`
	Author  string      `xml:"author>name"`
	Links   []atomLink  `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Link    atomLink  `xml:"link"`
	Summary string    `xml:"summary,omitempty"`
}

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

// drawFeed lists the notes, and the runs at which a series changed its verdict.
func (r *renderer) drawFeed() {
	const most = 50
	signed, err := r.archive.Checkpoint()
	if r.Fail(err) {
		return
	}
	checkpoint, err := attest.ParseCheckpoint(signed)
	if r.Fail(err) {
		return
	}
	// Ids rest on the log and not on the address, so that a site can move.
	feed := atomFeed{
		ID: "urn:asrun:" + evidence.Digest([]byte(checkpoint.Origin))[:nameDigits], Title: r.Site.Name, Author: r.Site.Name, Updated: time.Unix(0, 0).UTC(),
		Links: []atomLink{{"self", r.Site.URL + feedPath}, {"alternate", r.Site.URL + frontPath}},
	}
	add := func(path, title, summary string, updated time.Time) {
		feed.Entries = append(feed.Entries, atomEntry{feed.ID + ":" + path, title, updated.UTC(), atomLink{"alternate", r.Site.URL + path}, summary})
	}
	for _, n := range firstOf(r.notes, most) {
		add(notePath(n.Slug), text.Line(n.Title, 300), text.Line(n.Summary, 1000), n.Date)
	}
	notes := len(feed.Entries)
	for _, run := range slices.Backward(r.shown) {
		if run.previous != nil && run.previous.Verdict != run.Verdict && len(feed.Entries) < notes+most {
			add(run.path(), run.name()+": "+string(run.Verdict), words.Capital(run.result())+".", run.RecordedAt)
		}
	}
	slices.SortStableFunc(feed.Entries, func(a, b atomEntry) int { return b.Updated.Compare(a.Updated) })
	if len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	if data, err := xml.MarshalIndent(feed, "", " "); !r.Fail(err) {
		r.Write(feedPath, slices.Concat([]byte(xml.Header), data, []byte("\n")))
	}
}
