package note

import (
	"fmt"
	"strings"
	"testing"
)

const frontMatter = "---\ntitle: A\ndate: 2027-03-12\n---\n"

func filled(unit string) string { return strings.Repeat(unit, 250_000/len(unit)) }

func TestMarkdownThatTakesTooLongIsRefused(t *testing.T) {
	_, err := Parse("a", []byte(frontMatter+"a\n\n"+filled(">")))
	if err == nil || !strings.Contains(err.Error(), "a.md:7: the Markdown takes more than 2000 million steps") {
		t.Errorf("got %v", err)
	}
}

// A tenth of the size is held to a hundredth of the limit, which keeps the test short.
func TestEachKindOfQuadraticWorkIsCounted(t *testing.T) {
	tenth := func(unit string) string { return strings.Repeat(unit, 25_000/len(unit)) }
	var footnotes strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&footnotes, "[^%d]\n\n[^%d]: a\n\n", i, i)
	}
	for name, body := range map[string]string{
		"lists": tenth("- ") + "a", "links": tenth("[a]("), "angled links": tenth("[a](< "),
		"labels": tenth("[a]\n"), "emphasis": tenth("*a_ "), "emphasis in links": tenth("[*a*](b)"), "comments": tenth("a <!--\n"),
		"pipes": "a\n-:\n" + tenth("`\\|`\n"), "footnotes": footnotes.String(),
		"nested labels": strings.Repeat("[", 900) + tenth("a ") + strings.Repeat("]", 900),
		"nested images": strings.Repeat("![", 450) + tenth("a ") + tenth("a ") + strings.Repeat("]", 450), "stray brackets": tenth("`a`]"),
	} {
		if tree, _ := parseMarkdown([]byte(body), maxSteps/100); tree != nil {
			t.Errorf("%s: it was read", name)
		}
	}
	if tree, _ := parseMarkdown([]byte(tenth("Some *words* and [a link](b).\n\n")), maxSteps/100); tree == nil {
		t.Error("prose was refused")
	}
}

func TestAnAddressThatIsRepeatedWithoutEndIsRefused(t *testing.T) {
	definition := "[a]: https://example.com/" + strings.Repeat("b", 1900) + "\n\n"
	for _, use := range []string{"[a] ", "![a] "} {
		if _, err := Parse("a", []byte(frontMatter+definition+strings.Repeat(use, 1000))); err != nil {
			t.Error(err)
		}
		_, err := Parse("a", []byte(frontMatter+definition+filled(use)))
		if err == nil || !strings.Contains(err.Error(), "a.md:7: the addresses of the note's links and images, counted at each use, come to more than 2 MiB") {
			t.Errorf("%s: got %v", use, err)
		}
	}
}

func TestLongAndOddMarkdownIsStillRead(t *testing.T) {
	for name, body := range map[string]string{
		"prose":           filled("Some *words*, `code`, <!-- this --> and [a link](https://example.com/a_(b)).\n\n> - quoted\n\n"),
		"a line of links": filled("[a](b)"), "badges": filled("[![a](b)](c) "), "a list": filled("- a\n"), "short lines": filled("a\n"),
		"a code block": "```\n" + filled(">[a](") + "\n```", "deep quotes": strings.Repeat(">", 10_000), "open links": strings.Repeat("[a](", 5000),
	} {
		if _, err := Parse("a", []byte(frontMatter+body)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
