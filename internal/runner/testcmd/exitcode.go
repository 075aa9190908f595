package testcmd

import (
	"fmt"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// exitReport returns the one assertion of a command that has no report, as harness JSON.
func exitReport(r sandbox.Result) File {
	result := fmt.Sprintf(`"expected": 0, "actual": %d`, r.ExitCode)
	switch {
	case r.TimedOut():
		result = `"status": "failed", "reason": "timeout"`
	case r.Exceeded != "" || r.ExitCode < 0:
		result = `"status": "failed", "reason": "killed"`
	}
	return File{Name: "exit-code.json", Data: fmt.Appendf(nil, `{"asrunHarness": 1, "assertions": [{"name": "exits with 0", %s}]}`+"\n", result)}
}
