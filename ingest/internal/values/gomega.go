package values

import "strings"

var gomegaStart = lazy(`(?s)Expected\n( +<.*)`)

// findGomega reads "Expected", the actual value, a matcher's words and the
// expected value. Values are indented, and begin with their type.
func findGomega(message string) (Pair, bool) {
	m := matchIf(message, "Expected\n", gomegaStart)
	if m == nil {
		return Pair{}, false
	}
	lines := strings.Split(m[1], "\n")
	margin := indentOf(lines[0])
	value := func() string {
		end := 0
		for end < len(lines) && indentOf(lines[end]) >= margin {
			end++
		}
		text := strings.Join(Dedent(lines[:end]), "\n")
		lines = lines[end:]
		return text
	}
	typed := Pair{Actual: value()}
	if len(lines) == 0 {
		return Pair{}, false
	}
	matcher := strings.Trim(lines[0], " |") // the bar points at a difference
	switch lines = lines[1:]; matcher {
	case "to be true", "to be false", "to be nil":
		typed.Expected = "<>: " + strings.TrimPrefix(matcher, "to be ")
	case "to equal", "to be ==", "to be equivalent to", "to be identical to":
		typed.Expected = value()
	}
	_, expected, hasExpected := strings.Cut(typed.Expected, ">:")
	_, actual, hasActual := strings.Cut(typed.Actual, ">:")
	if expected == actual {
		return typed, hasExpected && hasActual && !strings.HasPrefix(typed.Expected, "<>")
	}
	return Pair{Expected: strings.TrimPrefix(expected, " "), Actual: strings.TrimPrefix(actual, " ")}, hasExpected && hasActual
}
