package text

import (
	"fmt"
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
)

// show writes a span with a class as {class|text}, and one that differs as [text].
func show(spans []view.Span) string {
	var out strings.Builder
	for _, s := range spans {
		switch {
		case s.Class == "":
			out.WriteString(s.Text)
		case strings.HasPrefix(s.Class, classDiffers):
			out.WriteString("[" + s.Text + "]")
		default:
			out.WriteString("{" + s.Class + "|" + s.Text + "}")
		}
	}
	return out.String()
}

func joined(spans []view.Span) (text string) {
	for _, s := range spans {
		text += s.Text
	}
	return text
}

func TestTerminal(t *testing.T) {
	for in, want := range map[string]string{
		"a\x1b[1;31mb\x1b[22mc\x1b[md":                  "a{red bold|b}{red|c}d",
		"\x1b[38;5;46ma\x1b[38;2;250;10;10mb\x1b[39mc":  "{green|a}{red|b}c",
		"\x1b[41;37m FAIL \x1b[0m":                      "{red inverse| FAIL }",
		"\x1b[2K\x1b]8;;https://example.com\x1b\\a\r\n": "a\n",
		"a\rb\x00\u202ec\x1b":                           "a{unseen|‹CR›}b{unseen|‹U+0000›}{unseen|‹U+202E›}c{unseen|‹U+001B›}",
		"\x1b[38;5;-1ma\x1b[38;5;999mb":                 "a{grey|b}",
	} {
		if got := show(Terminal(in)); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		expected, actual, tolerance evidence.Value
		want                        string
	}{
		{"1234567", "1234667", "", "1234[5]67 | 1234[6]67"},
		{"42", "999", "", "[42] | [999]"},
		{"42", `"42"`, "", `42 | ["]42["] The types differ: expected a number, got a string.`},
		{`"a b"`, `"a b "`, "", `"a b" | "a b[·]" The first difference is at character 4: expected the end of the text, got a space (U+0020).`},
		{`"cat"`, `"cаt"`, "", `"c[a]t" | "c[а]t" The first difference is at character 2: expected “a” (U+0061), got “а” (U+0430).`},
		{`{"a":1,"b":2}`, `{"b":3,"a":1}`, "", `{"a":1,"b":[2]} | {"a":1,"b":[3]} $.b 2 3`},
		{`{"a b":[1]}`, `{"a b":[1,null]}`, "", `{"a b":[1]} | {"a b":[1[,null]]} $["a b"][1]  null`},
		{`[1,2]`, `[1.05,3]`, "0.1", `$[1] 2 3`},
		{`"a\nb\r\nc\n"`, `"a\nb\nc\n"`, "", "a | a; b[‹CR›] | b; c | c;"},
	} {
		var got view.Comparison
		Compare(&got, Value{JSON: c.expected}, Value{JSON: c.actual}, c.tolerance, 5000)
		words := []string{show(got.Expected.Spans), "|", show(got.Actual.Spans)}
		for _, pair := range got.Lines {
			words = append(words, show(pair.Left), "|", show(pair.Right)+";")
		}
		for _, p := range got.Paths {
			words = append(words, p.Path, p.Expected, p.Actual)
		}
		if text := strings.Join(append(words, got.Hints...), " "); !strings.Contains(text, c.want) || c.tolerance != "" && len(got.Paths) != 1 {
			t.Errorf("%s and %s: got %s, want %s", c.expected, c.actual, text, c.want)
		}
	}
}

func TestADifferenceDeepInALongValueStaysInView(t *testing.T) {
	for _, filler := range []string{strings.Repeat("same ", 20_000), strings.Repeat("same\n", 20_000)} {
		var c view.Comparison
		cut := Compare(&c, Value{JSON: evidence.StringValue(filler + "x" + filler)}, Value{JSON: evidence.StringValue(filler + "y" + filler)}, "", 4000)
		spans := c.Actual.Spans
		for _, pair := range c.Lines {
			spans = append(spans, pair.Right...)
		}
		if !cut || !strings.Contains(show(spans), "[y]") || Cost(spans) > 4000 {
			t.Errorf("cut is %v, and the text %.500s", cut, show(spans))
		}
	}
}

func TestDifferenceLeadsToThePlace(t *testing.T) {
	same := strings.Repeat("a", 500)
	for _, c := range [][3]string{
		{"42", "999", "expected 42, got 999"},
		{`{"id":"` + same + `","total":1}`, `{"id":"` + same + `","total":2}`, "$.total: expected 1, got 2"},
		{same + "x", same + "y", "expected …" + same[:16] + "x, got …" + same[:16] + "y"},
	} {
		if got := Difference(Value{evidence.StringValue(c[0]), true}, Value{evidence.StringValue(c[1]), true}, ""); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func TestHighlightAndListing(t *testing.T) {
	if got, want := show(Highlight("a.py", `if x1: y("#\"", 2) # z`)), `{magenta|if} x1: y({cyan|"#\""}, {blue|2}) {grey italic|# z}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var got string
	for _, line := range Listing("a.txt", "a\nb\n", "a\nc\n", 1000) {
		got += fmt.Sprintf("%c%s", max(line.Sign, ' '), show(line.Spans))
	}
	if got != " a-b+c" {
		t.Errorf("got %q", got)
	}
}

func TestFailureFoldsOnlyALongStack(t *testing.T) {
	shown, folded := Failure("boom\n" + strings.Repeat("  at f (a.js:1)\n", 10))
	if strings.Count(joined(shown), "at f") != 3 || strings.Count(joined(folded), "at f") != 7 {
		t.Errorf("shown %q, folded %q", joined(shown), joined(folded))
	}
	if _, folded := Failure(strings.Repeat("  at f (a.js:1)\n", 10) + "Caused by: boom"); folded != nil {
		t.Errorf("a cause was folded: %q", joined(folded))
	}
}

func pieces(of ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(of), 0, 60), func(all []string) string { return strings.Join(all, "") })
}

func TestNothingIsLostOrInvented(t *testing.T) {
	visible := pieces("a", "bc", "1", "é", "è", "語", `"`, "'", `\`, "/*", "*/", "//", "#", "`", "if", "{", "}")
	rapid.Check(t, func(t *rapid.T) {
		a, b := visible.Draw(t, "a"), visible.Draw(t, "b")
		left, right := diffLine(a, b)
		if joined(left) != a || joined(right) != b || (a == b) != (show(left)+show(right) == a+b) {
			t.Fatalf("got %s and %s", show(left), show(right))
		}
		if got := joined(Highlight(rapid.SampledFrom([]string{"js", "py", "sh", "diff"}).Draw(t, "language"), a+"\n"+b)); got != a+"\n"+b {
			t.Fatalf("highlighting gave %q", got)
		}
	})
}

func TestAnyTextFitsItsRoom(t *testing.T) {
	anything := pieces("a", "語", " ", "\n", "\r", "\x00", "<", `"`, "\x1b", "[", "]", "31m", "38;5;", "{", "}", `"k":`, ",", "1", "\u200b")
	rapid.Check(t, func(t *rapid.T) {
		a, b, room := anything.Draw(t, "a"), anything.Draw(t, "b"), rapid.IntRange(10, 300).Draw(t, "room")
		if line := Line(a, room); len(html.EscapeString(line)) > room || !utf8.ValidString(line) || strings.ContainsFunc(line, hiddenOrNewline) {
			t.Fatalf("Line gave %q", line)
		}
		if spans, _ := Fit(Terminal(a), room); Cost(spans) > room+80 || !utf8.ValidString(joined(spans)) {
			t.Fatalf("Fit gave %s", show(spans))
		}
		Compare(new(view.Comparison), Value{evidence.StringValue(a), true}, Value{evidence.StringValue(b), true}, "", room)
		Listing("a.js", a, b, room)
		Failure(a)
	})
}

func jsonValue(depth int) *rapid.Generator[string] {
	scalar := rapid.SampledFrom([]string{"1", "2", "null", `""`, `"],\\\"\n"`, "[]", "{}"})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.Custom(func(t *rapid.T) string {
		items := rapid.SliceOfN(jsonValue(depth-1), 1, 3).Draw(t, "items")
		if rapid.Bool().Draw(t, "array") {
			return "[" + strings.Join(items, ",") + "]"
		}
		for i, key := range rapid.Permutation([]string{`"a":`, `"b":`, `"":`}).Draw(t, "keys")[:len(items)] {
			items[i] = key + items[i]
		}
		return "{" + strings.Join(items, ",") + "}"
	}))
}

func TestPathsAgreeWithTheOneEquality(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := evidence.Value(jsonValue(2).Draw(t, "a")), evidence.Value(jsonValue(2).Draw(t, "b"))
		treeA := readTree(string(a))
		treeB := readTree(string(b))
		treeB.orderLike(treeA)
		if listPaths(new(view.Comparison), treeA, treeB, "") == evidence.Equal(a, b) || !evidence.Equal(evidence.Value(treeB.append(nil)), b) {
			t.Fatalf("%s became %s", b, treeB.append(nil))
		}
	})
}

func TestReadTreeKeepsSpellingAndRefusesOtherText(t *testing.T) {
	const spaced = `{ "\u0061" : [1.50, "\/" , {}] }`
	if got := readTree(spaced + "\n"); string(got.append(nil)) != `{"\u0061":[1.50,"\/",{}]}` || got.size != len(spaced) {
		t.Errorf("got %s, of size %d", got.append(nil), got.size)
	}
	for _, text := range []string{"", "[", "[1,]", "[1}", "[1] 2", "[INFO] started", `{"a"}`, `{"a":1,"a":2}`, "{[]:1}", strings.Repeat("[", 1<<20)} {
		if readTree(text) != nil {
			t.Errorf("%.20q was read as JSON", text)
		}
	}
}
