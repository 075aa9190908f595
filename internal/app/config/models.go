package config

import (
	"cmp"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/agent/proxy"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Models is `models:` in asrun.yaml.
type Models struct {
	// Default is the model to use where no flag names one.
	Default   modelName `yaml:"default"`
	MaxTokens Count     `yaml:"max-tokens"`
	Prices    prices    `yaml:"prices"`
}

// Find returns the model with this name, or the default model for "".
func (c Models) Find(name string) (proxy.Model, error) {
	catalog := proxy.Catalog{Prices: c.Prices, MaxTokens: int64(c.MaxTokens), Getenv: os.Getenv}
	return catalog.Find(cmp.Or(name, string(c.Default), "anthropic/claude-sonnet-5-5"))
}

// A modelName is PROVIDER/NAME.
type modelName string

func (n *modelName) UnmarshalYAML(node *yaml.Node) error {
	name, err := proxy.FullName(node.Value)
	if err != nil {
		return yamlfile.At(node, "%v", err)
	}
	*n = modelName(name)
	return nil
}

type prices map[string]evidence.Price

// UnmarshalYAML fills in cache prices that are left out with the highest usual
// ones: the input price for a read, and twice that for a write.
func (p *prices) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return yamlfile.At(node, "`prices` must be a mapping, such as {groq/some-model: {input: 0.15, output: 0.60}}")
	}
	*p = prices{}
	for pair := range slices.Chunk(node.Content, 2) {
		var name modelName
		var fields struct {
			Input      *dollars `yaml:"input"`
			Output     *dollars `yaml:"output"`
			CacheRead  *dollars `yaml:"cache-read"`
			CacheWrite *dollars `yaml:"cache-write"`
		}
		if err := cmp.Or(name.UnmarshalYAML(pair[0]), yamlfile.DecodeNode(pair[1], &fields)); err != nil {
			return err
		}
		if _, repeated := (*p)[string(name)]; repeated || fields.Input == nil || fields.Output == nil {
			return yamlfile.At(pair[0], "%s needs one price, with `input` and `output` in dollars for a million tokens", name)
		}
		(*p)[string(name)] = evidence.Price{
			Input: evidence.Money(*fields.Input), Output: evidence.Money(*fields.Output),
			CacheRead:  evidence.Money(*cmp.Or(fields.CacheRead, fields.Input)),
			CacheWrite: evidence.Money(*cmp.Or(fields.CacheWrite, new(*fields.Input*2))),
		}
	}
	return nil
}

type dollars evidence.Money

func (d *dollars) UnmarshalYAML(node *yaml.Node) error {
	amount, err := evidence.ParseMoney(node.Value)
	if err != nil || amount > proxy.MostPrice/2 {
		return yamlfile.At(node, "%q is not a price: write dollars for a million tokens, such as 0.25", node.Value)
	}
	*d = dollars(amount)
	return nil
}
