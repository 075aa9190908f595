package runner

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

const (
	deepestValue = 150
	// valueBudget bounds all of a fixture's values together, which aliases could
	// otherwise blow up.
	valueBudget = 256 << 20
)

// A valueReader turns YAML nodes into JSON without YAML's guesses: what JSON
// would read as a number, true, false or null is one, and other scalars are text.
// One that YAML and JSON would read differently is refused.
type valueReader struct{ spent int }

// value returns a node as a Value, and as JSON with its numbers as written.
func (r *valueReader) value(node *yaml.Node) (evidence.Value, string, error) {
	written, err := r.append(nil, node, 0)
	if err != nil {
		return "", "", err
	}
	value, err := evidence.ParseValue(written)
	if err != nil {
		return "", "", yamlfile.At(node, "%v", err)
	}
	return value, string(written), nil
}

func (r *valueReader) append(out []byte, node *yaml.Node, depth int) ([]byte, error) {
	const nodeCost = 32
	node = resolved(node)
	if depth > deepestValue {
		return nil, yamlfile.At(node, "a value is nested more than %d deep, or holds itself", deepestValue)
	}
	r.spent += nodeCost + len(node.Value)
	if r.spent > valueBudget {
		return nil, yamlfile.At(node, "the values grow too large: use fewer aliases, or split the fixture")
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return nil, yamlfile.At(node, "the tag %s has no meaning in JSON: remove it, or quote the value", node.Tag)
	}
	switch node.Kind {
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			var err error
			if out, err = r.append(comma(out, i), item, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case yaml.MappingNode:
		return r.appendObject(out, node, depth)
	default:
		text, err := scalar(node)
		return append(out, text...), err
	}
}

func (r *valueReader) appendObject(out []byte, node *yaml.Node, depth int) ([]byte, error) {
	out = append(out, '{')
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolved(pair[0])
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, yamlfile.At(key, "a key must be text")
		case key.ShortTag() == "!!merge":
			return nil, yamlfile.At(key, "<< has no meaning in a JSON value: write the keys out, or quote it")
		case seen[key.Value]:
			return nil, yamlfile.At(key, "the key %q appears twice: remove one", key.Value)
		case isBlank(pair[1]):
			return nil, yamlfile.At(key, `the key %q has no value: write null or "", and put a space after the colon`, key.Value)
		}
		out = append(append(comma(out, len(seen)), evidence.StringValue(key.Value)...), ':')
		seen[key.Value] = true
		var err error
		if out, err = r.append(out, pair[1], depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func comma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func scalar(node *yaml.Node) (string, error) {
	text := node.Value
	if node.Style != 0 { // quoted, a block, or tagged as text
		return string(evidence.StringValue(text)), nil
	}
	switch tag := node.ShortTag(); {
	case text == "":
		return "", yamlfile.At(node, `a value is missing: write null or ""`)
	case tag == "!!null":
		return "null", nil
	case tag == "!!bool":
		return strings.ToLower(text), nil
	case isNumber(text):
		return text, nil
	case tag == "!!int" || tag == "!!float":
		return "", yamlfile.At(node, "%s is a number in YAML but not in JSON: write %q for text, or the number in plain decimal", text, text)
	default:
		return string(evidence.StringValue(text)), nil
	}
}

func isNumber(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '0' && value.IsValid()
}

// resolved returns the node that an alias stands for.
func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// given reports whether the key of this field was there.
func given(node *yaml.Node) bool { return node.Kind != 0 }

func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value == ""
}

// text returns a scalar exactly as it was written, so that 1.10 stays "1.10".
// A key that was not there gives "".
func text(node *yaml.Node, what string) (string, error) {
	switch node = resolved(node); {
	case !given(node):
		return "", nil
	case node.Kind != yaml.ScalarNode:
		return "", yamlfile.At(node, "%s must be text: put it in quotes", what)
	case isBlank(node):
		return "", yamlfile.At(node, `%s has no value: write one, or "" for empty text`, what)
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return "", yamlfile.At(node, "%s begins with the YAML tag %s: put it in quotes", what, node.Tag)
	}
	return node.Value, nil
}

// optionalText is [text], with nil for a key that was not there.
func optionalText(node *yaml.Node, what string) (*string, error) {
	if !given(node) {
		return nil, nil
	}
	s, err := text(node, what)
	return &s, err
}

// list returns the items of a sequence. A key that was not there gives none.
func list(node *yaml.Node, what string) ([]*yaml.Node, error) {
	node = resolved(node)
	if given(node) && node.Kind != yaml.SequenceNode {
		return nil, yamlfile.At(node, "%s must be a list, such as [a, b]", what)
	}
	return node.Content, nil
}

// words returns a list of a command's arguments.
func words(node *yaml.Node, what string) ([]string, error) {
	items, err := list(node, what)
	if err != nil {
		return nil, err
	}
	all := make([]string, len(items))
	for i, item := range items {
		if all[i], err = text(item, "each item of "+what); err != nil {
			return nil, err
		}
		if strings.Contains(all[i], "\x00") {
			return nil, yamlfile.At(item, "no command can take an argument with a NUL: pass it through `stdin`")
		}
	}
	return all, nil
}

// mapping decodes a mapping into the struct that v points to.
func mapping(node *yaml.Node, what string, v any) error {
	node = resolved(node)
	if node.Kind != yaml.MappingNode {
		return yamlfile.At(node, "%s must be a mapping of keys to values", what)
	}
	return yamlfile.DecodeNode(node, v)
}

// choice returns the word that a node holds, which must be one of known, or
// "" for a key that was not there.
func choice(node *yaml.Node, what string, known ...string) (string, error) {
	word, err := text(node, what)
	if err == nil && given(node) && !slices.Contains(known, word) {
		err = yamlfile.At(node, "%s cannot be %q; %s", what, word, yamlfile.Suggest(word, known))
	}
	return word, err
}
