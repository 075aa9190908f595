package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/internal/ansi"
)

// plainText makes text safe for a terminal: it keeps newlines and tabs, and
// spells out every other control character, and those that reorder text.
func plainText(text string) string {
	return spellOut(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

// oneLine is plainText for a name or a table's cell, which must not start a line of its own.
func oneLine(text string) string { return spellOut(text, "") }

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func spellOut(text, keep string) string {
	return replaceRunes(strings.ToValidUTF8(text, string(utf8.RuneError)),
		func(r rune) bool { return steersTerminal(r) && !strings.ContainsRune(keep, r) },
		func(r rune) string { return strings.Trim(fmt.Sprintf("%+q", r), "'") })
}

// escapeJSONControls escapes the control characters that JSON allows raw.
func escapeJSONControls(document string) string {
	return replaceRunes(document,
		func(r rune) bool { return r > '~' && steersTerminal(r) },
		func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

func replaceRunes(text string, match func(rune) bool, spell func(rune) string) string {
	if !strings.ContainsFunc(text, match) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if match(r) {
			out.WriteString(spell(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// width is the number of characters that text shows, its colour codes aside.
func width(text string) int { return utf8.RuneCountInString(ansi.StripColour(text)) }

// printTable prints rows in columns. Cells may be painted, and must be safe already.
func (t *terminal) printTable(indent string, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", widths[i]-width(cell)+2))
			}
		}
		t.printf("%s%s", indent, strings.TrimRight(line.String(), " "))
	}
}

// cutTo keeps so many characters of a text, and marks the cut.
func cutTo(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return text
}
