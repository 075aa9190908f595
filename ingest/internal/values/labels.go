package values

import "strings"

// maxValueLines is how far a labelled value is followed.
const maxValueLines = 200

var labelLine = lazy(`^\s*(?:\S+\.go:\d+: (?:.*[:;] )?|[\d.]+\) |[\w.]+(?:Error|Exception|Failure) ?: )?` +
	`((?i:expected|received|actual|but was|but|got|have|want|wanted|left|right)(?: string| value| length)?) *:(?:\s+|$)(.*)$`)

// A side is a labelled value and the line after it.
type side struct {
	label, value string
	// capital is set for "Expected", after which NUnit, gMock, Dart and
	// Hamcrest's forerunners describe any condition.
	capital bool
	next    int
}

// findLabelled reads two labelled values, one below the other: Jest,
// Playwright, AssertJ, Hamcrest, testify, NUnit, xUnit.net, RSpec, Test::More,
// Rust, Go's own style, and the properties of a node:assert error.
func findLabelled(message string) (Pair, bool) {
	if !containsAny(message, "xpected", "want", "left:") {
		return Pair{}, false
	}
	lines := strings.Split(message, "\n")
	for i := 0; i < len(lines); i++ {
		first, ok := readSide(lines, i)
		if !ok {
			continue
		}
		// xUnit.net points at the difference, and RSpec leaves a line free.
		for i = first.next; i < len(lines) && (strings.TrimSpace(lines[i]) == "" || containsAny(lines[i], "↓ (pos", "↑ (pos")); {
			i++
		}
		if second, ok := readSide(lines, i); ok {
			if pair, known := pairOf(first, second, message); known {
				pair, ok = refine(pair, lines, second)
				return pair, ok && (!first.capital || !isCondition(pair.Expected, second, message))
			}
		}
		i--
	}
	return Pair{}, false
}

func readSide(lines []string, at int) (side, bool) {
	if at >= len(lines) || !strings.Contains(lines[at], ":") || isFrame(lines[at]) {
		return side{}, false
	}
	m := labelLine().FindStringSubmatch(lines[at])
	if m == nil {
		return side{}, false
	}
	s := side{label: strings.ToLower(m[1]), value: strings.TrimSpace(m[2]), capital: m[1] == "Expected", next: at + 1}
	if s.value == "" {
		return s.block(lines), true
	}
	// A value goes on until its quotes and brackets close.
	for text, end := s.value, s.next; end <= min(len(lines), at+maxValueLines) && len(text) < maxMessage/8; end++ {
		if _, closed := outside(text, ""); closed {
			s.value, s.next = text, end
			break
		}
		if end == len(lines) || isFrame(lines[end]) || labelLine().MatchString(lines[end]) {
			break
		}
		text += "\n" + lines[end]
	}
	return s, true
}

// block reads a value that begins below its label.
func (s side) block(lines []string) side {
	start := s.next
	for s.next < len(lines) && !isFrame(lines[s.next]) && !labelLine().MatchString(lines[s.next]) && !strings.Contains(lines[s.next], ".go:") {
		s.next++
	}
	s.value = strings.TrimSpace(strings.Join(Dedent(lines[start:s.next]), "\n"))
	return s
}

func pairOf(first, second side, message string) (Pair, bool) {
	expects := func(s side) bool { return strings.HasPrefix(s.label, "expected") || strings.HasPrefix(s.label, "want") }
	_, kind, _ := strings.Cut(strings.TrimPrefix(first.label, "but was"), " ")
	_, other, _ := strings.Cut(strings.TrimPrefix(second.label, "but was"), " ")
	switch {
	case first.label == "left" && second.label == "right":
		return rustPair(first.value, second.value), strings.Contains(message, "left == right")
	case kind != other || expects(first) == expects(second) || among(first.label, "left right") || among(second.label, "left right"):
		return Pair{}, false
	case expects(first):
		return Pair{Expected: first.value, Actual: second.value}, true
	}
	return Pair{Expected: second.value, Actual: first.value}, true
}

var nunitCondition = lazy(`^<(?:empty|[\w.+]+Exception)>$`)

// isCondition reports whether what follows "Expected" is no value, in a message
// that does not name its check.
func isCondition(expected string, actual side, message string) bool {
	named := actual.label == "but" || jestMatcher().MatchString(message) || xunitMatcher().MatchString(message)
	return !named && (isProse(expected) || nunitCondition().MatchString(expected))
}

// rustPair also reads the form before Rust 1.73, which has backquotes.
func rustPair(left, right string) Pair {
	unquote := func(value string) string {
		if inner, ok := strings.CutPrefix(value, "`"); ok {
			value, _, _ = strings.Cut(inner, "`")
		}
		return value
	}
	return Pair{Actual: unquote(left), Expected: unquote(right), ByConvention: true}
}

// refine applies what is particular to one tool.
func refine(p Pair, lines []string, second side) (Pair, bool) {
	if second.label == "but" {
		return hamcrest(p)
	}
	// These are the properties of a node:assert error.
	if second.next < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[second.next]), "operator: ") {
		p.Expected, p.Actual = strings.TrimSuffix(p.Expected, ","), strings.TrimSuffix(p.Actual, ",")
		return p, true
	}
	// NUnit shows only the first element that differs, or names only the types.
	if strings.Contains(strings.Join(lines[max(0, second.next-4):second.next], "\n"), "Values differ at ") {
		p.Abbreviated = true
	}
	// GoogleTest 1.7 gives the expected value's source, and below it the value.
	if second.label == "expected" && second.next < len(lines) {
		if value, ok := strings.CutPrefix(lines[second.next], "Which is: "); ok {
			p.Expected = value
		}
	}
	// Dart puts brackets around what is neither a string nor a collection.
	if bracketed := func(v string) bool { return len(v) > 2 && v[0] == '<' && v[len(v)-1] == '>' }; bracketed(p.Expected) && bracketed(p.Actual) &&
		strings.HasPrefix(lines[second.next-1], "  Actual: <") {
		p.Expected, p.Actual = p.Expected[1:len(p.Expected)-1], p.Actual[1:len(p.Actual)-1]
	}
	p.Expected = strings.TrimPrefix(p.Expected, "== ") // RSpec's "be =="
	return p, !describes(p.Expected) && !strings.HasPrefix(p.Actual, "serializes to ") && !strings.HasPrefix(p.Actual, "<element(s) not found")
}

// hamcrest reads only the matchers that describe themselves by a value.
func hamcrest(p Pair) (Pair, bool) {
	literal := func(text string) (string, bool) {
		if inner, ok := strings.CutPrefix(text, "<"); ok {
			return strings.TrimSuffix(inner, ">"), strings.HasSuffix(inner, ">")
		}
		words, _ := outside(text, " ")
		return text, text == "null" || len(words) == 0 && text != "" && strings.IndexByte(`"[`, text[0]) >= 0
	}
	was, said := strings.CutPrefix(p.Actual, "was ")
	expected, isExpected := literal(strings.TrimPrefix(p.Expected, "is "))
	actual, isActual := literal(was)
	return Pair{Expected: expected, Actual: actual}, said && isExpected && isActual
}
