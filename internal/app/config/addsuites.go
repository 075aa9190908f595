package config

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// WithSuites returns the text of asrun.yaml with the names, commands and folders
// of more suites, last under `suites:`. It keeps the comments, and the layout too
// unless the file or its `suites` is written in braces.
func WithSuites(text []byte, suites []Suite) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	added := &yaml.Node{Kind: yaml.MappingNode}
	for _, s := range suites {
		added.Content = append(added.Content, scalar(s.Name), s.node())
	}
	top := &yaml.Node{}
	if len(document.Content) > 0 {
		top = document.Content[0]
	}
	at := 0
	for at < len(top.Content) && top.Content[at].Value != "suites" {
		at += 2
	}
	var edited []byte
	switch {
	case top.Style == yaml.FlowStyle && at == len(top.Content):
		top.Style, top.Content = 0, append(top.Content, scalar("suites"), added)
		edited = encode(&document, "")
	case at == len(top.Content):
		edited = insert(text, math.MaxInt, append([]byte("\nsuites:\n"), encode(added, "  ")...))
	case top.Style == yaml.FlowStyle || top.Content[at+1].Style == yaml.FlowStyle || top.Content[at+1].Value != "":
		had := top.Content[at+1]
		added.Content, added.HeadComment, added.FootComment = append(had.Content, added.Content...), had.HeadComment, had.FootComment
		top.Content[at].LineComment = cmp.Or(top.Content[at].LineComment, had.LineComment)
		top.Style, top.Content[at+1] = 0, added
		edited = encode(&document, "")
	default:
		indent := 2
		if had := top.Content[at+1].Content; len(had) > 0 {
			indent = had[0].Column - 1
		}
		edited = insert(text, endOfBlock(text, top.Content[at].Line), encode(added, strings.Repeat(" ", indent)))
	}
	if c, err := Parse(edited); err != nil || slices.ContainsFunc(suites, func(s Suite) bool { return c.Suites.Named(s.Name) == nil }) {
		return nil, fmt.Errorf("%s is laid out in a way that asrun cannot add to. Put this under `suites:` yourself:\n%s", File, encode(added, "  "))
	}
	return edited, nil
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (s Suite) node() *yaml.Node {
	command := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, word := range s.Command {
		command.Content = append(command.Content, scalar(word))
	}
	node := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("command"), command}}
	if path.Clean(s.Dir) != "." {
		node.Content = append(node.Content, scalar("dir"), scalar(s.Dir))
	}
	return node
}

func encode(node *yaml.Node, indent string) (text []byte) {
	var plain bytes.Buffer
	encoder := yaml.NewEncoder(&plain)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // the result is parsed again
	for line := range bytes.Lines(plain.Bytes()) {
		text = append(append(text, indent...), line...)
	}
	return text
}

// endOfBlock returns the last indented line under a top-level key. Lines count from 1.
func endOfBlock(text []byte, keyLine int) int {
	end := keyLine
	for i, line := range strings.Split(string(text), "\n")[keyLine:] {
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
		case line[0] != ' ':
			return end
		default:
			end = keyLine + i + 1
		}
	}
	return end
}

// insert puts more after a line, with the text's own kind of line end.
func insert(text []byte, line int, more []byte) []byte {
	lines := slices.Collect(bytes.Lines(text))
	line = min(line, len(lines))
	if line > 0 && !bytes.HasSuffix(lines[line-1], []byte("\n")) {
		more = append([]byte("\n"), more...)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		more = bytes.ReplaceAll(more, []byte("\n"), []byte("\r\n"))
	}
	return bytes.Join(slices.Insert(lines, line, more), nil)
}
