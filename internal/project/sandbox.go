package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// localImageVariable is the one switch that allows an image that is not pinned.
const localImageVariable = "ASRUN_LOCAL_IMAGE"

// SandboxConfig is `sandbox:` in asrun.yaml: a kind, or a mapping.
type SandboxConfig struct {
	Kind   sandboxKind   `yaml:"kind"`
	Forbid []sandboxKind `yaml:"forbid"`

	Image      string   `yaml:"image"`
	Dockerfile string   `yaml:"dockerfile"`
	Inputs     []string `yaml:"inputs"`
	Engine     string   `yaml:"engine"`
	Runtime    string   `yaml:"runtime"`

	Vercel struct {
		Image    string   `yaml:"image"`
		Region   string   `yaml:"region"`
		VCPUs    Count    `yaml:"vcpus"`
		Lifetime Duration `yaml:"lifetime"`
	} `yaml:"vercel"`
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *SandboxConfig) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return c.Kind.UnmarshalYAML(node)
	}
	type mapping SandboxConfig
	if err := yamlfile.DecodeNode(node, (*mapping)(c)); err != nil {
		return err
	}
	switch engines := []string{"docker", "podman"}; {
	case c.Engine != "" && !slices.Contains(engines, c.Engine):
		return yamlfile.At(node, "sandbox.engine is %q; %s", c.Engine, yamlfile.Suggest(c.Engine, engines))
	case slices.Contains(c.Forbid, sandboxKind(sandbox.Auto)):
		return yamlfile.At(node, "sandbox.forbid names auto, which is no sandbox: name the ones to forbid")
	}
	return nil
}

type sandboxKind sandbox.Kind

func (k *sandboxKind) UnmarshalYAML(node *yaml.Node) error {
	if err := checkKind(sandbox.Kind(node.Value)); err != nil {
		return yamlfile.At(node, "%v", err)
	}
	*k = sandboxKind(node.Value)
	return nil
}

func checkKind(kind sandbox.Kind) error {
	known := []string{string(sandbox.Auto)}
	for _, k := range sandbox.Kinds() {
		known = append(known, string(k))
	}
	if !slices.Contains(known, string(kind)) {
		return fmt.Errorf("there is no sandbox %q; %s", kind, yamlfile.Suggest(string(kind), known))
	}
	return nil
}

// sandboxConfig returns the project's settings for that kind, or for its own if
// that is "". A nil Project has the defaults.
func (p *Project) sandboxConfig(kind sandbox.Kind) sandbox.Config {
	if p == nil {
		return sandbox.Config{Kind: cmp.Or(kind, sandbox.Auto)}
	}
	c := p.Config.Sandbox
	cfg := sandbox.Config{
		Kind: cmp.Or(kind, sandbox.Kind(c.Kind), sandbox.Auto),
		Docker: sandbox.DockerConfig{
			Dir: p.Dir, Image: c.Image, Dockerfile: c.Dockerfile, Inputs: c.Inputs, Engine: c.Engine, Runtime: c.Runtime,
			LocalBuild: os.Getenv(localImageVariable) == "1",
		},
		Vercel: sandbox.VercelConfig{
			Image: c.Vercel.Image, Region: c.Vercel.Region, VCPUs: int(c.Vercel.VCPUs), Lifetime: time.Duration(c.Vercel.Lifetime),
		},
	}
	for _, forbidden := range c.Forbid {
		cfg.Forbid = append(cfg.Forbid, sandbox.Kind(forbidden))
	}
	return cfg
}

// Backend returns the sandbox of the given kind, or the one that asrun.yaml names if that is "".
func (p *Project) Backend(ctx context.Context, kind sandbox.Kind) (sandbox.Backend, error) {
	return p.choose(ctx, p.sandboxConfig(kind))
}

// PinnedBackend is Backend for work that a model drives, which never accepts an
// image that is not pinned.
func (p *Project) PinnedBackend(ctx context.Context, kind sandbox.Kind) (sandbox.Backend, error) {
	cfg := p.sandboxConfig(kind)
	asked := cfg.Docker.LocalBuild
	cfg.Docker.LocalBuild = false
	backend, err := p.choose(ctx, cfg)
	if asked && errors.Is(err, sandbox.ErrNotPinned) {
		err = fmt.Errorf("%w\n%s does not apply to work that a model drives", err, localImageVariable)
	}
	return backend, err
}

func (p *Project) choose(ctx context.Context, cfg sandbox.Config) (sandbox.Backend, error) {
	if err := checkKind(cfg.Kind); err != nil {
		return nil, err
	}
	backend, err := sandbox.Choose(ctx, cfg)
	if err == nil && sandbox.IsLocalBuild(backend) {
		p.warnf("%s is set, so the sandbox uses a local image that is not pinned; its runs are marked so", localImageVariable)
	}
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
	paths := append(keyPaths(), p.Path(StateDir))
	// The repository may begin above the project.
	for dir := p.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, ".git"))
	}
	return paths
}
