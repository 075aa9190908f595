package tool

import (
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/gocache"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{
	Name: "go test", Toolchain: toolchain.Go,
	match: func(program string, args []string) bool { return program == "go" && goTestFlags(args) > 0 },
	tests: []string{
		"**/*_test.go", "**/*test/**", "**/testenv/**", "**/testing.go", "**/testutil*.go", "**/test{,_}helper*.go", "**/mock_*.go", "**/*_mock.go",
	},
	detect: func(c *plan.Command) []string {
		if c.Has(path.Join(c.Dir, "go.mod")) && slices.ContainsFunc(c.Files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			return []string{"go", "test", "./..."}
		}
		return nil
	},
	shims: map[string]func(*shim.Call) int{"go": interceptGo},
})

// goTestFlags returns where the flags of `go test` begin, or 0 for another command.
// It allows for -C, which must be the first flag, before or after "test".
func goTestFlags(args []string) int {
	skip := 0
	skipChdir := func() {
		if skip < len(args) && strings.HasPrefix(args[skip], "-C=") {
			skip++
		} else if skip+1 < len(args) && args[skip] == "-C" {
			skip += 2
		}
	}
	if skipChdir(); skip >= len(args) || args[skip] != "test" {
		return 0
	}
	skip++
	skipChdir()
	return skip
}

// interceptGo saves the events of `go test -json`, and prints what the command asked for.
func interceptGo(call *shim.Call) int {
	at := goTestFlags(call.Args)
	if at == 0 || count(call.Args, "-c", "-list", "-n", "-h", "-help") > 0 {
		return call.Pass()
	}
	gocache.Note(call.Args)
	if count(call.Args, "-json", "--json") > 0 {
		return call.Record("go-test"+shim.Printed+".jsonl", func(report *os.File, cmd *exec.Cmd) error {
			cmd.Stdout = io.MultiWriter(report, os.Stdout)
			return cmd.Run()
		})
	}
	call.Args = slices.Insert(call.Args, at, "-json")
	return call.Record("go-test.jsonl", func(report *os.File, cmd *exec.Cmd) error {
		printer := &goPrinter{to: os.Stdout, verbose: count(call.Args, "-v") > 0}
		defer printer.Close()
		cmd.Stdout = io.MultiWriter(report, printer)
		return cmd.Run()
	})
}
