package values

import (
	"strings"
	"testing"
)

// Each want is "EXPECTED | ACTUAL", then "?" for a convention and "…" for an
// abbreviation. An empty one means that no values may be found.
var messages = []struct{ tool, message, want string }{
	{"JUnit 5", "AssertionFailedError: total ==> expected: <7> but was: <8>\n\tat A.b(A.java:1)", "7 | 8"},
	{"JUnit 5 tags", "expected: <<a>\n<b>> but was: <<a>\n<c>>\n\tat A.b(A.java:1)", "<a>\n<b> | <a>\n<c>"},
	{"JUnit 5 array", "array contents differ at index [1], expected: <1> but was: <2>", "1 | 2…"},
	{"JUnit 5 ambiguous", "expected: <a> but was: <b> but was: <c>", ""},
	{"JUnit 5 not equal", "expected: not equal but was: <1>", ""},
	{"JUnit 4 strings", "org.junit.ComparisonFailure: expected:<[[re]d]> but was:<[[gol]d]>", "[red] | [gold]"},
	{"JUnit 4 lists", "AssertionError: expected:<[1]> but was:<[2]>", "[1] | [2]"},
	{"JUnit 4 types", "expected: java.lang.Integer<1> but was: java.lang.Long<1>", "java.lang.Integer<1> | java.lang.Long<1>"},
	{"TestNG", "expected [on] but found [off]", "on | off"},
	{"AssertJ", "\nexpected: \"ab\"\n but was: \"ac\"\n\tat A.b(A.java:1)", `"ab" | "ac"`},
	{"AssertJ lines", "expected: \n  \"a\n  b\"\n but was: \n  \"a\n  c\"\n\tat A.b(A.java:1)", "\"a\nb\" | \"a\nc\""},
	{"AssertJ 2", "Expecting:\n <1>\nto be equal to:\n <2>\nbut was not.", "2 | 1"},
	{"Hamcrest", "Expected: is <2>\n     but: was <1>", "2 | 1"},
	{"Hamcrest greater", "Expected: a value greater than <2>\n     but: <1> was less than <2>", ""},
	{"Hamcrest not", "Expected: not <1>\n     but: was <1>", ""},
	{"pytest", "def test():\n    assert 1 == 1\n>   assert f() == 'a == b'\nE   assert 'c' == 'a == b'", "'a == b' | 'c'?"},
	{"pytest literal first", ">   assert 4 == f()\nE   assert 4 == 5", "4 | 5?"},
	{"pytest named first", ">   assert expected == f()\nE   assert 4 == 5", "4 | 5?"},
	{"pytest approx", ">   assert 0.5 == approx(0.1)\nE   assert 0.5 == 0.1 ± 1.0e-07", "0.1 ± 1.0e-07 | 0.5?"},
	{"pytest cut", "AssertionError: assert {'a': 'x...': 1} == {'a': 'x...': 2}", "{'a': 'x...': 2} | {'a': 'x...': 1}?…"},
	{"pytest and", "assert (5 == 5 and 5 == 6)", ""},
	{"pytest in", "assert 1 in [2]", ""},
	{"pytest source only", "def test():\n    assert a == b\n>   f()\nE   KeyError: 1", ""},
	{"unittest", "AssertionError: Lists differ: [1] != [2] : why", "[2] | [1]?"},
	{"unittest prose", "AssertionError: width != height", ""},
	{"Go", `a_test.go:3: Parse("got x, want y") = 1; want 2`, "2 | 1"},
	{"Go words", "a_test.go:3: got 3 rows, want 4", "4 | 3"},
	{"Go want first", "a_test.go:3: expected status 200, got 404", "200 | 404"},
	{"Go two lines", "a_test.go:3: Sum:\n     got: [1]\n    want: [2]", "[2] | [1]"},
	{"Go error", "a_test.go:3: expected no error, got EOF", ""},
	{"Go bound", "a_test.go:3: got 1, want at least 3", ""},
	{"Go greater", "a_test.go:3: n = 1, want > 3", ""},
	{"go-cmp", "a_test.go:3: (-got +want):\n    \u00a0\u00a0int(\n    -\u00a0\t1,\n    +\u00a0\t2,\n    \u00a0\u00a0)", "2 | 1"},
	{"go-cmp without a legend", "a_test.go:3: diff:\n      int(\n    - \t1,\n    + \t2,\n      )", ""},
	{"testify", "a_test.go:3: \n\tError:      \tNot equal: \n\t            \texpected: 1\n\t            \tactual  : 2\n\tTest: T", "1 | 2"},
	{"Jest", "Error: expect(received).toBe(expected)\n\nExpected: \"it's\"\nReceived: 2\n    at a (a.js:1:1)", `"it's" | 2`},
	{"Jest diff", "expect(received).toEqual(expected)\n\n- Expected  - 1\n+ Received  + 1\n\n  a\n\n- b\n+ c\n\n  1 | code", "a\n\nb | a\n\nc"},
	{"Jest diff with a blank after", "- Expected  - 1\n+ Received  + 1\n\n- a\n+ b\n\n  c\n    at f (a.js:1:1)", "a\n\nc | b\n\nc"},
	{"Jest part", "- Expected  - 1\n+ Received  + 1\n\n@@ -4,1 +4,1 @@\n- 1\n+ 2", "…\n1 | …\n2…"},
	{"Jest not", "expect(received).not.toEqual(expected)\n\nExpected: not {\"a\": undefined}\nReceived: {}", ""},
	{"Jest match", "expect(locator).toContainText(expected)\n\nExpected string: \"a\"\nReceived string: \"b\"", ""},
	{"Playwright", "Error: Timed out 5ms waiting for expect(locator).toHaveText(expected)\n\nExpected string: \"a\"\nReceived string: \"b\"", `"a" | "b"`},
	{"Vitest", "AssertionError: expected 'a to be b' to be 'c' // Object.is equality", "'c' | 'a to be b'"},
	{"Vitest whole in the diff", "AssertionError: expected [ …(1) ] to deeply equal []\n\n- Expected\n+ Received\n\n- []\n+ [1]\n\n ❯ a.js:1:1", "[] | [1]"},
	{"Vitest contain", "AssertionError: expected 'abc' to contain 'x'\n\nExpected: \"x\"\nReceived: \"abc\"", ""},
	{"Chai", "note: expected { a: 1 } to deeply equal { a: 2 }", "{ a: 2 } | { a: 1 }"},
	{"Chai above", "expected 1 to be above 2", ""},
	{"Chai not", "expected 1 to not equal 1.0", ""},
	{"Jasmine", "Expected 1 to be 2.", "2 | 1"},
	{"node:assert", "Expected values to be strictly equal:\n\n'a' !== 'b'\n", "'b' | 'a'"},
	{"node:assert diff", "+ actual - expected\n\n  [\n+   1\n-   2\n  ]\n    at f (a.js:1:1)", "[\n  2\n] | [\n  1\n]"},
	{"node:assert properties", "why {\n  actual: 1,\n  expected: 2,\n  operator: 'strictEqual'\n}", "2 | 1"},
	{"node:assert match", "why {\n  actual: 'a',\n  expected: /b/,\n  operator: 'match'\n}", ""},
	{"Test::More", "     got: 'a\nb'\nexpected: 'a\nc'", "'a\nc' | 'a\nb'"},
	{"Test::More isnt", "     got: '1'\nexpected: anything else", ""},
	{"Test::More deeply", "Structures begin differing at:\n     $got->[0] = '1'\n$expected->[0] = '2'", "'2' | '1'…"},
	{"RSpec", "expected: 2\n     got: 1\n\n(compared using ==)", "2 | 1"},
	{"RSpec be", "expected #<Integer:5> => 2\n     got #<Integer:3> => 1", "2 | 1"},
	{"RSpec not", "expected: value != 1\n     got: 1", ""},
	{"RSpec truthy", "expected: truthy value\n     got: nil", ""},
	{"Rust", "assertion `left == right` failed: why\n  left: [1]\n right: [2]", "[2] | [1]?"},
	{"Rust 1.72", "'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`', a.rs:1:1", "2 | 1?"},
	{"Rust ne", "assertion `left != right` failed\n  left: 1\n right: 1.0", ""},
	{"NUnit", "  Expected: \"a\"\n  But was:  \"b\"\n  ----------^", `"a" | "b"`},
	{"NUnit greater", "  Expected: greater than 2\n  But was:  1", ""},
	{"xUnit.net", "Assert.Equal() Failure: Strings differ\n           ↓ (pos 0)\nExpected: \"a\"···\nActual:   \"b\"···", `"a"··· | "b"···…`},
	{"xUnit.net type", "Assert.Throws() Failure\nExpected: typeof(A)\nActual:   (No exception was thrown)", ""},
	{"MSTest", "Assert.AreEqual failed. Expected:<1>. Actual:<2>. why", "1 | 2"},
	{"PHPUnit", "Failed asserting that 1 matches expected 2.", "2 | 1"},
	{"JUnit 5 throws", "Unexpected exception type thrown, expected: <a.B> but was: <a.C>", ""},
	{"AssertJ generics", "Expecting actual:\n  Box<A>\nto be equal to:\n  Box<B>\nwhen recursively comparing", "Box<B> | Box<A>"},
	{"AssertJ words", "expected: user one\n but was: user two", "user one | user two"},
	{"pytest message", "E   AssertionError: 1 != 2\nE   assert 9 > 10", ""},
	{"pytest chain", "E   assert 1 == 2\n\nDuring handling of the above exception, another exception occurred:\n\nE   KeyError: 1", ""},
	{"pytest both named", ">   assert expected_rows() == expected\nE   assert 4 == 5", "5 | 4?"},
	{"pytest named alike", ">   assert wants_help == f()\nE   assert 4 == 5", "5 | 4?"},
	{"Go condition", "a_test.go:3: took = 3s, want under 1s", ""},
	{"Go about", "a_test.go:3: got 5, want ~3", ""},
	{"Go sign", "a_test.go:3: got -1, want positive", ""},
	{"Go negated", "a_test.go:3: not expected 3, got 4", ""},
	{"Go after a log", "a_test.go:3: got 1, want 1\na_test.go:4: got 2, want 3", "3 | 2"},
	{"RSpec operator", "expected: == 2\n     got:    1", "2 | 1"},
	{"RSpec case", "expected: === 2\n     got:     1", ""},
	{"RSpec be true", "expected true\n     got false", "true | false"},
	{"RSpec aggregate", "Got 2 failures:\n\n  1) expected: 2\n          got: 1\n\n  2) expected: 4\n          got: 3", "2 | 1"},
	{"NUnit either", "  Expected: 1 or 2\n  But was:  3", ""},
	{"NUnit items", "  Expected: all items positive\n  But was:  < -1 >", ""},
	{"NUnit throws", "  Expected: <System.ArgumentException>\n  But was:  null", ""},
	{"NUnit object", "  Expected: <user one>\n  But was:  <user two>", "<user one> | <user two>"},
	{"gMock", "Value of: f()\nExpected: has substring \"x\"\n  Actual: \"a\"", ""},
	{"xUnit.net words", "Assert.Equal() Failure\nExpected: red fox\nActual:   red hen", "red fox | red hen"},
	{"MSTest lines", "Assert.AreEqual failed. Expected:<a>. Actual:<a\nb>. why\n   at A.<B>. ()", "a | a\nb"},
	{"MSTest ambiguous", "Assert.AreEqual failed. Expected:<a>. Actual:<<b>x</b>. Hi>. ", ""},
	{"an exception", "TypeError: expected a string", ""},
}

func TestFind(t *testing.T) {
	for _, c := range messages {
		got := ""
		if p, ok := Find(c.message); ok {
			got = p.Expected + " | " + p.Actual + map[bool]string{true: "?"}[p.ByConvention] + map[bool]string{true: "…"}[p.Abbreviated]
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.tool, got, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range messages {
		f.Add(c.message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if p, ok := Find(message); ok && (p.Expected == p.Actual || strings.TrimSpace(message) == "") {
			t.Errorf("found %+v", p)
		}
	})
}
