package values

import "strings"

// findBracketed reads JUnit 4 and 5, TestNG and MSTest, which put each value
// between brackets.
func findBracketed(message string) (Pair, bool) {
	for _, form := range [...][3]string{
		{"expected: <", "> but was: <", ">"},
		{"expected:<", "> but was:<", ">"},
		{"expected [", "] but found [", "]"},
		{"Expected:<", ">. Actual:<", ">."},
	} {
		before, rest, found := strings.Cut(message, form[0])
		if !found {
			continue
		}
		rest, _, _ = strings.Cut(rest, form[0])
		rest, _, _ = strings.Cut(rest, "\n\tat ")
		if strings.Count(rest, form[1]) != 1 || containsAny(before, "Unexpected exception type", "Unexpected type, ") {
			return Pair{}, false
		}
		expected, rest, _ := strings.Cut(rest, form[1])
		end := closing(rest, form[2], strings.Contains(expected, "\n"))
		if end < 0 {
			return Pair{}, false
		}
		p := Pair{Expected: expected, Actual: rest[:end], Abbreviated: containsAny(before, "differ at index", "differed at element", "lengths differ")}
		if form[0] == "expected:<" && containsAny(message, "ComparisonFailure") {
			p.Expected, p.Actual = withoutMarkers(p.Expected, p.Actual)
		}
		return p, true
	}
	return Pair{}, false
}

var (
	scalaFailure = lazy(`TestFailedException: (.*)`)
	scalaSize    = lazy(` had (?:size|length) (\d+) instead of expected (?:size|length) (\d+)$`)
)

// findScalaTest reads one comparison. Two that are joined, or one with a clue, give nothing.
func findScalaTest(message string) (Pair, bool) {
	m := matchIf(message, "TestFailedException: ", scalaFailure)
	if m == nil {
		return Pair{}, false
	}
	if size := scalaSize().FindStringSubmatch(m[1]); size != nil {
		return Pair{Expected: size[2], Actual: size[1]}, isOneValue(strings.TrimSuffix(m[1], size[0]))
	}
	var p Pair
	if rest, ok := strings.CutPrefix(m[1], "Expected "); ok {
		p.Expected, p.Actual, _ = split(rest, ", but got ")
	} else if p.Actual, p.Expected, ok = split(m[1], " was not equal to "); !ok {
		// assert(a == b) words it so too, and has no order.
		p.Actual, p.Expected, p.ByConvention = split(m[1], " did not equal ")
	}
	if strings.HasPrefix(p.Expected, `"`) {
		p.Expected, p.Actual = withoutMarkers(p.Expected, p.Actual)
	}
	return p, isOneValue(p.Expected) && isOneValue(p.Actual)
}

// closing finds the bracket that ends a value which may hold others.
func closing(text, bracket string, manyLines bool) int {
	line, _, _ := strings.Cut(text, "\n")
	// MSTest goes on with the author's message.
	if bracket == ">." {
		text, _, _ = strings.Cut(text, "\n   at ")
		if text = strings.ReplaceAll(text, "\n", " ") + " "; strings.Count(text, ">. ") != 1 {
			return -1
		}
		return strings.Index(text, ">. ")
	}
	if !manyLines && strings.HasSuffix(line, bracket) {
		return len(line) - len(bracket)
	}
	return strings.LastIndex(text+"\n", bracket+"\n")
}

// withoutMarkers takes out the brackets that JUnit 4 and ScalaTest put around the part of
// two strings that differs.
func withoutMarkers(a, b string) (string, string) {
	shortest, head, tail := min(len(a), len(b)), 0, 0
	for head < shortest && a[head] == b[head] {
		head++
	}
	for tail < shortest-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	if head == 0 || tail == 0 || a[head-1] != '[' || a[len(a)-tail] != ']' {
		return a, b
	}
	without := func(s string) string { return s[:head-1] + s[head:len(s)-tail] + s[len(s)-tail+1:] }
	return without(a), without(b)
}
