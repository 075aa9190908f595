package yamlfile

import (
	"strings"
	"testing"
	"time"
)

type item struct {
	Name string        `yaml:"name"`
	Wait time.Duration `yaml:"wait"`
	N    int           `yaml:"n"`
	On   bool          `yaml:"on"`
}

type document struct {
	Items []item          `yaml:"items"`
	Named map[string]item `yaml:"named"`
}

func TestErrorsNameThePlaceAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"items:\n- naem: x":           `f.yaml:11: unknown key "naem"; did you mean "name"?`,
		"named: {a: {colourful: 1}}":  `f.yaml:10: unknown key "colourful"; use one of n, name, on, wait`,
		"items: x":                    "f.yaml:10: `items` must be a list",
		"items: [x]":                  "each item of `items` must be a mapping",
		"items: [{wait: 5}]":          "`wait` must be a length of time",
		"items: [{n: 1.5}]":           "`n` must be a whole number",
		"items: [{on: maybe}]":        "`on` must be true or false",
		"items: [{name: [a]}]":        "`name` must be text",
		"items: []\nitems: []":        `f.yaml:11: mapping key "items" already defined`,
		"items:\n\t- x":               "f.yaml:11: found character that cannot start any token: check the indentation",
		"items: []\n---\nitems: []":   "second document",
		"items: [{<<: {naem: x}}]":    `unknown key "naem"`,
		"items: &a [{name: x}, *a]":   "must be a mapping",
		"named: &a {a: {<<: [*a]}}\n": `unknown key "a"`,
	} {
		if err := DecodeAt("f.yaml", 10, []byte(text), new(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"items:\n- name: no\n", "\ufeffitems:\r\n- name: no\r\n", "named: {a: &a {name: no}}\nitems: [{<<: *a}]", "---\nitems: [{name: no}]\n...\n",
	} {
		var d document
		if err := Decode("f.yaml", []byte(text), &d); err != nil || len(d.Items) != 1 || d.Items[0].Name != "no" {
			t.Errorf("%q: %+v, %v", text, d, err)
		}
	}
	if err := Decode("f.yaml", []byte("# nothing\n"), new(document)); err != nil {
		t.Error(err)
	}
}
