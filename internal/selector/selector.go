// Package selector parses RUN selectors: an id prefix, "latest", or
// SUITE[/VARIANT][:LABEL][@REV]. It looks nothing up; evidence.Select does that.
//
// Package evidence imports it, so it imports no other package of this module.
package selector

import "strings"

// Latest is the name of the newest run, whatever its series.
const Latest = "latest"

// ShortestID is the fewest hex digits that are taken for a run's or a commit's id.
const ShortestID = 4

// A Selector is NAME[@REV].
type Selector struct {
	// Name is empty in "@REV". It may be an id prefix or [Latest].
	Name string
	// Series is Name, read as the name of a series.
	Series
	Rev string
	// HasRev tells "NAME@" from "NAME".
	HasRev bool
}

// A Series is SUITE[/VARIANT][:LABEL]. A label may hold "/" and ":".
type Series struct {
	Suite, Variant, Label string
	// HasLabel tells "SUITE:", which asks for no label, from "SUITE", which takes any.
	HasLabel bool
}

// Parse splits a selector into its parts. Any text can be split, and the caller
// decides which forms it accepts.
func Parse(text string) Selector {
	name, rev, hasRev := strings.Cut(text, "@")
	return Selector{Name: name, Series: ParseSeries(name), Rev: rev, HasRev: hasRev}
}

// ParseSeries splits SUITE[/VARIANT][:LABEL] into its parts.
func ParseSeries(name string) Series {
	name, label, hasLabel := strings.Cut(name, ":")
	suite, variant, _ := strings.Cut(name, "/")
	return Series{Suite: suite, Variant: variant, Label: label, HasLabel: hasLabel}
}

// AnySeries reports whether runs of every series match, as with "latest" and "@REV".
func (s Selector) AnySeries() bool { return s.Name == "" || s.Name == Latest }

// Matches reports whether the name covers a series. A part that was left out matches anything.
func (s Series) Matches(suite, variant, label string) bool {
	return suite == s.Suite && (s.Variant == "" || variant == s.Variant) && (!s.HasLabel || label == s.Label)
}

// IsIDPrefix reports whether text could be the start of a run's or a commit's
// id: at least [ShortestID] lower-case hex digits.
func IsIDPrefix(text string) bool {
	return len(text) >= ShortestID && strings.Trim(text, "0123456789abcdef") == ""
}
