package tool

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
)

// saveFault writes a report for a runner that makes the verdict an error, and says why.
func saveFault(runner, why string) error {
	data, err := json.Marshal(struct {
		Version    int      `json:"asrunHarness"`
		Errors     []string `json:"errors"`
		Assertions []string `json:"assertions"`
	}{Version: 1, Errors: []string{strings.ToValidUTF8(why, "\uFFFD")}})
	if err != nil {
		return err
	}
	return os.WriteFile(shim.FileName(runner+".json"), data, 0o644)
}

// refuse stands in for a runner that must not start, and returns its exit code.
func refuse(runner, why string) int {
	if err := saveFault(runner, why); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s (%v)\n", runner, why, err)
	}
	return 1
}
