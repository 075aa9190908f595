package templates

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/a-h/templ"

	"github.com/asrun-dev/asrun/internal/view"
)

// The smallest components are written here in Go, for two reasons. templ puts
// spaces between elements, which would change the text of a pre. And a large
// run draws these a million times, where templ's work for each expression
// would be most of the time that publishing takes.

// A markup gathers HTML. Only constants go to raw; all else is escaped.
type markup struct {
	ctx context.Context
	out []byte
	err error
}

// constant is what only an untyped constant converts to unasked.
type constant string

var markups = sync.Pool{New: func() any { return new(markup) }}

func inline(draw func(*markup)) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		m := markups.Get().(*markup)
		defer markups.Put(m)
		*m = markup{ctx: ctx, out: m.out[:0]}
		draw(m)
		_, err := w.Write(m.out)
		return cmp.Or(m.err, err)
	})
}

// Write implements io.Writer, for the components that templ made.
func (m *markup) Write(html []byte) (int, error) {
	m.out = append(m.out, html...)
	return len(html), nil
}

func (m *markup) include(c templ.Component) { m.err = cmp.Or(m.err, c.Render(m.ctx, m)) }

func (m *markup) raw(html constant) { m.out = append(m.out, html...) }

var entities = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&#34;", '\'': "&#39;"}

// text writes text between two pieces of HTML. It is safe in a quoted attribute too.
func (m *markup) text(before constant, text string, after constant) {
	m.raw(before)
	from := 0
	for i := range len(text) {
		if entity := entities[text[i]]; entity != "" {
			m.out, from = append(append(m.out, text[from:i]...), entity...), i+1
		}
	}
	m.out = append(append(m.out, text[from:]...), after...)
}

// optional is text, or nothing at all where the text is empty.
func (m *markup) optional(before constant, text string, after constant) {
	if text != "" {
		m.text(before, text, after)
	}
}

func (m *markup) link(l view.Link) {
	if l.Href == "" {
		m.optional("<span>", l.Text, "</span> ")
		return
	}
	m.text(`<a href="`, href(m.ctx, l.Href), `">`)
	m.text("", l.Text, "</a> ")
}

func (m *markup) pill(p view.Pill) {
	if p.Text != "" {
		m.text(`<span class="pill `, string(p.Tone), `">`)
		m.text("", p.Text, "</span> ")
	}
}

func (m *markup) tags(all []view.Pill) {
	for _, t := range all {
		m.text(`<span class="tag `, string(t.Tone), `">`)
		m.text("", t.Text, "</span> ")
	}
}

func (m *markup) pre(spans []view.Span) {
	m.raw("<pre>")
	if len(spans) > 0 && spans[0].Class == "" && strings.HasPrefix(spans[0].Text, "\n") {
		m.raw("\n") // HTML drops the first newline of a pre
	}
	for _, span := range spans {
		switch {
		case span.Class == "":
			m.text("", span.Text, "")
		case strings.HasPrefix(span.Class, "differs"):
			m.text("<mark>", span.Text, "</mark>")
		default:
			m.text(`<span class="`, span.Class, `">`)
			m.text("", span.Text, "</span>")
		}
	}
	m.raw("</pre>")
}

func (m *markup) label(f *view.Field) {
	m.text(`<p class="label">`, f.Label, " ")
	for _, mark := range f.Marks {
		m.text(`<span class="tag warn">`, mark, "</span> ")
	}
	if f.Whole != "" {
		m.link(view.Link{Text: "Whole text", Href: f.Whole})
	}
	m.raw("</p>")
}

func (m *markup) field(f *view.Field) {
	if len(f.Spans) == 0 {
		m.raw(`<div class="field bare">`)
	} else {
		m.raw(`<div class="field">`)
	}
	if f.Label != "" {
		m.label(f)
	}
	m.optional(`<p class="none">`, f.Instead, "</p>")
	if len(f.Spans) > 0 {
		m.pre(f.Spans)
	}
	if len(f.Folded) > 0 {
		m.raw("<details><summary>Rest of the stack</summary>")
		m.pre(f.Folded)
		m.raw("</details>")
	}
	m.raw("</div>")
}

func (m *markup) assertion(c *view.Case) {
	m.optional(`<p class="group">`, c.Group, "</p>")
	switch {
	case c.Detail == nil:
		m.raw(`<div class="case"`)
	case c.Open:
		m.raw(`<details class="case" open`)
	default:
		m.raw(`<details class="case"`)
	}
	m.optional(` id="`, c.ID, `"`)
	m.text(` data-s="`, c.Status, `">`)
	if c.Detail != nil {
		m.raw("<summary>")
	}
	m.pill(c.Pill)
	m.raw(`<span class="name">`)
	m.optional(`<span class="path">`, c.Path, " › </span>")
	if c.Detail == nil {
		m.link(view.Link{Text: c.Name, Href: c.Permalink})
	} else {
		m.text("<b>", c.Name, "</b> ")
	}
	m.optional("<code>", c.Args, "</code> ")
	m.tags(c.Tags)
	m.raw("</span>")
	m.optional(`<span class="end">`, c.End, "</span>")
	if c.Elsewhere != "" {
		m.text(`<a class="end" href="`, href(m.ctx, c.Elsewhere), `">Details</a>`)
	}
	if c.Detail == nil {
		m.raw("</div>\n")
	} else {
		m.raw(`</summary><div class="detail">`)
		m.detail(c.Detail, c.Permalink)
		m.raw("</div></details>\n")
	}
}

func (m *markup) fields(all []view.Field) {
	for i := range all {
		m.field(&all[i])
	}
}

func (m *markup) detail(d *view.Detail, permalink string) {
	m.optional(`<p class="why">`, d.Why, "</p>")
	m.fields(d.Inputs)
	if d.Comparison != nil {
		m.include(comparison(d.Comparison))
	}
	m.fields(d.Errors)
	if d.FoldOutput {
		m.raw("<details><summary>Output</summary>")
	}
	if len(d.Output) > 0 {
		m.raw(`<div class="streams">`)
		m.fields(d.Output)
		m.raw("</div>")
	}
	if d.FoldOutput {
		m.raw("</details>")
	}
	for _, a := range d.Attempts {
		m.include(attempt(a))
	}
	for _, f := range d.Files {
		m.include(file(f))
	}
	m.raw(`<p class="links">`)
	for _, l := range d.Links {
		m.link(l)
	}
	m.link(view.Link{Text: "Permalink", Href: permalink})
	m.raw("</p>")
}

func (m *markup) gridRow(r view.GridRow) {
	m.text(`<tr data-s="`, r.Status, `"><th scope="row">`)
	m.optional(`<span class="path">`, r.Context, " › </span>")
	m.link(r.Title)
	for _, c := range r.Cells {
		m.text(`<td class="`, c.State, `">`)
		if c.Href == "" {
			m.text("", stateSign(c.State), "")
			continue
		}
		m.text(`<a href="`, href(m.ctx, c.Href), `"`)
		m.text(` aria-label="`, c.State, `">`)
		m.text("", stateSign(c.State), "</a>")
	}
	m.raw("</tr>\n")
}

func link(l view.Link) templ.Component       { return inline(func(m *markup) { m.link(l) }) }
func pill(p view.Pill) templ.Component       { return inline(func(m *markup) { m.pill(p) }) }
func tags(all []view.Pill) templ.Component   { return inline(func(m *markup) { m.tags(all) }) }
func pre(spans []view.Span) templ.Component  { return inline(func(m *markup) { m.pre(spans) }) }
func label(f *view.Field) templ.Component    { return inline(func(m *markup) { m.label(f) }) }
func field(f view.Field) templ.Component     { return inline(func(m *markup) { m.field(&f) }) }
func gridRow(r view.GridRow) templ.Component { return inline(func(m *markup) { m.gridRow(r) }) }

func assertion(c *view.Case) templ.Component { return inline(func(m *markup) { m.assertion(c) }) }

func fragments(all []view.HTML) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		for _, html := range all {
			if _, err := io.WriteString(w, string(html)); err != nil {
				return err
			}
		}
		return nil
	})
}
