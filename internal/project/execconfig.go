package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// ExecConfig is what `asrun exec` lets into the sandbox beyond the git-listed files.
type ExecConfig struct {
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
		name, _, _ := strings.Cut(entry, "=")
		if last.Kind != yaml.ScalarNode || name == "" || strings.ContainsAny(name, " *") || strings.Contains(entry, "\x00") {
			return yamlfile.At(nodes[0], "each item of `env` must be NAME or NAME=value")
		}
		*v = append(*v, entry)
	}
	return nil
}

// given returns the variables whose values stand in asrun.yaml.
func (v Variables) given() []string {
	return slices.DeleteFunc(slices.Clone(v), func(entry string) bool { return !strings.Contains(entry, "=") })
}

// resolve returns the variables that have a value, as NAME=value, and their names.
func (v Variables) resolve(key string) (pairs, names []string, err error) {
	keyHolder, _ := strings.CutPrefix(os.Getenv(keyVariable), "env://")
	for _, entry := range v {
		name, value, ok := strings.Cut(entry, "=")
		if !ok && (name == keyVariable || name == passwordVariable || name == keyHolder) {
			return nil, nil, fmt.Errorf("%s: %s names %s, with which the tests could sign their own runs: remove it", ConfigFile, key, name)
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

// hostPaths returns the absolute form of the paths under one key of asrun.yaml.
func (p *Project) hostPaths(key string, names []string) ([]string, error) {
	paths := make([]string, len(names))
	for i, name := range names {
		if paths[i] = p.Path(name); strings.HasPrefix(name, "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, err
			}
			paths[i] = filepath.Join(home, name[2:])
		}
		if _, err := os.Stat(paths[i]); err != nil {
			return nil, fmt.Errorf("%s: %s names %s, which does not exist: create it, or take it off the list", ConfigFile, key, name)
		}
		if inProject, inside := p.nameOf(paths[i]); inside {
			paths[i] = filepath.Join(disk.RealPath(p.Dir), inProject)
		}
	}
	return paths, nil
}
