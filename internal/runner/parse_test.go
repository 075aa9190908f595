package runner

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
)

const userID = `name: user-id
runtime: node
variants:
  - {name: original, file: a.cjs, expect: fail, because: {assertion: missing user, error: TypeError}}
assertions:
  - {name: missing user, args: [null], expected: null}
  - {name: existing user, args: [{id: 42}], expected: 42}
`

const userIDAsJSON = "\ufeff" + `{"file": "b.py", "timeout": "3s", "assertions": [
	{"name": "missing user", "args": [null], "expected": null},
	{"name": "existing\u0020user", "args": [{"id": 42.0}], "expected": 4.2e1}]}`

func TestFingerprint(t *testing.T) {
	const want = "801b6b4a16dd33d185e874d5c694250a3815fbefaebb33c8ad9c334cc0a95ea8"
	for name, source := range map[string]string{"f.yaml": userID, "f.json": userIDAsJSON} {
		f, err := Parse(name, []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Fingerprint(); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestValuesStayAsWritten(t *testing.T) {
	for written, want := range map[string]evidence.Value{
		"[no, on, Yes, 2027-01-02, 12:30, 1.2.3]":    `["no","on","Yes","2027-01-02","12:30","1.2.3"]`,
		"[9007199254740993, 0.10000000000000000001]": "[9007199254740993,0.10000000000000000001]",
		`["1.10", !!str 2, '', ~, True]`:             `["1.10","2","",null,true]`,
		"{z: &a [1], 1.10: *a, no: {}}":              `{"z":[1],"1.10":[1],"no":{}}`,
	} {
		f := mustParse(t, "file: f.js\nassertions: [{name: 1.10, expected: "+written+"}]")
		if got := f.checks[0].frozen; got.Expected != want || got.Name != "1.10" {
			t.Errorf("%s: got %s, named %s", written, got.Expected, got.Name)
		}
	}
	f, err := Parse("f.json", []byte(`{"file": "f.js", "assertions": [{"name": "a", "expected": "\ud83d\ude00`+" \u0085 "+`"}]}`))
	if err != nil || f.checks[0].frozen.Expected != "\"😀 \u0085 \"" {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestBadFixtures(t *testing.T) {
	const file, one = "file: f.js\n", "assertions: [{name: a, expected: 1}]\n"
	assertion := func(fields string) string { return file + "assertions:\n  - {name: a, " + fields + "}" }
	variant := func(fields string) string { return one + "variants:\n  - {name: v, file: f.js, " + fields + "}" }
	for source, want := range map[string]string{
		"":                                      "f.yaml: the fixture is empty",
		"[1]":                                   ":1: a fixture must be a mapping",
		file:                                    ":1: the fixture has no `assertions`",
		one:                                     ":1: the fixture names no code",
		file + one + "runtme: node":             `:3: unknown key "runtme"; did you mean "runtime"?`,
		file + one + "runtime: pyton":           `:3: ` + "`runtime`" + ` cannot be "pyton"; did you mean "python"?`,
		file + one + "expect: fail":             ":3: `expect` belongs to a variant",
		file + one + file:                       `"file" already defined`,
		file + one + "name: a/b":                `:3: the suite "a/b" holds "/"`,
		file + one + "timeout: 5":               ":3: `timeout` must be a length of time",
		file + one + "timeout: -1s":             ":3: `timeout` must be at least",
		file + one + "command: [sh]":            ":3: `command` needs `mode: command`",
		file + one + "mode: command":            ":3: `mode: command` needs a command",
		file + one + "inputs: [../x]":           `:3: "../x" is not a path inside the project`,
		file + one + "inputs: ['[']":            `:3: "[" is not a pattern`,
		"file: /etc/f.js\n" + one:               `:1: "/etc/f.js" is not a path inside`,
		"file: f.rb\n" + one:                    "needs `runtime: node`",
		assertion("expectd: 1"):                 `:3: unknown key "expectd"; did you mean "expected"?`,
		assertion("args: []"):                   ":3: the assertion \"a\" needs exactly one",
		assertion("expected: 1, throws: x"):     "needs exactly one",
		assertion("expected: "):                 ":3: a value is missing",
		assertion("expected: {id:42}"):          `the key "id:42" has no value`,
		assertion("expected: 010"):              ":3: 010 is a number in YAML but not in JSON",
		assertion("expected: .nan"):             "not in JSON",
		assertion("expected: !!binary aGk="):    "the tag !!binary",
		assertion("expected: {a: 1, a: 2}"):     `the key "a" appears twice`,
		assertion("expected: &a [*a]"):          "holds itself",
		assertion("args: 1, expected: 1"):       "`args` must be a list",
		assertion("args: [1e999], expected: 1"): "does not fit a 64-bit float",
		assertion("expected: 1, tolerance: -1"): "`tolerance` must be a number",
		assertion("expected: 1}\n  - {name: a, expected: 2"): ":4: the assertion on line 3 is also named",
		variant("expect: no"):                                ":3: `expect` cannot be",
		variant("because: {error: x}"):                       "add `expect: fail`",
		variant("expect: fail, because: {}"):                 "`because` is empty",
		variant("expect: fail, because: {assertion: b}"):     `no assertion is named "b"; did you mean "a"?`,
		variant("}\n  - {name: v, file: g.js"):               ":4: the variant on line 3 is also named",
		file + one + "mode: command\ncommand: [sh]":          "must have any of stdout, stderr and exit",
	} {
		if _, err := Parse("f.yaml", []byte(source)); err == nil || !strings.HasPrefix(err.Error(), "f.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", source, err, want)
		}
	}
	for source, want := range map[string]string{
		"{\n\"file\": 1,\n}":            "f.json:2: not valid JSON",
		"{\"file\": 1,\n\"file\": 2}":   "f.json:2: not valid JSON: duplicate",
		"{\"file\": \"f\",\n\"nme\":1}": `f.json:2: unknown key "nme"`,
		"{} {}":                         "more text follows",
	} {
		if _, err := Parse("f.json", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(userID, false)
	f.Add(userIDAsJSON, true)
	f.Add("mode: command\ncommand: [sh]\nfile: f\nassertions: [{name: a, args: &a [1], expected: {exit: 1}}]", false)
	f.Fuzz(func(t *testing.T, source string, asJSON bool) {
		name := map[bool]string{true: "f.json", false: "f.yaml"}[asJSON]
		fixture, err := Parse(name, []byte(source))
		if err != nil {
			if !strings.HasPrefix(err.Error(), name+":") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for _, c := range fixture.checks {
			if _, _, ok := evidence.Judge(&c.frozen); !ok {
				t.Fatalf("%q cannot be judged", c.frozen.Name)
			}
		}
	})
}

func TestJobFiles(t *testing.T) {
	const one = "\nassertions: [{name: a, expected: 1}]"
	tree := treeOf(map[string]string{"f.js": "f", "lib/a.js": "a", "fixtures/f.yaml": "an older fixture"})
	fsys := tree.FS.(fstest.MapFS)
	fsys[".env"] = &fstest.MapFile{Data: []byte("ignored")}
	for name, target := range map[string]string{"lib/b.js": "a.js", "lib/c.js": "../.env"} {
		fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	tree.Files = append(tree.Files, "lib/b.js", "lib/c.js")
	job := func(source string) (string, error) {
		f := mustParse(t, source+one)
		j, err := f.Job(f.Variants[0], tree)
		if err != nil {
			return "", err
		}
		var names []string
		for _, file := range j.Code {
			names = append(names, file.Name+"="+string(file.Data))
		}
		return strings.Join(names, " "), nil
	}
	if got, err := job("file: ./f.js\ninputs: ['**', lib/]"); got != "f.js=f lib/a.js=a lib/b.js=a" {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := job("file: g.js"); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "fixtures/f.yaml:1: ") {
		t.Errorf("a missing file: %v", err)
	}
	for _, source := range []string{"runtime: node\nfile: fixtures/f.yaml", "runtime: node\nfile: lib", "file: f.js\ninputs: [src]"} {
		if got, err := job(source); err == nil {
			t.Errorf("%q gave %s", source, got)
		}
	}
}
