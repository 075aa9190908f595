package source

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A matcher matches names against doublestar patterns. Every file of a project
// meets every pattern, so a plain search for a part of the pattern goes first.
type matcher []struct{ pattern, needs string }

func newMatcher(patterns []string) matcher {
	m := make(matcher, len(patterns))
	for i, pattern := range patterns {
		m[i].pattern, m[i].needs = pattern, longestLiteral(pattern)
	}
	return m
}

func (m matcher) matches(name string) bool {
	for _, p := range m {
		if strings.Contains(name, p.needs) && doublestar.MatchUnvalidated(p.pattern, name) {
			return true
		}
	}
	return false
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// AlsoMatching returns the patterns, and one more for each name that they do not match.
func AlsoMatching(patterns, names []string) []string {
	patterns = slices.Clone(patterns)
	for _, name := range names {
		if !newMatcher(patterns).matches(name) {
			patterns = append(patterns, escapeGlob.Replace(name))
		}
	}
	return patterns
}

// longestLiteral returns text that every match of a pattern contains. It looks
// only at what comes before the first class, alternative or escape.
func longestLiteral(pattern string) string {
	if i := strings.IndexAny(pattern, `[{\`); i >= 0 {
		pattern = pattern[:i]
	}
	var longest string
	for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return strings.ContainsRune("*?/", r) }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}
