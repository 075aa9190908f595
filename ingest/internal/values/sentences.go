package values

import (
	"regexp"
	"strings"
)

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
		if places, _ := outside(sentence, ", but "); len(places) > 0 {
			return "", "", "", false // FluentAssertions, which begins with the subject's name
		}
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

var nodeShort = lazy(`Expected values to be strictly (?:deep-)?equal:\s*(.+ !== .+)`)

// A sentence's pattern is tried only on a message that has its sign.
var sentences = [...]struct {
	tool, sign string
	pattern    func() *regexp.Regexp
	partial    bool
}{
	{"node:assert", "should loosely deep-equal",
		lazy(`(?s)loosely deep-equal:\n\n(?P<actual>.+?)\n\nshould loosely deep-equal\n\n(?P<expected>.+?)(?:\n\n|\n +at |\nAssertionError|\] \{\n|$)`), false},
	{"AssertJ 2", "to be equal to:",
		lazy(`(?s)Expecting:\n +<(?P<actual>.*?)>\nto be equal to:\n +<(?P<expected>.*?)>\n(?:but was not|when recursively)`), false},
	{"AssertJ", "to be equal to:",
		lazy(`(?s)Expecting(?: actual)?:\n +(?P<actual>.*?)\nto be equal to:\n +(?P<expected>.*?)\n(?:but was not|when recursively)`), false},
	{"JUnit, for values that print alike", "> but was: ",
		lazy(`expected: (?P<expected>[\w.$@]+<.*>) but was: (?P<actual>[\w.$@]+<.*>)`), false},
	{"Test::More", "Structures begin differing at", lazy(`\$got\S* = (?P<actual>.*)\n\s*\$expected\S* = (?P<expected>.*)`), true},
	{"RSpec", "expected #<", lazy(`expected #<\S+> => (?P<expected>.*)\n\s*got #<\S+> => (?P<actual>.*)`), false},
	{"RSpec, for true and false", "     got ", lazy(`(?m)^\s*expected (?P<expected>true|false)\n +got (?:#<\S+> => )?(?P<actual>.*)`), false},
	{"AssertJ, for sizes", "Expected size:", lazy(`Expected size: ?<?(?P<expected>\d+)>? but was: ?<?(?P<actual>\d+)>? in:`), false},
	{"AssertJ, for true and false", "Expecting value to be ", lazy(`Expecting value to be (?P<expected>true|false) but was (?P<actual>true|false|null)`), false},
	{"AssertJ 2, for lists", "(and in same order):",
		lazy(`Expecting:\n +<(?P<actual>.*(?:\n .*)*)>\nto contain exactly \(and in same order\):\n +<(?P<expected>.*(?:\n .*)*)>`), false},
	{"AssertJ, for lists", "(and in same order):",
		lazy(`Expecting(?: actual)?:\n +(?P<actual>.*(?:\n .*)*)\nto contain exactly \(and in same order\):\n +(?P<expected>.*(?:\n .*)*)`), false},
	{"AssertJ, for an exception's message", "Expecting message to be:",
		lazy(`(?s)Expecting message to be:\n +<?(?P<expected>".*?")>?\nbut was:\n +<?(?P<actual>".*?"|null)>?(?:\n\n|\n\tat |\n?$)`), false},
	{"Shouldly", " should be\n",
		lazy(`(?s)\n +should be\n *(?P<expected>.+?)\n +but was\n *(?P<actual>.+?)(?:\n +difference\n|\s*\nAdditional Info:|\s*\n +at |\s*$)`), false},
	{"FluentAssertions, for long strings", "↓ (actual)", lazy(`to be the same string.*\n *↓ \(actual\)\n +(?P<actual>".*")\n +(?P<expected>".*")\n *↑ \(expected\)`), false},
	{"FluentAssertions, for counts", " item(s)",
		lazy(`Expected \S+ to (?:contain|have) (?P<expected>\d+) item\(s\)(?: because .*?)?, but found (?P<actual>\d+)[.:]`), false},
	{"gMock", "Expected: is equal to ", lazy(`(?m)^Expected: is equal to (?P<expected>\S+|"[^"]*")\n +Actual: (?P<actual>\S+|"[^"]*")(?: \(of type .*\))?$`), false},
}

// findSentence reads the forms that are each one tool's own.
func findSentence(message string) (Pair, bool) {
	if strings.Contains(message, " !== ") {
		if m := nodeShort().FindStringSubmatch(message); m != nil {
			actual, expected, ok := split(m[1], " !== ")
			return Pair{Expected: expected, Actual: actual}, ok
		}
	}
	for _, form := range sentences {
		if m := matchIf(message, form.sign, form.pattern); m != nil {
			group := form.pattern().SubexpIndex
			p := Pair{Expected: m[group("expected")], Actual: m[group("actual")], Abbreviated: form.partial}
			// Where a message lists several failures, a value must not run on into the next.
			return p, !containsAny(p.Expected+p.Actual, "\nExpecting", " should be\n")
		}
	}
	return Pair{}, false
}
