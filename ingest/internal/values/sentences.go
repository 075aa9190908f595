package values

import "strings"

var (
	chaiStart = lazy(`^(?:\w*Error(?: \[\w+\])?: )?(?:.*?: )??[Ee]xpected ([-+]?\d|['"\[{]|(?:true|false|null|undefined|NaN|Infinity) |[A-Z]\w* ?[{\[])`)
	keyword   = lazy(`^(?:true|false|null|undefined)$`)
)

// chaiSentence reads "expected ACTUAL to VERB EXPECTED" on a message's first
// line, as Chai, Vitest and Jasmine write it. The verb is empty unless it means
// equality.
func chaiSentence(message string) (actual, expected, verb string, ok bool) {
	line, _, _ := strings.Cut(message, "\n")
	if !strings.Contains(line, " to ") {
		return "", "", "", false
	}
	m := chaiStart().FindStringSubmatchIndex(line)
	if m == nil {
		return "", "", "", false
	}
	sentence, identical := strings.CutSuffix(line[m[2]:], " // Object.is equality")
	if jasmine := line[m[2]-len("Expected ")] == 'E'; jasmine {
		sentence, identical = strings.CutSuffix(sentence, ".")
	}
	for _, verb := range []string{" to deeply equal ", " to strictly equal ", " to equal ", " to match object ", " to be "} {
		actual, expected, ok := split(sentence, verb)
		if !ok || strings.HasSuffix(actual, " not") {
			continue
		}
		if words, _ := outside(expected, " "); verb != " to be " || keyword().MatchString(expected) || identical && (len(words) == 0 || !isLower(expected[0])) {
			return actual, expected, verb, true
		}
	}
	return "", "", "", true
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

func findChai(message string) (Pair, bool) {
	actual, expected, verb, _ := chaiSentence(message)
	return Pair{Expected: expected, Actual: actual}, verb != "" && verb != " to match object "
}

var (
	nodeShort  = lazy(`Expected values to be strictly (?:deep-)?equal:\s*(.+ !== .+)`)
	nodeLoose  = lazy(`(?s)Expected values to be loosely deep-equal:\n\n(.+?)\n\nshould loosely deep-equal\n\n(.+?)(?:\n\n|\n +at |\nAssertionError|\] \{\n|$)`)
	assertJOld = lazy(`(?s)Expecting(?: actual)?:\n +<?(.*?)>?\nto be equal to:\n +<?(.*?)>?\n(?:but was not|when recursively)`)
	isDeeply   = lazy(`\$got\S* = (.*)\n\s*\$expected\S* = (.*)`)
	phpUnit    = lazy(`Failed asserting that (.+) (?:matches expected|is identical to) (.+)\.`)
)

// findSentence reads the forms that are each one tool's own. All of them have
// the actual value first.
func findSentence(message string) (Pair, bool) {
	if strings.Contains(message, " !== ") {
		if m := nodeShort().FindStringSubmatch(message); m != nil {
			actual, expected, ok := split(m[1], " !== ")
			return Pair{Expected: expected, Actual: actual}, ok
		}
	}
	for _, form := range []struct {
		sign    string
		match   func(string) []string
		partial bool
	}{
		{"should loosely deep-equal", func(s string) []string { return nodeLoose().FindStringSubmatch(s) }, false},
		{"to be equal to:", func(s string) []string { return assertJOld().FindStringSubmatch(s) }, false},
		{"Structures begin differing at", func(s string) []string { return isDeeply().FindStringSubmatch(s) }, true},
		{"Failed asserting that ", func(s string) []string { return phpUnit().FindStringSubmatch(s) }, false},
	} {
		if strings.Contains(message, form.sign) {
			if m := form.match(message); m != nil {
				return Pair{Actual: m[1], Expected: m[2], Abbreviated: form.partial}, true
			}
		}
	}
	return Pair{}, false
}
