package values

import "strings"

const fluentValue = `(".*?"|<.*?>|\{.*?\}|\S+(?: \{value: -?\d+\})?)`

var fluent = lazy(`(?m)^\s*(?:[\w.]+ ?: )?Expected (.+?) to be (?:equal to )?` + fluentValue + `(?: with a length of \d+)?(?: because .*?)?, but ` +
	`(?:found ` + fluentValue + `(?: \(difference of .*\))?\.$|` + fluentValue + ` (?:differs |has a length of |contains \d+ item))`)

// findFluent reads FluentAssertions' "Expected SUBJECT to be EXPECTED, but found ACTUAL" and its forms for strings and lists.
func findFluent(message string) (Pair, bool) {
	m := matchIf(message, ", but ", fluent)
	if m == nil || strings.HasSuffix(m[1], " not") {
		return Pair{}, false
	}
	p := Pair{Expected: m[2], Actual: m[3] + m[4]}
	isValue := func(text string) bool {
		text, _, _ = strings.Cut(text, " {value: ") // an enum's number
		// A plain word, such as "empty" or "positive", is a condition.
		return isOneValue(text) && (!isLower(text[0]) || among(text, "true false"))
	}
	return p, isValue(p.Expected) && isValue(p.Actual)
}
