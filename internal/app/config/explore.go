package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/agent/explore"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Explore is `explore:` in asrun.yaml.
type Explore struct {
	Command []string `yaml:"command"`
	// Programs are those that the explorer and the app start, such as a browser.
	Programs []string          `yaml:"programs"`
	Env      Variables         `yaml:"env"`
	Read     []string          `yaml:"read"`
	Limits   ProcessLimits     `yaml:"limits"`
	App      App               `yaml:"app"`
	Charters string            `yaml:"charters"`
	Targets  map[string]target `yaml:"targets"`
	Personas map[string]string `yaml:"personas"`
}

// Cast returns the built-in targets and personas, with the project's own added.
func (c Explore) Cast() explore.Cast {
	cast := explore.DefaultCast()
	for name, target := range c.Targets {
		cast.Targets[name] = explore.Target(target)
	}
	for name, manner := range c.Personas {
		cast.Personas[name] = strings.TrimSpace(manner)
	}
	return cast
}

// App describes the app under exploration.
type App struct {
	Command []string  `yaml:"command"`
	Port    appPort   `yaml:"port"`
	Model   modelName `yaml:"model"`
	Mode    AppMode   `yaml:"mode"`
}

// AppMode says who answers the app's own calls to a model.
type AppMode string

// The modes.
const (
	AppReal AppMode = "real"
	AppMock AppMode = "mock"
	// AppAuto is real, unless one probe finds the provider busy.
	AppAuto AppMode = "auto"
)

// Known reports whether m is one of the modes.
func (m AppMode) Known() bool { return slices.Contains([]AppMode{AppReal, AppMock, AppAuto}, m) }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (m *AppMode) UnmarshalYAML(node *yaml.Node) error {
	*m = AppMode(node.Value)
	if !m.Known() {
		return yamlfile.At(node, "the app's mode is %q: use real, mock or auto", node.Value)
	}
	return nil
}

type appPort int

func (p *appPort) UnmarshalYAML(node *yaml.Node) error {
	if err := wholeNumber(node, (*int)(p), 1024); err != nil {
		return err
	}
	if *p > 65535 || *p == explore.ExplorerPort || *p == explore.AppPort {
		return yamlfile.At(node, "the app cannot have port %d: choose another, up to 65535", *p)
	}
	return nil
}

// A target is written like 820x1180.
type target explore.Target

func (t *target) UnmarshalYAML(node *yaml.Node) error {
	width, height, _ := strings.Cut(node.Value, "x")
	for size, text := range map[*int]string{&t.Width: width, &t.Height: height} {
		if wholeNumber(&yaml.Node{Kind: yaml.ScalarNode, Value: text}, size, 1) != nil || *size > 8000 {
			return yamlfile.At(node, "a target is a width and a height of up to 8000: write one such as 820x1180")
		}
	}
	return nil
}
