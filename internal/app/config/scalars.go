package config

import (
	"math"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Size is a number of bytes, written like 512MiB.
type Size int64

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	n, err := humanize.ParseBytes(node.Value)
	if err != nil || n == 0 || n > math.MaxInt64/4 {
		return yamlfile.At(node, "%q is not a size: write one such as 512MiB", node.Value)
	}
	*s = Size(n)
	return nil
}

// Count is a whole number above zero.
type Count int

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *Count) UnmarshalYAML(node *yaml.Node) error { return wholeNumber(node, (*int)(c), 1) }

// Keep is the number of runs that a site shows beside those that notes cite.
type Keep int

// UnmarshalYAML implements [yaml.Unmarshaler].
func (k *Keep) UnmarshalYAML(node *yaml.Node) error { return wholeNumber(node, (*int)(k), 0) }

func wholeNumber(node *yaml.Node, n *int, least int) error {
	if node.ShortTag() != "!!int" || node.Decode(n) != nil || *n < least {
		return yamlfile.At(node, "%q is not a whole number of at least %d", node.Value, least)
	}
	return nil
}

// Duration is a length of time above zero, written like 30m.
type Duration time.Duration

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	length, err := time.ParseDuration(node.Value)
	if err != nil || length <= 0 {
		return yamlfile.At(node, "%q is not a length of time: write one with its unit, such as 5s or 30m", node.Value)
	}
	*d = Duration(length)
	return nil
}

// WebURL is an http or https address.
type WebURL string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (w *WebURL) UnmarshalYAML(node *yaml.Node) error {
	if u, err := url.Parse(node.Value); err != nil || !IsURL(node.Value) || u.Host == "" {
		return yamlfile.At(node, "%q is not an address: write one that starts with https://", node.Value)
	}
	*w = WebURL(node.Value)
	return nil
}

// IsURL reports whether a place is an http or https address, and not a path.
func IsURL(place string) bool {
	return strings.HasPrefix(place, "http://") || strings.HasPrefix(place, "https://")
}

// Redact is a list of patterns, or a mapping with `patterns` and `allow`.
type Redact struct {
	Patterns Patterns `yaml:"patterns"`
	// Allow has exact texts in which a token's shape or a pattern's match is harmless.
	Allow []string `yaml:"allow"`
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Redact) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return yamlfile.DecodeNode(node, &r.Patterns)
	}
	type plain Redact
	return yamlfile.DecodeNode(node, (*plain)(r))
}

// Patterns are regular expressions.
type Patterns []pattern

type pattern string

func (p *pattern) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return yamlfile.At(node, "a pattern must be text: put it in single quotes")
	}
	if _, err := regexp.Compile(node.Value); err != nil {
		return yamlfile.At(node, "%v: patterns use Go's RE2 syntax", err)
	}
	*p = pattern(node.Value)
	return nil
}

// Texts returns the patterns as plain strings.
func (p Patterns) Texts() []string {
	texts := make([]string, len(p))
	for i, text := range p {
		texts[i] = string(text)
	}
	return texts
}
