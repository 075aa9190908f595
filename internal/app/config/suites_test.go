package config

import (
	"slices"
	"strings"
	"testing"
)

func TestACommandInOneString(t *testing.T) {
	for line, want := range map[string]Command{
		`go test ./...`:               {"go", "test", "./..."},
		`pytest -k "a b" --x='$é' ''`: {"pytest", "-k", "a b", "--x=$é", ""},
		"a\nb":                        {"sh", "-ec", "a\nb"},
		`a && b`:                      nil, `TZ=UTC a`: nil, `node --test *.js`: nil, `a "$B"`: nil, `a 'b`: nil, `exit 1`: nil,
	} {
		if want == nil {
			want = Command{"sh", "-c", line}
		}
		if got := typed(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestWrongSuites(t *testing.T) {
	for text, want := range map[string]string{
		`[a]`:                            "must be a mapping",
		`{a: {}}`:                        "needs `command`",
		`{a: }`:                          "needs `command`",
		`{a: x, a: y}`:                   "two suites",
		`{"a/b": x}`:                     "a/b",
		`{a: {comand: x}}`:               `did you mean "command"`,
		`{a: {command: [[x]]}}`:          "must be text",
		`{a: {command: x, dir: ../b}}`:   "a folder in the project",
		`{a: {command: x, tests: "[a"}}`: "no pattern",
		`{a: {command: x, report: [exit-code, b.xml]}}`: "only exit-code",
	} {
		if _, err := Parse([]byte("suites: " + text)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "asrun.yaml:1:") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWithSuitesKeepsTheRest(t *testing.T) {
	const added = "  b:\n    command: [x, \"true\"]\n"
	for before, want := range map[string]string{
		"":                        "\nsuites:\n" + added,
		"site:  {} # mine":        "site:  {} # mine\n\nsuites:\n" + added,
		"{}\n":                    "suites:\n" + added,
		"suites:\nsite: {}\n":     "suites:\n" + added + "site: {}\n",
		"suites: {a: y} # mine\n": "suites: # mine\n  a: y\n" + added,
		"suites:\n  a: y # mine\n\n# next\nsite: {}\n": "suites:\n  a: y # mine\n" + added + "\n# next\nsite: {}\n",
		"suites:\r\n    a: y\r\n":                      "suites:\r\n    a: y\r\n    b:\r\n      command: [x, \"true\"]\r\n",
	} {
		if got, err := WithSuites([]byte(before), []Suite{{Name: "b", Command: Command{"x", "true"}}}); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
	if _, err := WithSuites([]byte("site: {}\n...\n"), []Suite{{Name: "b", Command: Command{"x"}}}); err == nil {
		t.Error("a file that no longer parses was accepted")
	}
}
