// Package templates draws the structs of package view as HTML and SVG, and
// holds the style sheet and the scripts. It shows and never decides. Package
// internal/pages is its one user; programs that want pages call package site.
package templates

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/a-h/templ"

	"github.com/asrun-dev/asrun/internal/view"
)

//go:embed assets
var assets embed.FS

// Assets returns the files that pages load, under their paths in a site.
func Assets() fs.FS { return assets }

// Append appends the markup for one of the structs of package view. All but a
// page are drawn for a page that is one folder below the top of its site.
func Append(out []byte, v any) ([]byte, error) {
	m := markup{ctx: belowTop, out: out}
	if p, ok := v.(view.Page); ok && !strings.Contains(p.Path, "/") {
		m.ctx = context.Background()
	}
	if c, ok := v.(*view.Case); ok {
		m.assertion(c)
	} else {
		m.include(component(v))
	}
	return m.out, m.err
}

func component(v any) templ.Component {
	switch v := v.(type) {
	case view.Page:
		return page(v)
	case view.Front:
		return front(v)
	case view.List:
		return list(v)
	case view.Row:
		return row(v)
	case view.GridRow:
		return gridRow(v)
	case view.Teaser:
		return teaser(v)
	case view.Run:
		return run(v)
	case view.Field:
		return field(v)
	case view.File:
		return file(v)
	case view.Note:
		return note(v)
	case view.Panel:
		return panel(v)
	case view.Proof:
		return proof(v)
	case view.Variant:
		return variant(v)
	case *view.Code:
		return code(v)
	case view.Claims:
		return claims(v)
	case view.Finding:
		return finding(v)
	case view.Verify:
		return verify(v)
	case view.Badge:
		return badge(v)
	}
	return templ.Raw("", fmt.Errorf("templates: no component shows a %T", v))
}

type upKey struct{}

var belowTop = context.WithValue(context.Background(), upKey{}, "../")

// href makes a path from the top of the site relative to the page.
func href(ctx context.Context, to string) string {
	if strings.HasPrefix(to, "#") || strings.HasPrefix(to, "https://") || strings.HasPrefix(to, "http://") {
		return to
	}
	// The dot keeps any other text from being read as a scheme.
	up, _ := ctx.Value(upKey{}).(string)
	return cmp.Or(up, "./") + to
}

// policy lets a page load nothing but its own site's files, and run nothing inline.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'"

// stateSigns are the states of a grid's cells, in the order of its legend.
var stateSigns = []struct{ state, sign, meaning string }{
	{"passed", "✓", "passed"}, {"failed", "✕", "failed"}, {"flaky", "≈", "flaky"}, {"skipped", "–", "skipped"},
	{"error", "!", "broken run"}, {"unknown", "?", "withheld or pruned"}, {"absent", "·", "not in the run"},
}

func stateSign(state string) string {
	for _, s := range stateSigns {
		if s.state == state {
			return s.sign
		}
	}
	return "?"
}

// badgeWidth guesses the width of text, which the badge then fits it to.
func badgeWidth(text string) int { return 7*len([]rune(text)) + 12 }

func badgeColour(tone view.Tone) string {
	switch tone {
	case view.Pass:
		return "#1a7240"
	case view.Fail:
		return "#b3261e"
	case view.Plain:
		return "#66645e"
	}
	return "#8a5a00"
}
