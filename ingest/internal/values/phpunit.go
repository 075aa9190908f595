package values

import (
	"slices"
	"strings"
)

var (
	phpDiff     = lazy(`Failed asserting that two [\w ]+ are (?:equal|identical)\.\n+--- Expected\n\+\+\+ Actual\n@@ @@((?:\n[-+ @].*)+)`)
	phpSentence = lazy(`(?m)Failed asserting that (.+)\.$`)
	phpSize     = lazy(`^actual size (\d+) matches expected size (\d+)$`)
	phpKeyword  = lazy(`^(.+) is (true|false|null)$`)
)

// findPHPUnit reads PHPUnit's diffs and sentences. Other checks than equality print diffs too.
func findPHPUnit(message string) (Pair, bool) {
	const sign = "Failed asserting that "
	if m := matchIf(message, sign, phpDiff); m != nil {
		return unifiedPair(strings.Split(m[1][1:], "\n"))
	}
	m := matchIf(message, sign, phpSentence)
	if m == nil {
		return Pair{}, false
	}
	if size := phpSize().FindStringSubmatch(m[1]); size != nil {
		return Pair{Expected: size[2], Actual: size[1]}, true
	}
	for _, verb := range []string{" matches expected ", " is identical to "} {
		if actual, expected, ok := split(m[1], verb); ok {
			return Pair{Expected: expected, Actual: actual}, !isProse(expected) && !isProse(actual)
		}
	}
	if keyword := phpKeyword().FindStringSubmatch(m[1]); keyword != nil {
		return Pair{Expected: keyword[2], Actual: keyword[1]}, !isProse(keyword[1])
	}
	return Pair{}, false
}

// unifiedPair reads hunks that have no line numbers. One with all its lines of
// context at either end may have left more out.
func unifiedPair(lines []string) (Pair, bool) {
	const context = 3
	changed := func(line string) bool { return line[0] != ' ' }
	d := &diff{partial: len(lines) > context &&
		(!slices.ContainsFunc(lines[:context], changed) || !slices.ContainsFunc(lines[len(lines)-context:], changed))}
	for _, line := range lines {
		if line[0] != '@' {
			line = line[:1] + " " + line[1:]
		}
		d.take(line)
	}
	return d.pair('-')
}
