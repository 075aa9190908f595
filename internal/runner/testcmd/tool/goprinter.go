package tool

import (
	"bytes"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A goPrinter turns the events of `go test -json` back into roughly what the
// command prints without that flag, for whoever did not ask for it.
type goPrinter struct {
	to      io.Writer
	verbose bool
	partial []byte
	// held is the output of tests that may yet pass, by package and test.
	held map[string]map[string][]byte
}

func (g *goPrinter) Write(data []byte) (int, error) {
	g.partial = append(g.partial, data...)
	end := bytes.LastIndexByte(g.partial, '\n') + 1
	var shown []byte
	for line := range bytes.Lines(g.partial[:end]) {
		shown = append(shown, g.show(line)...)
	}
	g.partial = g.partial[:copy(g.partial, g.partial[end:])]
	_, err := g.to.Write(shown)
	return len(data), err
}

// Close prints what the tests that never ended had to say.
func (g *goPrinter) Close() error {
	shown := g.partial
	for pkg := range g.held {
		shown = append(shown, g.release(pkg)...)
	}
	_, err := g.to.Write(shown)
	return err
}

func (g *goPrinter) show(line []byte) []byte {
	var e struct{ Action, Package, Test, Output string }
	if json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true)) != nil {
		return line
	}
	tests := g.held[e.Package]
	switch {
	case g.verbose || strings.HasPrefix(e.Test, "Benchmark"):
		return []byte(e.Output)
	case e.Output == "PASS\n" && e.Test == "" || strings.HasPrefix(e.Output, "=== "):
	case e.Test == "" && strings.HasPrefix(e.Output, "FAIL"):
		return append(g.release(e.Package), e.Output...)
	case e.Test == "":
		return []byte(e.Output)
	case e.Action == "output":
		if g.held == nil {
			g.held = map[string]map[string][]byte{}
		}
		if tests == nil {
			tests = map[string][]byte{}
			g.held[e.Package] = tests
		}
		// A test that prints without end is shown as it goes.
		const mostHeld = 4 << 20
		if tests[e.Test] = append(tests[e.Test], e.Output...); len(tests[e.Test]) > mostHeld {
			defer delete(tests, e.Test)
			return tests[e.Test]
		}
	case e.Action == "fail":
		defer delete(tests, e.Test)
		return tests[e.Test]
	case e.Action == "pass" || e.Action == "skip":
		delete(tests, e.Test)
	}
	return nil
}

func (g *goPrinter) release(pkg string) []byte {
	var output []byte
	for _, text := range g.held[pkg] {
		output = append(output, text...)
	}
	delete(g.held, pkg)
	return output
}
