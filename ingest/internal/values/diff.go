package values

import (
	"strconv"
	"strings"
)

var (
	jestLegend = lazy(`(?m)^([ \t]*)- (?:Expected|Snapshot)(?: string| value)?(?: +- (\d+))?\n[ \t]*\+ Received(?: string| value)?(?: +\+ (\d+))?\n[ \t]*\n`)
	nodeLegend = lazy(`(?m)^([ \t]*)\+ actual - expected(.*)\n(?:\.\.\. Skipped lines\n)?[ \t]*\n`)
	cmpLegend  = lazy(`(?i)\(?([-+])(want|wanted|expected|exp|got|actual|have),? ?([-+])(want|wanted|expected|exp|got|actual|have)\)?:?[ \t]*\n`)
	diffLine   = lazy(`^[-+ ] `)
	sourceLine = lazy(`^\s*\d+ \|`)
	cmpScalar  = lazy(`(?s)^[\w.]+\(\n\t(.*),\n\)$`)
)

// findDiff rebuilds both values from a diff whose legend names the sides.
func findDiff(message string) (Pair, bool) {
	if strings.Contains(message, "+ Received") {
		if m := jestLegend().FindStringSubmatch(message); m != nil {
			minus, _ := strconv.Atoi(m[2]) // Vitest gives no counts
			plus, _ := strconv.Atoi(m[3])
			d := &diff{indent: len(m[1]), changes: minus + plus, bareBlanks: true}
			d.read(after(message, m[0]))
			d.partial = d.partial || containsAny(message, ".toMatchObject(", " to match object ")
			return d.pair('-')
		}
	}
	if strings.Contains(message, "+ actual - expected") {
		if m := nodeLegend().FindStringSubmatch(message); m != nil {
			d := &diff{indent: len(m[1]), partial: strings.Contains(m[0], "...")}
			d.read(after(message, m[0]))
			return d.pair('-')
		}
	}
	if strings.Contains(message, mochaLegend) {
		return findMocha(message)
	}
	if containsAny(message, "-want", "+want", "-exp", "+exp") {
		return findCmp(message)
	}
	return Pair{}, false
}

func after(message, legend string) []string {
	_, rest, _ := strings.Cut(message, legend)
	return strings.Split(rest, "\n")
}

// findCmp reads go-cmp, whose legend is whatever the test's author wrote.
func findCmp(message string) (Pair, bool) {
	m := cmpLegend().FindStringSubmatch(message)
	expects := func(word string) bool { return word[0]|0x20 == 'w' || word[0]|0x20 == 'e' }
	if m == nil || m[1] == m[3] || expects(m[2]) == expects(m[4]) {
		return Pair{}, false
	}
	sign := m[1][0]
	if !expects(m[2]) {
		sign = m[3][0]
	}
	// It uses no-break spaces at random, to discourage just this.
	lines := after(strings.ReplaceAll(message, "\u00a0", " "), m[0])
	indent := len(lines[0]) - len(strings.TrimLeft(lines[0], " "))
	if !strings.HasPrefix(lines[0][indent:], "- ") && !strings.HasPrefix(lines[0][indent:], "+ ") {
		indent -= 2
	}
	d := &diff{indent: max(indent, 0)}
	d.read(lines)
	p, ok := d.pair(sign)
	for _, value := range []*string{&p.Expected, &p.Actual} {
		if scalar := cmpScalar().FindStringSubmatch(*value); scalar != nil && !strings.Contains(scalar[1], "\n") {
			*value = scalar[1]
		}
	}
	return p, ok
}

// A diff has lines with a sign and a space at indent.
type diff struct {
	indent int
	// changes is the number of lines with a sign, where the legend gives it.
	changes int
	// bareBlanks is set where an empty line of a value has no spaces for a sign.
	bareBlanks bool

	minus, plus []string
	changed     int
	partial     bool
}

func (d *diff) read(lines []string) {
	for i, line := range lines {
		if indentOf(line) < min(d.indent, len(line)) || isFrame(line) {
			return
		}
		// Node prints an error's properties right after its message.
		line, last := strings.CutSuffix(line[min(d.indent, len(line)):], "] {")
		if line == "" && d.changed >= d.changes && !d.goesOn(lines[i+1:]) || !d.take(line) || last {
			return
		}
	}
}

// goesOn reports whether the lines after an empty one are more of the same diff.
func (d *diff) goesOn(lines []string) bool {
	for _, line := range lines[:min(len(lines), 8)] {
		if text := line[min(d.indent, len(line)):]; text != "" {
			return d.bareBlanks && diffLine().MatchString(text) && !isFrame(line) && !sourceLine().MatchString(text)
		}
	}
	return false
}

func (d *diff) take(line string) bool {
	sign, text := (line + "  ")[:2], line[min(2, len(line)):]
	switch {
	case strings.TrimSpace(line) == "^":
		return false
	case sign == "@@" || line == "...":
		d.partial, d.minus, d.plus = true, append(d.minus, "…"), append(d.plus, "…")
	case sign == "  ":
		d.minus, d.plus = append(d.minus, text), append(d.plus, text)
	case sign == "- ":
		d.minus, d.changed = append(d.minus, text), d.changed+1
	case sign == "+ ":
		d.plus, d.changed = append(d.plus, text), d.changed+1
	default:
		return false
	}
	return true
}

// pair returns the sides, given the sign of the expected one.
func (d *diff) pair(sign byte) (Pair, bool) {
	p := Pair{Expected: strings.Join(d.minus, "\n"), Actual: strings.Join(d.plus, "\n"), Abbreviated: d.partial}
	if sign == '+' {
		p.Expected, p.Actual = p.Actual, p.Expected
	}
	return p, d.changed > 0
}
