package runner

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// readDocument parses a fixture's file. JSON has a reader of its own, because
// YAML refuses escaped surrogate pairs and folds some characters inside strings.
func readDocument(name string, data []byte) (*yaml.Node, error) {
	if !strings.EqualFold(path.Ext(name), ".json") {
		root := new(yaml.Node)
		return root, yamlfile.Decode(name, data, root)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	r := jsonReader{data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data)), line: 1}
	root, err := r.node()
	if err == nil {
		if _, end := r.decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = errors.New("more text follows the fixture")
		}
	}
	if err == nil {
		return root, nil
	}
	offset := r.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = max(offset, syntax.ByteOffset), syntax.Err
	}
	return nil, &yamlfile.Error{File: name, Line: r.lineAt(offset), Message: "not valid JSON: " + err.Error()}
}

// A jsonReader turns JSON into the nodes that YAML would give.
type jsonReader struct {
	data    []byte
	decoder *jsontext.Decoder
	// line is the line at the offset counted.
	line    int
	counted int64
}

func (r *jsonReader) lineAt(offset int64) int {
	r.line += bytes.Count(r.data[r.counted:offset], []byte("\n"))
	r.counted = offset
	return r.line
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String(), Line: r.lineAt(r.decoder.InputOffset())}
	switch token.Kind() {
	case '"':
		node.Style, node.Tag = yaml.DoubleQuotedStyle, "!!str"
		return node, nil
	case '{':
		node.Kind, node.Value = yaml.MappingNode, ""
	case '[':
		node.Kind, node.Value = yaml.SequenceNode, ""
	default:
		return node, nil
	}
	for r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		item, err := r.node()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, item)
	}
	_, err = r.decoder.ReadToken()
	return node, err
}

// IsFixture tells a fixture, even a broken one, from other YAML or JSON that
// lies among fixtures, such as a package.json or a test's data.
func IsFixture(name string, data []byte) bool {
	root, err := readDocument(name, data)
	if err != nil {
		return bytes.Contains(data, []byte("assertions"))
	}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if key := root.Content[i].Value; key == "assertions" || key == "variants" || key == "runtime" {
			return true
		}
	}
	return false
}
