package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// An item is one row of a list, and what a search of all its pages knows of it.
type item struct {
	markup                  view.HTML
	title, status, keywords string
	href                    string
}

func (r *renderer) rowItem(row view.Row) item {
	phrases := []string{row.Keywords, row.Text, row.Code}
	for _, l := range row.Meta {
		phrases = append(phrases, l.Text)
	}
	return item{r.html(row), joinTitle(row.Context, row.Title.Text), row.Status, strings.Join(phrases, " "), row.Title.Href}
}

func joinTitle(context, name string) string {
	if context == "" {
		return name
	}
	return context + " › " + name
}

// numbered returns the path of page n of the list that starts at first.
func numbered(first string, n int) string {
	if n == 1 {
		return first
	}
	return fmt.Sprintf("%s.%d.html", strings.TrimSuffix(first, ".html"), n)
}

func pagerFor(page, pages int, path func(int) string) view.Pager {
	return view.Pager{Page: page, Pages: pages, First: path(1), Previous: path(max(page-1, 1)), Next: path(min(page+1, pages)), Last: path(pages)}
}

// writeList writes items on as many pages as they need, and returns the path
// of the page that each is on.
func (r *renderer) writeList(path string, list view.List, items []item) []string {
	// The room is measured with one row, so that a grid's headings count.
	list.Rows = []view.HTML{""}
	room := r.roomBeside(path, list.Header, list)
	pages, left := [][]view.HTML{nil}, room
	places := make([]string, len(items))
	for i, it := range items {
		left -= len(it.markup)
		if left < 0 && len(pages[len(pages)-1]) > 0 {
			pages, left = append(pages, nil), room-len(it.markup)
		}
		pages[len(pages)-1], places[i] = append(pages[len(pages)-1], it.markup), numbered(path, len(pages))
	}
	if len(items) < 2 {
		list.Filter = nil
	}
	if list.Filter != nil && len(pages) > 1 {
		index := searchIndex{renderer: r, stem: strings.TrimSuffix(path, ".html"), hrefStart: "../"}
		for i, it := range items {
			if !strings.HasSuffix(strings.Split(it.href, "#")[0], ".html") {
				it.href = places[i]
			}
			index.add(it)
		}
		index.flush()
		list.Filter = &view.Filter{Choices: list.Filter.Choices, Index: index.stem, Chunks: index.chunks}
	}
	for i, rows := range pages {
		list.Rows, list.Pager = rows, pagerFor(i+1, len(pages), func(n int) string { return numbered(path, n) })
		r.writePage(numbered(path, i+1), list.Header, list)
	}
	return places
}

// writeRows is writeList for rows, with a filter that offers their statuses.
func (r *renderer) writeRows(path string, list view.List, rows []view.Row) {
	items := make([]item, len(rows))
	var tally choices
	for i, row := range rows {
		items[i] = r.rowItem(row)
		tally.add(row.Status, row.Pill.Tone, 1)
	}
	list.Filter = tally.filter()
	r.writeList(path, list, items)
}

// choices count rows by status.
type choices []choice

type choice struct {
	status string
	tone   view.Tone
	count  int
}

func (c *choices) add(status string, tone view.Tone, n int) {
	if i := slices.IndexFunc(*c, func(c choice) bool { return c.status == status }); i >= 0 {
		(*c)[i].count += n
	} else if n > 0 && status != "" {
		*c = append(*c, choice{status, tone, n})
	}
}

func (c choices) filter() *view.Filter {
	order := []view.Tone{view.Fail, view.Warn, view.Pass, view.Skip, view.Plain}
	slices.SortStableFunc(c, func(a, b choice) int { return slices.Index(order, a.tone) - slices.Index(order, b.tone) })
	f := new(view.Filter)
	for _, choice := range c {
		phrase := words.Count(choice.count) + " " + strings.ReplaceAll(choice.status, "_", " ")
		f.Choices = append(f.Choices, view.Choice{Status: choice.status, Pill: view.Pill{Tone: choice.tone, Text: phrase}})
	}
	return f
}

// searchChunk is the number of rows in each script of a search index.
const searchChunk = 10_000

// A searchIndex writes the scripts that a page loads to search the rows of
// other pages.
type searchIndex struct {
	*renderer
	stem string
	// hrefStart goes before each row's href.
	hrefStart    string
	script       []byte
	rows, chunks int
}

func (x *searchIndex) add(it item) {
	if x.rows == 0 {
		x.script = fmt.Appendf((*buffers.Get().(*[]byte))[:0], "asrunIndex.push([%s,[\n", evidence.StringValue(x.hrefStart))
	}
	x.script = append(x.script, '[')
	for _, field := range [...]string{it.title, it.status, it.href, it.keywords} {
		x.script, _ = jsontext.AppendQuote(x.script, field) // bytes that are not UTF-8 become U+FFFD
		x.script = append(x.script, ',')
	}
	x.script = append(x.script[:len(x.script)-1], "],\n"...)
	x.rows++
	if x.rows == searchChunk {
		x.flush()
	}
}

func (x *searchIndex) flush() {
	if x.rows > 0 {
		x.rows, x.chunks = 0, x.chunks+1
		x.write(fmt.Sprintf("%s.%d.js", x.stem, x.chunks), append(x.script, "]]);\n"...))
		buffers.Put(new(x.script))
	}
}

func pagesFor(n, perPage int) int { return (n + perPage - 1) / perPage }
