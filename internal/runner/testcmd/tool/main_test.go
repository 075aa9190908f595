package tool_test

import (
	"os"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

func TestMain(m *testing.M) { suitetest.Main(m) }

type files = suitetest.Files

func withNodeModules(t *testing.T, c *testcmd.Command) *testcmd.Command {
	t.Helper()
	modules := os.Getenv("ASRUN_TEST_NODE_MODULES")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_NODE_MODULES names no node_modules with Vitest and Jest")
	}
	if err := os.Symlink(modules, c.Host("node_modules")); err != nil {
		t.Fatal(err)
	}
	return c
}
