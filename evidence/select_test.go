package evidence

import (
	"errors"
	"strings"
	"testing"
)

func TestSelect(t *testing.T) {
	hex := func(prefix string, n int) string { return prefix + strings.Repeat("0", n-len(prefix)) }
	var index Index
	add := func(id string, series Series, commit string, change func(*Summary)) {
		s := Summary{
			ID: hex(id, 64), Index: int64(len(index)), Suite: series.Suite, Variant: series.Variant, Label: series.Label,
			SeriesHash: series.Hash(), Commit: hex(commit, 40),
		}
		if change != nil {
			change(&s)
		}
		index = append(index, s)
	}
	add("aaaa1", Series{"u", "a", ""}, "c0c01", func(s *Summary) { s.Branch = "topic" })
	add("aaaa2", Series{"u", "b", "linux/amd64"}, "c0c01", nil)
	add("bbbb", Series{"u", "b", "win"}, "c0c02", nil)
	add("cccc", Series{"u", "a", ""}, "c0c02", func(s *Summary) { s.Dirty = true })
	add("dddd", Series{"bbbb", "", ""}, "d0d0", nil)
	add("eeee", Series{"u", "b", "win"}, "d0d0", func(s *Summary) { s.Suite, s.Variant, s.Label, s.Withheld = "", "", "", true })
	add("f0f0", Series{"v", "a", "x"}, "d0d0", nil)
	add("f1f1", Series{"v", "b", "y"}, "d0d0", func(s *Summary) {
		*s = Summary{ID: s.ID, SeriesHash: s.SeriesHash, Groups: s.Series().Groups(), Pruned: true}
	})
	revParse := func(rev string) string { return map[string]string{"HEAD": hex("c0c02", 40)}[rev] }

	for selector, want := range map[string]string{
		"latest": "f1f10", "AAAA1": "aaaa1", "u/a": "cccc0", "u:linux/amd64": "aaaa2",
		"u/a@c0c01": "aaaa1", "@c0c01": "aaaa1 aaaa2", "@HEAD": "bbbb0", "u/a@topic": "aaaa1", "latest@c0c01": "aaaa2",
		// The newest is withheld, and an older run does not stand in for it.
		"u/b:win": "eeee0", "u": "eeee0", "v": "f1f10", "v/b": "f1f10", "v:y": "f1f10", "v/a": "f0f00", "v:x": "f0f00",
	} {
		found, err := Select(index, selector, revParse)
		var ids []string
		for _, s := range found {
			ids = append(ids, s.ID[:5])
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s gave %q, %v; want %s", selector, got, err, want)
		}
	}
	for selector, want := range map[string]error{
		"": ErrNoMatch, "u@": ErrNoMatch, "aaa": ErrNoMatch, "u/c": ErrNoMatch, "u@nowhere": ErrNoMatch, "u/a@HEAD": ErrNoMatch,
		"aaaa": ErrAmbiguous, "bbbb": ErrAmbiguous, "u@c0c0": ErrAmbiguous, "@c0c01": ErrAmbiguous,
	} {
		if _, err := SelectOne(index, selector, revParse); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", selector, err, want)
		}
	}
	if _, err := Select(index, "aaaa", nil); !strings.Contains(err.Error(), "aaaa20000000 u/b:linux/amd64") {
		t.Errorf("the matches are not listed: %v", err)
	}
}
