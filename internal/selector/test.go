package selector

import (
	"slices"
	"strings"
)

// Tests returns the tests whose title is text, or else whose name is, or else whose
// title holds it. In a title, > may stand for the separator. whole is false in the last case.
func Tests[T any](text string, all []T, of func(T) (title, name string)) (found []T, whole bool) {
	typed := strings.NewReplacer(" > ", " › ").Replace
	wanted := typed(text)
	for i, matches := range []func(title, name string) bool{
		func(title, _ string) bool { return title == text || title == wanted },
		func(_, name string) bool { return name == text },
		func(title, _ string) bool {
			return strings.Contains(strings.ToLower(typed(title)), strings.ToLower(wanted))
		},
	} {
		found = slices.DeleteFunc(slices.Clone(all), func(test T) bool { return !matches(of(test)) })
		if len(found) > 0 {
			return found, i < 2
		}
	}
	return nil, false
}
