package runner

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

type assertionFields struct{ Name, Args, Stdin, Expected, Tolerance, Throws yaml.Node }

func (p *parser) parseAssertions(root *yaml.Node, fields *fixtureFields) error {
	items, err := list(&fields.Assertions, "`assertions`")
	if err != nil {
		return err
	}
	if len(items) == 0 {
		return yamlfile.At(keyIn(root, "assertions"), "the fixture has no `assertions`, and so could show nothing: add one")
	}
	lines := map[string]int{}
	for _, item := range items {
		c, err := p.parseAssertion(item)
		if err != nil {
			return err
		}
		if line, taken := lines[c.frozen.Name]; taken {
			return yamlfile.At(item, "the assertion on line %d is also named %q: rename one", line, c.frozen.Name)
		}
		lines[c.frozen.Name] = item.Line
		p.checks = append(p.checks, c)
	}
	return nil
}

func (p *parser) parseAssertion(node *yaml.Node) (check, error) {
	var fields assertionFields
	if err := mapping(node, "each assertion", &fields); err != nil {
		return check{}, err
	}
	name, errName := text(&fields.Name, "`name`")
	stdin, errStdin := optionalText(&fields.Stdin, "`stdin`")
	throws, errThrows := optionalText(&fields.Throws, "`throws`")
	c := check{frozen: evidence.Assertion{Name: name, Stdin: stdin, Throws: throws, ValuesFrom: evidence.FromHarness}}
	switch err := cmp.Or(errName, errStdin, errThrows); {
	case err != nil:
		return c, err
	case name == "":
		return c, yamlfile.At(node, "the assertion needs a `name`")
	case given(&fields.Expected) == given(&fields.Throws):
		return c, yamlfile.At(node, "the assertion %q needs exactly one of `expected` and `throws`", name)
	case throws != nil && p.Contract.Mode == ModeCommand:
		return c, yamlfile.At(&fields.Throws, "a command throws nothing: write `expected: {exit: 1, stderr: …}`")
	}
	err := cmp.Or(p.parseArgs(&c, &fields.Args), p.parseTolerance(&c, &fields))
	if err == nil && throws == nil {
		c.frozen.Expected, c.streams, err = p.outcomeValue(&fields.Expected, "`expected`")
	}
	return c, err
}

func (p *parser) parseArgs(c *check, node *yaml.Node) (err error) {
	c.frozen.Args, c.call = "[]", "[]"
	if _, err := list(node, "`args`"); err != nil || !given(node) {
		return err
	}
	if p.Contract.Mode == ModeFunction {
		if c.frozen.Args, c.call, err = p.values.value(node); err != nil {
			return err
		}
		return fitsFloats(node)
	}
	if c.words, err = words(node, "`args`"); err != nil {
		return err
	}
	quoted := make([]string, len(c.words))
	for i, word := range c.words {
		quoted[i] = string(evidence.StringValue(word))
	}
	c.frozen.Args = evidence.Value("[" + strings.Join(quoted, ",") + "]")
	return nil
}

// fitsFloats refuses an argument that would reach the code as Infinity or as 0.
// The node has been read as a value, so its aliases are known to end.
func fitsFloats(node *yaml.Node) error {
	node = resolved(node)
	if node.Kind == yaml.ScalarNode && node.Style == 0 && isNumber(node.Value) && strings.ContainsAny(node.Value, ".eE") {
		f, _ := strconv.ParseFloat(node.Value, 64) // out of range gives Inf
		if math.IsInf(f, 0) || f == 0 && !evidence.Equal(evidence.Value(node.Value), "0") {
			return yamlfile.At(node, "%s does not fit a 64-bit float, so the code would get another number: pass it as text", node.Value)
		}
	}
	for _, item := range node.Content {
		if err := fitsFloats(item); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) parseTolerance(c *check, fields *assertionFields) (err error) {
	node := &fields.Tolerance
	if !given(node) {
		return nil
	}
	if p.Contract.Mode != ModeFunction || given(&fields.Throws) {
		return yamlfile.At(node, "`tolerance` applies only to the `expected` value of a function: remove it")
	}
	if c.frozen.Tolerance, _, err = p.values.value(node); err != nil {
		return err
	}
	if tolerance := string(c.frozen.Tolerance); !isNumber(tolerance) || tolerance[0] == '-' {
		return yamlfile.At(node, "`tolerance` must be a number of at least 0, such as 0.001")
	}
	return nil
}

// outcomeValue reads an expected or an actual value, whose form depends on the mode.
func (p *parser) outcomeValue(node *yaml.Node, what string) (evidence.Value, streams, error) {
	switch p.Contract.Mode {
	case ModeStdout:
		printed, err := text(node, what+", in `mode: stdout`,")
		return evidence.StringValue(strings.TrimSpace(printed)), streams{}, err
	case ModeCommand:
		return parseStreams(node, what+", in `mode: command`,")
	default:
		value, _, err := p.values.value(node)
		return value, streams{}, err
	}
}

func parseStreams(node *yaml.Node, what string) (evidence.Value, streams, error) {
	var fields struct{ Stdout, Stderr, Exit yaml.Node }
	if resolved(node).Kind != yaml.MappingNode {
		return "", streams{}, yamlfile.At(node, "%s must have any of stdout, stderr and exit, such as {stdout: hello}", what)
	}
	if err := mapping(node, what, &fields); err != nil {
		return "", streams{}, err
	}
	stdout, errStdout := optionalText(&fields.Stdout, "`stdout`")
	stderr, errStderr := optionalText(&fields.Stderr, "`stderr`")
	want := streams{Stdout: stdout, Stderr: stderr}
	if given(&fields.Exit) {
		code, err := strconv.ParseUint(resolved(&fields.Exit).Value, 10, 31)
		if err != nil {
			return "", want, yamlfile.At(&fields.Exit, "`exit` must be a whole number of at least 0")
		}
		want.Exit = new(int(code))
	}
	return want.value(resolved(node)), want, cmp.Or(errStdout, errStderr)
}

// value returns the streams as an object. Its keys are in the order of the
// mapping that they were written in, if one is given, as the fingerprint asks.
func (s streams) value(written *yaml.Node) evidence.Value {
	members := map[string]string{}
	for key, stream := range map[string]*string{"stdout": s.Stdout, "stderr": s.Stderr} {
		if stream != nil {
			members[key] = string(evidence.StringValue(*stream))
		}
	}
	if s.Exit != nil {
		members["exit"] = strconv.Itoa(*s.Exit)
	}
	var order, parts []string
	for i := 0; written != nil && i < len(written.Content); i += 2 {
		order = append(order, written.Content[i].Value)
	}
	for _, key := range append(order, "stdout", "stderr", "exit") {
		if member, ok := members[key]; ok {
			parts = append(parts, `"`+key+`":`+member)
			delete(members, key)
		}
	}
	return evidence.Value("{" + strings.Join(parts, ",") + "}")
}
