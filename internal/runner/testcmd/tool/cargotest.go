package tool

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/toolchain"
)

var _ = register(&Tool{
	Name: "cargo test", Toolchain: toolchain.Rust,
	match: func(program string, args []string) bool { return program == "cargo" && isCargoTest(args) },
	tests: []string{
		"**/tests.rs", "**/test.rs", "**/test_*.rs", "**/*_test.rs", "**/*_tests.rs", "**/testutil*.rs", "**/benches/**", "**/proptest-regressions/**",
		"**/*.stderr", "**/Cargo.toml", "**/.cargo/config", "**/.cargo/config.toml",
	},
	detect: func(c *plan.Command) []string {
		if c.Has(path.Join(c.Dir, "Cargo.toml")) {
			return []string{"cargo", "test", "--workspace", "--no-fail-fast"}
		}
		return nil
	},
	shims: map[string]func(*shim.Call) int{"cargo": interceptCargo},
})

// isCargoTest looks past the toolchain and the options that may come before cargo's command.
func isCargoTest(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case slices.Contains([]string{"--color", "--config", "-C", "-Z"}, word):
			i++
		case !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+"):
			return word == "test" || word == "t"
		}
	}
	return false
}

// interceptCargo saves all that `cargo test` prints. Its stderr names the binary whose
// results follow on stdout, and only one pipe for both keeps their order.
func interceptCargo(call *shim.Call) int {
	printsJUnit := strings.Contains(strings.Join(call.Args, "=")+"=", "--format=junit=")
	if !isCargoTest(call.Args) || printsJUnit || count(call.Args, "--no-run", "--list", "-h", "--help") > 0 {
		return call.Pass()
	}
	return call.Record("cargo-test"+shim.Printed+".txt", func(report *os.File, cmd *exec.Cmd) error {
		printer := &cargoPrinter{
			stdout: os.Stdout, stderr: os.Stderr, starts: regexp.MustCompile(`^ +(Running|Doc-tests) `),
			ends: regexp.MustCompile(`^error: (\w+ failed, to rerun pass |\d+ targets? failed:)`),
		}
		defer printer.Close()
		cmd.Stdout = io.MultiWriter(report, printer)
		cmd.Stderr = cmd.Stdout
		return cmd.Run()
	})
}

// A cargoPrinter parts the two streams again: cargo's lines go to stderr, and the test binaries' to stdout.
type cargoPrinter struct {
	stdout, stderr io.Writer
	// starts and ends match cargo's lines before and after a binary.
	starts, ends *regexp.Regexp
	inBinary     bool
	lines        lineBuffer
}

func (c *cargoPrinter) Write(data []byte) (int, error) {
	for line := range bytes.Lines(c.lines.add(data)) {
		if _, err := c.streamOf(line).Write(line); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Close prints a last line that has no end.
func (c *cargoPrinter) Close() error {
	_, err := c.streamOf(c.lines.rest).Write(c.lines.rest)
	return err
}

func (c *cargoPrinter) streamOf(line []byte) io.Writer {
	text := ansi.StripFormatting(string(line[:min(len(line), 100)]))
	switch {
	case c.starts.MatchString(text):
		c.inBinary = !strings.Contains(text, "Running `") || strings.Contains(string(line), "/deps/") && !strings.Contains(string(line), "--crate-name")
		return c.stderr
	case c.ends.MatchString(text):
		c.inBinary = false
	case strings.HasPrefix(text, "running ") || strings.HasPrefix(text, `{ "type"`): // under --quiet, cargo names no binary
		c.inBinary = true
	case strings.HasPrefix(text, `{"reason"`):
		return c.stdout
	}
	if c.inBinary {
		return c.stdout
	}
	return c.stderr
}
