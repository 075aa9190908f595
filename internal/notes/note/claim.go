package note

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// A Claim is a sentence and the check that it is tied to. Exactly one of Run,
// Fixed, Proved and Untested is set.
type Claim struct {
	Line int `yaml:"-"`
	Say  string

	Run      Name
	Fixed    []Name
	Proved   Name
	Untested bool

	Verdict   evidence.Verdict
	Assertion string
	// Check, counted from 1, is the assertion's check that Expected and Actual are about.
	Check    *int
	Status   evidence.Status
	Reason   evidence.Reason
	Error    string
	Expected evidence.Value `yaml:"-"`
	Actual   evidence.Value `yaml:"-"`
}

// Selectors returns the RUN selectors of the claim.
func (c *Claim) Selectors() []Name {
	if c.Run.Text != "" {
		return []Name{c.Run}
	}
	if c.Proved.Text != "" {
		return []Name{c.Proved}
	}
	return c.Fixed
}

func parseClaim(node *yaml.Node) (*Claim, error) {
	if node.Kind != yaml.MappingNode {
		return nil, errors.New("a claim is a mapping, such as {say: It works., run: latest, verdict: passed}")
	}
	var written struct {
		Claim            `yaml:",inline"`
		Expected, Actual yaml.Node
	}
	// A key with no value would drop a check that the author meant to make.
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[1]
		if key != "expected" && key != "actual" && value.Kind == yaml.ScalarNode && (value.ShortTag() == "!!null" || value.Value == "") {
			return nil, yamlfile.At(pair[0], "%q has no value: give it one, or put quotes around a sentence that holds a comma", key)
		}
	}
	if err := yamlfile.DecodeNode(node, &written); err != nil {
		return nil, err
	}
	c := &written.Claim
	c.Line = node.Line
	var errExpected, errActual error
	c.Expected, errExpected = value(&written.Expected)
	c.Actual, errActual = value(&written.Actual)
	return c, errors.Join(errExpected, errActual, c.validate())
}

func (c *Claim) validate() error {
	aboutAssertion := c.Status != "" || c.Reason != "" || c.Error != "" || c.Expected.Present() || c.Actual.Present()
	switch {
	case strings.TrimSpace(c.Say) == "":
		return errors.New("a claim needs `say`: the sentence that it stands for")
	case count(c.Run.Text != "", c.Fixed != nil, c.Proved.Text != "", c.Untested) != 1:
		return errors.New("a claim needs exactly one of `run`, `fixed`, `proved` and `untested: true`")
	case c.Check != nil && (*c.Check < 1 || !c.Expected.Present() && !c.Actual.Present()):
		return errors.New("`check` is the number of one of a test's checks, from 1, and needs `expected` or `actual` beside it")
	case c.Untested && (aboutAssertion || c.Assertion != "" || c.Verdict != ""):
		return errors.New("an untested claim takes only `say`")
	case c.Proved.Text != "" && (aboutAssertion || c.Assertion != "" || c.Verdict != ""):
		return errors.New("`proved` takes only `say` beside it")
	case c.Fixed != nil && (len(c.Fixed) != 2 || aboutAssertion || c.Verdict != ""):
		return errors.New("`fixed` takes two runs, as in [before, after], and at most an `assertion` beside it")
	case c.Run.Text == "":
		return nil
	case aboutAssertion && c.Assertion == "":
		return errors.New("`status`, `reason`, `error`, `expected` and `actual` are about one assertion: name it with `assertion`")
	case !aboutAssertion && (c.Assertion != "" || c.Verdict == ""):
		return errors.New("the claim checks nothing: add `verdict`, or `assertion` with `status`, `reason`, `error`, `expected` or `actual`")
	}
	return errors.Join(
		oneOf("verdict", string(c.Verdict), "passed", "failed", "unverified", "error"),
		oneOf("status", string(c.Status), "passed", "failed", "skipped"),
		oneOf("reason", string(c.Reason), "mismatch", "threw", "timeout", "killed", "unfinished", "reported"))
}

func oneOf(key, word string, known ...string) error {
	if word == "" || slices.Contains(known, word) {
		return nil
	}
	return fmt.Errorf("unknown %s %q; %s", key, word, yamlfile.Suggest(word, known))
}

// value reads YAML as a JSON value. An absent key gives one that is not present.
func value(node *yaml.Node) (evidence.Value, error) {
	if node.IsZero() {
		return "", nil
	}
	v, err := evidence.ParseValue(appendJSON(nil, node))
	if err != nil {
		return "", yamlfile.At(node, "write this value as JSON, or put quotes around it")
	}
	return v, nil
}

func appendJSON(out []byte, node *yaml.Node) []byte {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return append(out, '*') // refused, since aliases can grow without bound
	case node.Kind != yaml.ScalarNode:
		brackets := "[]"
		if node.Kind == yaml.MappingNode {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				out = append(out, ':')
			} else if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, brackets[1])
	case tag == "!!null":
		return append(out, "null"...)
	case tag == "!!bool" || tag == "!!int" || tag == "!!float":
		return append(out, node.Value...)
	default:
		return append(out, evidence.StringValue(node.Value)...)
	}
}
