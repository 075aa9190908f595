package redact

import (
	"cmp"
	"slices"
	"sort"
)

// shortestAllowed is the least length of an allowed text.
const shortestAllowed = 4

// withoutAllowed drops the allowed texts, and each suspected span that lies wholly within one.
func withoutAllowed(spans []span) []span {
	var harmless []span
	for _, s := range spans {
		if s.kind == allowed {
			harmless = append(harmless, s)
		}
	}
	if harmless == nil {
		return spans
	}
	// Each is made to reach as far as any before it, so that one look-up decides.
	slices.SortFunc(harmless, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(harmless); i++ {
		harmless[i].to = max(harmless[i].to, harmless[i-1].to)
	}
	kept, counted := spans[:0], false
	for _, s := range spans {
		counted = counted && s.further
		i := sort.Search(len(harmless), func(i int) bool { return harmless[i].from > s.from })
		if s.kind == certain || s.kind == suspected && (i == 0 || harmless[i-1].to < s.to) {
			// A secret still counts if only its first part was excused.
			s.further, counted = counted, true
			kept = append(kept, s)
		}
	}
	return kept
}
