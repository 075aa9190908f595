package values

import "strings"

// findPython reads pytest and unittest. Neither labels its sides, and most
// authors put the actual value first.
func findPython(message string) (Pair, bool) {
	if !containsAny(message, "assert ", "AssertionError: ") {
		return Pair{}, false
	}
	first := true
	for line := range strings.Lines(message) {
		// The rest of a traceback is source, which has the same words.
		text, explains := strings.CutPrefix(strings.TrimRight(line, "\n"), "E ")
		if explains {
			text = strings.TrimSpace(text)
		}
		text, named := strings.CutPrefix(text, "AssertionError: ")
		if comparison, ok := strings.CutPrefix(text, "assert "); ok && (explains || named || first) {
			return pytestPair(comparison, message)
		}
		// Before pytest's own line comes whatever the author wrote.
		if named && strings.Contains(text, " != ") && !containsAny(message, "\nassert ", "\nE   assert ", "\nE       assert ") {
			return unittestPair(text, message)
		}
		first = false
	}
	return Pair{}, false
}

func pytestPair(comparison, message string) (Pair, bool) {
	for _, word := range []string{" and ", " or ", " != ", " < ", " > ", " <= ", " >= ", " in ", " is "} {
		if places, _ := outside(comparison, word); len(places) > 0 && !strings.Contains(comparison, " object at 0x") {
			return Pair{}, false
		}
	}
	left, right, ok := split(comparison, " == ")
	if !ok || strings.HasPrefix(left, "not ") {
		return Pair{}, false
	}
	if strings.Contains(right, " ± ") {
		message = "" // pytest.approx is the expected value, whatever is on the left
	}
	return sides(left, right, message, "assert ", " =="), true
}

var (
	unittestKind  = lazy(`^(?:Lists|Tuples|Sequences) differ: `)
	namedExpected = lazy(`^(?:self\.)?(?:expected|want(?:ed)?\b|want_)`)
	pythonValue   = lazy(`^(?:[-\d'"\[({<]|[bu]['"]|None$|True$|False$|[\w.]+\()`)
)

func unittestPair(text, message string) (Pair, bool) {
	text = unittestKind().ReplaceAllString(text, "")
	for _, addition := range []string{" : ", " within "} {
		if places, _ := outside(text, addition); len(places) > 0 {
			text = text[:places[0]]
		}
	}
	left, right, ok := split(text, " != ")
	if !ok || !pythonValue().MatchString(left) || !pythonValue().MatchString(right) {
		return Pair{}, false
	}
	return sides(left, right, message, "Equal(", ","), true
}

// sides follows the convention, unless the failing line of source shows that
// its author wrote the expected value first: by name, or as a literal.
func sides(left, right, message, opening, separator string) Pair {
	source := ""
	for line := range strings.Lines(message) {
		if strings.Contains(line, opening) && (line[0] == '>' || line[0] == ' ' && opening != "assert ") {
			source = strings.ReplaceAll(strings.TrimSpace(line), `"`, "'")
		}
	}
	_, operands, _ := strings.Cut(source, opening)
	literalFirst := strings.HasPrefix(operands, left+separator) && !strings.HasSuffix(strings.TrimSuffix(operands, ")"), " "+right)
	first, second, _ := strings.Cut(strings.ToLower(operands), separator)
	if literalFirst || namedExpected().MatchString(first) && !containsAny(second, "expected", "want") {
		left, right = right, left
	}
	return Pair{Actual: left, Expected: right, ByConvention: true}
}
