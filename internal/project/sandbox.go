package project

import (
	"cmp"
	"context"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// SandboxConfig is `sandbox:` in asrun.yaml: a kind, or a mapping.
type SandboxConfig struct {
	Kind   sandbox.Kind   `yaml:"kind"`
	Forbid []sandbox.Kind `yaml:"forbid"`
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *SandboxConfig) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		c.Kind = sandbox.Kind(node.Value)
		return nil
	}
	type mapping SandboxConfig
	return yamlfile.DecodeNode(node, (*mapping)(c))
}

// Backend returns the sandbox of the given kind, or the one that asrun.yaml names if that is "".
func (p *Project) Backend(ctx context.Context, kind sandbox.Kind) (sandbox.Backend, error) {
	backend, err := sandbox.Choose(ctx, sandbox.Config{Kind: cmp.Or(kind, p.Config.Sandbox.Kind), Forbid: p.Config.Sandbox.Forbid})
	return backend, sandboxError(err)
}

// sandboxError marks an error from package sandbox: a sandbox that fails is never a failed test.
func sandboxError(err error) error {
	if sandbox.IsRefusal(err) {
		return Refused.Mark(err)
	}
	return Unfinished.Mark(err)
}

// hidden returns the paths that no sandbox may see.
func (p *Project) hidden() []string {
	return append([]string{p.Path(StateDir), p.Path(".git")}, keyPaths()...)
}
