package writer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// An Item is one row of a list, and what a search of all its pages knows of it.
type Item struct {
	Markup                  view.HTML
	Title, Status, Keywords string
	Href                    string
}

func (w *Writer) rowItem(row view.Row) Item {
	phrases := []string{row.Keywords, row.Text, row.Code}
	for _, l := range row.Meta {
		phrases = append(phrases, l.Text)
	}
	return Item{w.HTML(row), JoinTitle(row.Context, row.Title.Text), row.Status, strings.Join(phrases, " "), row.Title.Href}
}

// JoinTitle puts a test's path before its name.
func JoinTitle(context, name string) string {
	if context == "" {
		return name
	}
	return context + " › " + name
}

// Numbered returns the path of page n of the list that starts at first.
func Numbered(first string, n int) string {
	if n == 1 {
		return first
	}
	return fmt.Sprintf("%s.%d.html", strings.TrimSuffix(first, ".html"), n)
}

// PagerFor returns the links from one page of a list to the others.
func PagerFor(page, pages int, path func(int) string) view.Pager {
	return view.Pager{Page: page, Pages: pages, First: path(1), Previous: path(max(page-1, 1)), Next: path(min(page+1, pages)), Last: path(pages)}
}

// WriteList writes items on as many pages as they need, and returns the path
// of the page that each is on.
func (w *Writer) WriteList(path string, list view.List, items []Item) []string {
	// The room is measured with one row, so that a grid's headings count.
	list.Rows = []view.HTML{""}
	room := w.RoomBeside(path, list.Header, list)
	pages, left := [][]view.HTML{nil}, room
	places := make([]string, len(items))
	for i, it := range items {
		left -= len(it.Markup)
		if left < 0 && len(pages[len(pages)-1]) > 0 {
			pages, left = append(pages, nil), room-len(it.Markup)
		}
		pages[len(pages)-1], places[i] = append(pages[len(pages)-1], it.Markup), Numbered(path, len(pages))
	}
	if len(items) < 2 {
		list.Filter = nil
	}
	if list.Filter != nil && len(pages) > 1 {
		index := SearchIndex{Writer: w, Stem: strings.TrimSuffix(path, ".html"), HrefStart: "../"}
		for i, it := range items {
			if !strings.HasSuffix(strings.Split(it.Href, "#")[0], ".html") {
				it.Href = places[i]
			}
			index.Add(it)
		}
		index.Flush()
		list.Filter = &view.Filter{Choices: list.Filter.Choices, Index: index.Stem, Chunks: index.chunks}
	}
	for i, rows := range pages {
		list.Rows, list.Pager = rows, PagerFor(i+1, len(pages), func(n int) string { return Numbered(path, n) })
		w.WritePage(Numbered(path, i+1), list.Header, list)
		list.Summary = nil
	}
	return places
}

// WriteRows is WriteList for rows, with a filter that offers their statuses.
func (w *Writer) WriteRows(path string, list view.List, rows []view.Row) {
	items := make([]Item, len(rows))
	var tally Choices
	for i, row := range rows {
		items[i] = w.rowItem(row)
		tally.Add(row.Status, row.Pill.Tone, 1)
	}
	list.Filter = tally.Filter()
	w.WriteList(path, list, items)
}

// Choices count rows by status.
type Choices []choice

type choice struct {
	status string
	tone   view.Tone
	count  int
}

// Add counts n more rows with a status.
func (c *Choices) Add(status string, tone view.Tone, n int) {
	if i := slices.IndexFunc(*c, func(c choice) bool { return c.status == status }); i >= 0 {
		(*c)[i].count += n
	} else if n > 0 && status != "" {
		*c = append(*c, choice{status, tone, n})
	}
}

// Filter offers the statuses, failures first.
func (c Choices) Filter() *view.Filter {
	order := []view.Tone{view.Fail, view.Warn, view.Pass, view.Skip, view.Plain}
	slices.SortStableFunc(c, func(a, b choice) int { return slices.Index(order, a.tone) - slices.Index(order, b.tone) })
	f := new(view.Filter)
	for _, choice := range c {
		phrase := words.Count(choice.count) + " " + strings.ReplaceAll(choice.status, "_", " ")
		f.Choices = append(f.Choices, view.Choice{Status: choice.status, Pill: view.Pill{Tone: choice.tone, Text: phrase}})
	}
	return f
}

// SearchChunk is the number of rows in each script of a search index.
const SearchChunk = 10_000

// A SearchIndex writes the scripts that a page loads to search the rows of
// other pages.
type SearchIndex struct {
	*Writer
	// Stem starts the name of each script.
	Stem string
	// HrefStart goes before each row's href.
	HrefStart    string
	script       []byte
	rows, chunks int
}

// Add adds a row, and writes a script once it is full.
func (x *SearchIndex) Add(it Item) {
	if x.rows == 0 {
		x.script = fmt.Appendf((*buffers.Get().(*[]byte))[:0], "asrunIndex.push([%s,[\n", evidence.StringValue(x.HrefStart))
	}
	x.script = append(x.script, '[')
	for _, field := range [...]string{it.Title, it.Status, it.Href, it.Keywords} {
		x.script, _ = jsontext.AppendQuote(x.script, field) // bytes that are not UTF-8 become U+FFFD
		x.script = append(x.script, ',')
	}
	x.script = append(x.script[:len(x.script)-1], "],\n"...)
	x.rows++
	if x.rows == SearchChunk {
		x.Flush()
	}
}

// Flush writes the rows that were added since the last script.
func (x *SearchIndex) Flush() {
	if x.rows > 0 {
		x.rows, x.chunks = 0, x.chunks+1
		x.Write(fmt.Sprintf("%s.%d.js", x.Stem, x.chunks), append(x.script, "]]);\n"...))
		buffers.Put(new(x.script))
	}
}

// PagesFor returns the number of pages that n rows need.
func PagesFor(n, perPage int) int { return (n + perPage - 1) / perPage }
