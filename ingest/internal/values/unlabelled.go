package values

import (
	"cmp"
	"strings"
)

var (
	literalSource = lazy(`^(?:[-+]?\.?\d[\w.']*|(?:[LuU]|u8)?".*"(?:sv?)?|'.*'|:\w+|true|false|nil|nullptr|NULL)$`)
	expectedName  = lazy(`^(?i:expected|want(?:ed)?\b|want_)`)
	actualName    = lazy(`^(?i:actual|got\b|got_)`)
)

// An operand is one side of a comparison: its source, and what that came to.
type operand struct{ source, value string }

// leaning is the higher, the more the source looks like an expected value.
func (o operand) leaning() int {
	switch {
	case o.source == o.value, literalSource().MatchString(o.source):
		return 2
	case expectedName().MatchString(o.source), strings.HasPrefix(o.value, "Approx("):
		return 1
	case actualName().MatchString(o.source):
		return -1
	}
	return 0
}

// byLeaning takes the left side as actual, unless the source shows otherwise.
func byLeaning(left, right operand) Pair {
	if left.leaning() > right.leaning() {
		left, right = right, left
	}
	return Pair{Actual: left.value, Expected: right.value, ByConvention: true}
}

var googleTest = lazy(`Expected equality of these values:\n +(.+)(?:\n +Which is: (.*))?\n +(.+)(?:\n +Which is: (.*))?`)

// findGoogleTest reads EXPECT_EQ and its like. GoogleTest once asked for the
// expected value first and now asks for no order, so only the source can tell.
func findGoogleTest(message string) (Pair, bool) {
	m := matchIf(message, "Expected equality of these values:", googleTest)
	if m == nil || strings.HasPrefix(m[3], "Which is: ") {
		return Pair{}, false
	}
	left, right := operand{m[1], cmp.Or(m[2], m[1])}, operand{m[3], cmp.Or(m[4], m[3])}
	return byLeaning(left, right), left.leaning() != right.leaning()
}

var catch2 = lazy(`(?m)^ *(?:REQUIRE|CHECK|CHECK_NOFAIL)\( (.*) \)\nwith expansion:((?:\n  .*)+)`)

// findCatch2 reads a plain REQUIRE or CHECK. Long values stand above and below the operator.
func findCatch2(message string) (Pair, bool) {
	m := matchIf(message, "\nwith expansion:", catch2)
	if m == nil {
		return Pair{}, false
	}
	expansion := strings.ReplaceAll(m[2], "\n  ", "\n")[1:]
	left, right, ok := split(expansion, "\n==\n")
	if !strings.Contains(expansion, "\n") {
		left, right, ok = split(expansion, " == ")
	}
	first, second, compares := split(m[1], "==")
	const unprintable = "{?}"
	return byLeaning(operand{strings.TrimSpace(first), left}, operand{strings.TrimSpace(second), right}),
		ok && compares && left != unprintable && right != unprintable
}

var exUnit = lazy(`Assertion with (===?) failed\n(?s:(.*))`)

// findExUnit reads assert with == or ===. A failed match has a pattern for one side, and gives nothing.
func findExUnit(message string) (Pair, bool) {
	m := matchIf(message, "Assertion with ==", exUnit)
	if m == nil {
		return Pair{}, false
	}
	const labelWidth = len("right: ")
	fields, lines := map[string]string{}, strings.Split(m[2], "\n")
	for len(lines) > 0 && fields["right:"] == "" {
		label, value, _ := strings.Cut(strings.TrimSpace(lines[0]), " ")
		margin, text := indentOf(lines[0])+labelWidth, []string{strings.TrimSpace(value)}
		for lines = lines[1:]; len(lines) > 0 && indentOf(lines[0]) >= margin; lines = lines[1:] {
			text = append(text, lines[0][margin:])
		}
		fields[label] = strings.Join(text, "\n")
	}
	first, second, _ := split(strings.TrimPrefix(fields["code:"], "assert "), " "+m[1]+" ")
	left, right := operand{first, fields["left:"]}, operand{second, fields["right:"]}
	return byLeaning(left, right), left.value != "" && right.value != ""
}
