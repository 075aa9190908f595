package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Command is a program and its arguments. It may be written as a list of
// those, or as one would type it.
type Command []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	err := (*Texts)(c).UnmarshalYAML(node)
	if err == nil && node.Kind == yaml.ScalarNode {
		*c = typed(strings.TrimSpace(node.Value))
	}
	return err
}

// typed returns a command line's words, or a call of sh where it needs more than splitting.
func typed(line string) Command {
	if strings.Contains(line, "\n") {
		return Command{"sh", "-ec", line} // a line that fails must not be hidden by the next
	}
	builtins := []string{".", ":", "cd", "command", "eval", "exec", "exit", "export", "set", "source", "time", "ulimit", "umask", "unset"}
	words, plain := splitWords(line)
	if !plain || len(words) > 0 && (strings.Contains(words[0], "=") || slices.Contains(builtins, words[0])) {
		return Command{"sh", "-c", line}
	}
	return words
}

// splitWords splits a line as sh does, if it has nothing but words and quotes.
func splitWords(line string) (words []string, plain bool) {
	var quote rune
	inWord := false
	for _, r := range line {
		switch {
		case quote == 0 && (r == ' ' || r == '\t'):
			inWord = false
			continue
		case quote == 0 && strings.ContainsRune("|&;<>()*?[]{}#~!", r), quote != '\'' && strings.ContainsRune("$`\\", r):
			return nil, false
		case !inWord:
			words, inWord = append(words, ""), true
		}
		switch {
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		default:
			words[len(words)-1] += string(r)
		}
	}
	return words, quote == 0
}
