package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Exec is what `asrun exec` lets into the sandbox beyond the git-listed files.
type Exec struct {
	Env     Variables `yaml:"env"`
	Read    []string  `yaml:"read"`
	Write   []string  `yaml:"write"`
	Network bool      `yaml:"network"`
}

// Variables holds NAME, to pass the host's value on, or NAME=value. It may be
// written as a list of those, or as a mapping.
type Variables []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (v *Variables) UnmarshalYAML(node *yaml.Node) error {
	width := map[yaml.Kind]int{yaml.SequenceNode: 1, yaml.MappingNode: 2}[node.Kind]
	if width == 0 {
		return yamlfile.At(node, "`env` must be a list, such as [DATABASE_URL, TZ=UTC]")
	}
	for nodes := range slices.Chunk(node.Content, width) {
		entry, last := nodes[0].Value, nodes[width-1]
		if width == 2 && last.ShortTag() != "!!null" {
			entry += "=" + last.Value
		}
		if last.Kind != yaml.ScalarNode || !isVariable(entry) {
			return yamlfile.At(nodes[0], "each item of `env` must be NAME or NAME=value")
		}
		*v = append(*v, entry)
	}
	return nil
}

func isVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name != "" && !strings.ContainsAny(name, " *") && !strings.Contains(entry, "\x00")
}

// Check is for entries that come from a flag, and not from asrun.yaml.
func (v Variables) Check(flag string) error {
	if slices.ContainsFunc(v, func(entry string) bool { return !isVariable(entry) }) {
		return fmt.Errorf("each %s must be NAME or NAME=value", flag)
	}
	return nil
}

// Place names a setting in an error: a flag, or a key of asrun.yaml.
func Place(key string) string {
	if strings.HasPrefix(key, "--") {
		return key
	}
	return File + ": " + key
}

// Given returns the entries whose values are written in asrun.yaml.
func (v Variables) Given() []string {
	return slices.DeleteFunc(slices.Clone(v), func(entry string) bool { return !strings.Contains(entry, "=") })
}

// Resolve returns the variables that have a value, as NAME=value, and their names.
// It refuses to pass on the signing key or its password. key names the setting in errors.
func (v Variables) Resolve(key string) (pairs, names []string, err error) {
	keyHolder, _ := strings.CutPrefix(os.Getenv(KeyVariable), "env://")
	for _, entry := range v {
		name, value, ok := strings.Cut(entry, "=")
		if !ok && (name == KeyVariable || name == PasswordVariable || name == keyHolder) {
			return nil, nil, fmt.Errorf("%s names %s, with which the tests could sign their own runs: remove it", Place(key), name)
		}
		if !ok {
			value, ok = os.LookupEnv(name)
		}
		if ok {
			pairs, names = append(pairs, name+"="+value), append(names, name)
		}
	}
	return pairs, names, nil
}
