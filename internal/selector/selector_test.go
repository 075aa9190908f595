package selector

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]Selector{
		"":                  {},
		"u":                 {Name: "u", Series: Series{Suite: "u"}},
		"u/a":               {Name: "u/a", Series: Series{Suite: "u", Variant: "a"}},
		"u:":                {Name: "u:", Series: Series{Suite: "u", HasLabel: true}},
		"u:linux/amd64:v3":  {Name: "u:linux/amd64:v3", Series: Series{Suite: "u", Label: "linux/amd64:v3", HasLabel: true}},
		"u/a:x@origin/main": {Name: "u/a:x", Series: Series{"u", "a", "x", true}, Rev: "origin/main", HasRev: true},
		"@HEAD@{1}":         {Rev: "HEAD@{1}", HasRev: true},
		"u@":                {Name: "u", Series: Series{Suite: "u"}, HasRev: true},
	} {
		if got := Parse(text); got != want {
			t.Errorf("%q gave %+v, want %+v", text, got, want)
		}
	}
}

func TestAnySeries(t *testing.T) {
	for text, want := range map[string]bool{"latest": true, "latest@main": true, "@main": true, "u@main": false, "latest/a": false} {
		if got := Parse(text).AnySeries(); got != want {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestMatches(t *testing.T) {
	for name, want := range map[string]bool{"u": true, "u/a": true, "u:x": true, "u/a:x": true, "v": false, "u/b": false, "u:y": false, "u:": false} {
		if got := ParseSeries(name).Matches("u", "a", "x"); got != want {
			t.Errorf("%q against u/a:x gave %v", name, got)
		}
	}
}

func TestIsIDPrefix(t *testing.T) {
	for text, want := range map[string]bool{"c0c0": true, "c0c": false, "C0C0": false, "c0-c0": false, "main": false} {
		if got := IsIDPrefix(text); got != want {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
