package suite

import (
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

// A Plugin is a file that makes pytest or Vitest write harness JSON.
type Plugin = tool.Plugin

// Plugins returns the plug-ins that [Run] uses.
func Plugins() []Plugin { return tool.Plugins() }

// WritePlugin saves a plug-in. It replaces no file.
func WritePlugin(plugin Plugin, path string) error { return disk.Create(path, plugin.Source(), 0o644) }
