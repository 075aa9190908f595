package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
)

const (
	// largestCompared bounds the work on one value.
	largestCompared = 4 << 20
	// oneLine is the length up to which an array or an object is not spread out.
	oneLine = 48
)

// A Value is an expected or an actual value.
type Value struct {
	JSON evidence.Value
	// Printed marks a string that is how a tool printed a value, and not the value itself.
	Printed bool
}

// Whole returns the value as a text file should hold it.
func (v Value) Whole() string {
	if text, ok := v.JSON.Text(); ok {
		return text
	}
	return string(v.JSON)
}

// Short returns the value on one line.
func (v Value) Short(room int) string {
	if v.Printed {
		return Line(v.Whole(), room)
	}
	return Line(string(v.JSON), room)
}

// Spans returns the value by itself. A string keeps its quotes, so that "42"
// and 42 differ, unless it has several lines.
func (v Value) Spans() []view.Span {
	if text, ok := v.JSON.Text(); ok && (v.Printed || manyLines(text)) {
		return Plain(text)
	}
	if len(v.JSON) > oneLine && len(v.JSON) < 8<<10 {
		return Plain(strings.Join(parseTree(v.JSON).lines(), ""))
	}
	return Plain(string(v.JSON))
}

func manyLines(text string) bool { return strings.Contains(strings.TrimRight(text, "\n"), "\n") }

// structure returns the array or object that the value is, or that its text spells.
func (v Value) structure() (evidence.Value, bool) {
	json := v.JSON
	if text, ok := json.Text(); ok && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		json, _ = evidence.ParseValue([]byte(text)) // text that is not JSON gives no value
	}
	return json, strings.HasPrefix(string(json), "{") || strings.HasPrefix(string(json), "[")
}

// Compare marks how two values differ, within room. It fills in the spans,
// lines, paths and hints of c, and reports whether it left anything out.
func Compare(c *view.Comparison, expected, actual Value, tolerance evidence.Value, room int) (cut bool) {
	want, wantText := expected.JSON.Text()
	got, gotText := actual.JSON.Text()
	if len(expected.JSON)+len(actual.JSON) > largestCompared {
		c.Expected.Spans, _ = Fit(Plain(expected.Whole()), room/2)
		c.Actual.Spans, _ = Fit(Plain(actual.Whole()), room/2)
		return true
	}
	if a, b := kindOf(expected.JSON), kindOf(actual.JSON); a != b && !expected.Printed && !actual.Printed {
		c.Hints = append(c.Hints, fmt.Sprintf("The types differ: expected %s, got %s.", a, b))
	}
	a, okA := expected.structure()
	b, okB := actual.structure()
	if okA && okB && wantText == gotText && !evidence.Within(a, b, tolerance) {
		treeA, treeB := parseTree(a), parseTree(b)
		treeB.orderLike(treeA)
		differences := pathDiffs{tolerance: tolerance}
		differences.walk("$", treeA, treeB)
		differences.report(c)
		// Text that spells JSON is shown as it was printed, unless it is one long line.
		if long := max(len(a), len(b)) > 2*oneLine; long && !manyLines(want) && !manyLines(got) {
			if wantText {
				c.Hints = append(c.Hints, "Both texts are JSON, and are spread out here.")
			}
			c.Lines, cut = diffLines(treeA.lines(), treeB.lines(), room)
			return cut || wantText
		} else if !wantText {
			actual.JSON = evidence.Value(treeB.append(nil))
		}
	}
	if wantText && gotText {
		if hint := firstDifference(want, got); hint != "" && want != got {
			c.Hints = append(c.Hints, hint)
		}
		if manyLines(want) || manyLines(got) {
			c.Lines, cut = diffLines(slices.Collect(strings.Lines(want)), slices.Collect(strings.Lines(got)), room)
			return cut
		}
	}
	left, right := diffLine(expected.oneLine(), actual.oneLine())
	var cutRight bool
	c.Expected.Spans, cut = focus(left, room/2)
	c.Actual.Spans, cutRight = focus(right, room/2)
	return cut || cutRight
}

func (v Value) oneLine() string {
	if v.Printed {
		return v.Whole()
	}
	return string(v.JSON)
}

func kindOf(v evidence.Value) string {
	switch v[0] {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 'n':
		return "null"
	case 't', 'f':
		return "a boolean"
	}
	return "a number"
}

// A tree is a JSON value. Text is a scalar or an opening bracket, and key is
// the quoted name under which an object holds it.
type tree struct {
	key, text string
	items     []*tree
	// size is the length of the value's compact text.
	size int
}

func parseTree(v evidence.Value) *tree {
	return readTree(jsontext.NewDecoder(strings.NewReader(string(v)), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)))
}

// readTree reads a value that package evidence has checked.
func readTree(dec *jsontext.Decoder) *tree {
	kind := dec.PeekKind()
	if kind != '{' && kind != '[' {
		raw, _ := dec.ReadValue()
		return &tree{text: string(raw), size: len(raw)}
	}
	t, start := &tree{text: string(rune(kind))}, dec.InputOffset()
	_, _ = dec.ReadToken()
	for next := dec.PeekKind(); next != '}' && next != ']' && next != 0; next = dec.PeekKind() {
		key := ""
		if kind == '{' {
			key = readTree(dec).text
		}
		item := readTree(dec)
		item.key, t.items = key, append(t.items, item)
	}
	_, _ = dec.ReadToken()
	t.size = int(dec.InputOffset() - start)
	return t
}

func (t *tree) closer() string {
	switch t.text {
	case "{":
		return "}"
	case "[":
		return "]"
	}
	return ""
}

func (t *tree) append(out []byte) []byte {
	out = append(out, t.text...)
	for i, item := range t.items {
		if i > 0 {
			out = append(out, ',')
		}
		if item.key != "" {
			out = append(append(out, item.key...), ':')
		}
		out = item.append(out)
	}
	return append(out, t.closer()...)
}

// lines spreads the value out. There are no commas, since the one after a last
// item would make a line differ when an item is added behind it.
func (t *tree) lines() []string { return t.appendLines(nil, 0) }

func (t *tree) appendLines(lines []string, depth int) []string {
	const deepest = 16
	indent := strings.Repeat("  ", depth)
	start := indent
	if t.key != "" {
		start += t.key + ": "
	}
	if t.text[0] == '"' && t.size > oneLine && depth > 0 {
		// A long string is broken after each newline, so that its lines are compared one by one.
		for line := range strings.SplitAfterSeq(t.text, `\n`) {
			lines, start = append(lines, start+line+"\n"), indent+"  "
		}
		return lines
	}
	if len(t.items) == 0 || depth == deepest || depth > 0 && t.size <= oneLine {
		return append(lines, start+string(t.append(nil))+"\n")
	}
	lines = append(lines, start+t.text+"\n")
	for _, item := range t.items {
		lines = item.appendLines(lines, depth+1)
	}
	return append(lines, indent+t.closer()+"\n")
}

// pairs calls f with the items that two arrays or objects have at each place.
// One is nil where only the other has the place.
func (t *tree) pairs(other *tree, f func(step string, a, b *tree)) {
	step := func(i int, item *tree) string {
		if item.key == "" {
			return "[" + strconv.Itoa(i) + "]"
		}
		if name := item.key[1 : len(item.key)-1]; name != "" && strings.TrimFunc(name, wordRune) == "" {
			return "." + name
		}
		return "[" + item.key + "]"
	}
	rest := make(map[string]*tree, len(other.items))
	for i, item := range other.items {
		rest[step(i, item)] = item
	}
	for i, item := range t.items {
		s := step(i, item)
		f(s, item, rest[s])
		delete(rest, s)
	}
	for i, item := range other.items {
		if s := step(i, item); rest[s] != nil {
			f(s, nil, item)
		}
	}
}

// orderLike puts keys in the order that model has, since their order is no difference.
func (t *tree) orderLike(model *tree) {
	if t.text != model.text || len(t.items) == 0 {
		return
	}
	items := make([]*tree, 0, len(t.items))
	model.pairs(t, func(_ string, a, b *tree) {
		if a != nil && b != nil {
			b.orderLike(a)
		}
		if b != nil {
			items = append(items, b)
		}
	})
	t.items = items
}

type pathDiffs struct {
	tolerance evidence.Value
	first     []view.PathDiff
	count     int
}

func (d *pathDiffs) walk(path string, a, b *tree) {
	const most, longestPath, room = 8, 160, 100
	switch {
	case a != nil && b != nil && a.text == b.text:
		if len(a.items)+len(b.items) > 0 {
			a.pairs(b, func(step string, a, b *tree) { d.walk(prefix(path+step, 2*longestPath), a, b) })
		}
		return
	case a != nil && b != nil && d.tolerance.Present() && evidence.Within(evidence.Value(a.text), evidence.Value(b.text), d.tolerance):
		return
	}
	short := func(t *tree) string {
		if t == nil {
			return ""
		}
		return Line(string(t.append(nil)), room)
	}
	if d.count++; d.count <= most {
		d.first = append(d.first, view.PathDiff{Path: Line(path, longestPath), Expected: short(a), Actual: short(b)})
	}
}

func (d *pathDiffs) report(c *view.Comparison) {
	if c.Paths = d.first; d.count > len(d.first) {
		c.Hints = append(c.Hints, fmt.Sprintf("The values differ in %s; the first %d are listed.", Plural(d.count, "place"), len(d.first)))
	}
}
