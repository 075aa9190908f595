package values

import "strings"

var (
	goLog     = lazy(`(?m)^\s*\S+\.go:\d+: (.*(?:want|xpected).*)$`)
	gotLabel  = lazy(`(?:^|[ :;,(])(?:[Gg]ot|have|actual)(?::? |=)`)
	wantLabel = lazy(`(?:^|[ :;,(])(?:[Ww]ant|[Ww]anted|[Ee]xpected)(?::? |=)`)
	thenWant  = lazy(`(?:[,;] | )(?:but )?(?:want|wanted|expected)(?::? |=)`)
	thenGot   = lazy(`(?:[,;] | )(?:but |instead )?(?:got|have|actual)(?::? |=)`)
	numeric   = lazy(`^-?\d[\d.]*$`)
)

// findGo reads the one-line habits of Go tests: "got X, want Y", "f() = X,
// want Y" and "expected Y, got X".
func findGo(message string) (Pair, bool) {
	if !strings.Contains(message, ".go:") {
		return Pair{}, false
	}
	for _, m := range goLog().FindAllStringSubmatch(message, 20) {
		if p, ok := goLine(m[1]); ok && p.Expected != p.Actual && !containsAny(m[1], "not expected", "not want", "n't want") {
			return tidyGo(p)
		}
	}
	return Pair{}, false
}

func goLine(line string) (Pair, bool) {
	if before, expected, ok := cutOutside(line, thenWant().FindAllStringIndex(line, 20)); ok {
		if _, actual, ok := cutOutside(before, gotLabel().FindAllStringIndex(before, 20)); ok {
			return Pair{Expected: expected, Actual: actual}, true
		}
		if places, _ := outside(before, " = "); len(places) == 1 {
			return Pair{Expected: expected, Actual: before[places[0]+len(" = "):]}, true
		}
	}
	if before, actual, ok := cutOutside(line, thenGot().FindAllStringIndex(line, 20)); ok {
		if _, expected, ok := cutOutside(before, wantLabel().FindAllStringIndex(before, 20)); ok {
			return Pair{Expected: expected, Actual: actual}, true
		}
	}
	return Pair{}, false
}

// cutOutside cuts text at the one match that is outside quotes and brackets.
func cutOutside(text string, matches [][]int) (before, after string, ok bool) {
	for _, m := range matches {
		if _, closed := outside(text[:m[0]], ""); closed {
			if ok {
				return "", "", false
			}
			before, after, ok = text[:m[0]], text[m[1]:], true
		}
	}
	return before, after, ok
}

// tidyGo drops the words around a number, as in "got 3 rows, want 4", and
// refuses what reads as prose.
func tidyGo(p Pair) (Pair, bool) {
	p.Expected, p.Actual = strings.TrimSpace(p.Expected), strings.TrimSpace(p.Actual)
	_, closed := outside(p.Expected, "")
	if !closed || p.Expected == "" || p.Actual == "" || describes(p.Expected) || describes(p.Actual) {
		return Pair{}, false
	}
	for _, s := range [][2]*string{{&p.Expected, &p.Actual}, {&p.Actual, &p.Expected}} {
		value, other := s[0], *s[1]
		spaces, _ := outside(*value, " ")
		if len(spaces) == 0 || !numeric().MatchString(other) && other[0] != '"' {
			continue
		}
		first, last := (*value)[:spaces[0]], (*value)[spaces[len(spaces)-1]+1:]
		alike := func(word string) bool {
			return word != "" && (word[0] == '"' && other[0] == '"' || numeric().MatchString(word) && numeric().MatchString(other))
		}
		switch {
		case len(spaces) == 1 && alike(first) && last != "" && isLower(last[0]):
			*value = first
		case alike(last) && (len(spaces) == 1 || strings.HasSuffix(*value, " to be "+last)):
			*value = last
		default:
			return Pair{}, false
		}
	}
	return p, !isProse(p.Expected) || isProse(p.Actual)
}
