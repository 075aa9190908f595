package ansi_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/ansi"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]ansi.Sequence{
		"\x1b[1;31mred":             {Len: 7, Params: "1;31", Final: 'm'},
		"\x1b[m":                    {Len: 3, Final: 'm'},
		"\x1b[?25lx":                {Len: 6, Params: "?25", Final: 'l'},
		"\x1b]0;title\ax":           {Len: 10},
		"\x1b]8;;a.test\x1b\\label": {Len: 13},
		"\x1b(Bx":                   {Len: 3},
		"":                          {},
		"x\x1b[m":                   {},
		"\x1b":                      {},
		"\x1b[31":                   {},
		"\x1b[31\nm":                {},
		"\x1b[31é":                  {},
		"\x1b]0;title":              {},
		"\x1b]0;two\nlines\a":       {},
		"\x1b]0;title\x1b[m":        {},
	} {
		if got, ok := ansi.Parse(text); got != want || ok != (want.Len > 0) {
			t.Errorf("%q: got %+v, %v, want %+v", text, got, ok, want)
		}
	}
}

func TestStrip(t *testing.T) {
	for _, c := range []struct{ text, withoutColour, withoutFormatting string }{
		{"plain", "plain", "plain"},
		{"a\x1b[1;31mb\x1b[38:5:1mc\x1b[m", "abc", "abc"},
		{"\x1b[2K\x1b[?25ha\x1b[1A", "\x1b[2K\x1b[?25ha\x1b[1A", "a"},
		{"\x1b[6n\x1b[>4m\x1b[\x1b[0m\x1b[3", "\x1b[6n\x1b[>4m\x1b[\x1b[3", "\x1b[6n\x1b[>4m\x1b[\x1b[3"},
		{"#x1B[1ma\uFFFD[0mb&#27;[mc", "#x1B[1ma\uFFFD[0mb&#27;[mc", "abc"},
		{"#x1B[2K \uFFFD[A]", "#x1B[2K \uFFFD[A]", "#x1B[2K \uFFFD[A]"},
	} {
		if got := ansi.StripColour(c.text); got != c.withoutColour {
			t.Errorf("StripColour(%q) = %q", c.text, got)
		}
		if got := ansi.StripFormatting(c.text); got != c.withoutFormatting {
			t.Errorf("StripFormatting(%q) = %q", c.text, got)
		}
	}
}

func TestUnfinishedColour(t *testing.T) {
	for text, want := range map[string]int{"": 0, "a": 0, "a\x1b": 1, "a\x1b[": 2, "\x1b[0m\x1b[1;3": 5, "\x1b[1m": 0, "\x1b[?2": 0, "\x1b]": 0} {
		if got := ansi.UnfinishedColour(text); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
