// Package gotest reads the output of go test -json.
package gotest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

var goActions = strings.Fields("start run pause cont pass bench fail output skip attr artifacts build-output build-fail")

// goTest reads go test -json. Packages interleave, so each is held until it ends.
type goTest struct {
	*format.Report
	packages map[string]*goPackage
	ended    map[string]bool
	held     int
	// builds is the compiler's output, and unbuilt the builds that failed and
	// that no package has yet answered for.
	builds  map[string][]byte
	unbuilt map[string]bool
	// other is the lines that are not events.
	other       []byte
	first, last string
}

type goEvent struct {
	Time, Action, Package, Test, Output, ImportPath, FailedBuild string
	Elapsed                                                      format.LooseNumber
}

type goPackage struct {
	cases  []*goCase
	latest map[string]*goCase
	output []byte
}

type goCase struct {
	name, end string
	elapsed   format.LooseNumber
	output    []byte
}

// Sniffer recognises a stream of events.
var Sniffer = format.Sniffer{
	String: func(key string, value []byte) bool {
		return key == "Action" && slices.Contains(goActions, string(value))
	},
	Starts: []string{`{"Time":`},
}

// Read reads a stream of events.
func Read(rep *format.Report) error {
	g := &goTest{Report: rep, packages: map[string]*goPackage{}, ended: map[string]bool{}, builds: map[string][]byte{}, unbuilt: map[string]bool{}}
	before := rep.Failed
	for line := rep.Text.ReadLine(); len(line) > 0; line = rep.Text.ReadLine() {
		if err := g.line(line); err != nil {
			return err
		}
	}
	if g.last == "" && len(rep.Runs()) == 0 && len(g.packages) == 0 && len(g.builds)+len(g.unbuilt) == 0 {
		return errors.New("it does not have one event on each line: give the output of go test -json as it is")
	}
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		if err := g.endPackage(&goEvent{Package: name}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.unbuilt)) {
		if err := g.FailedWithoutCase(before, format.ExtendPath(nil, name), "the build failed", string(g.builds[name])); err != nil {
			return err
		}
	}
	g.Merged().Learn(sink.Facts{StartedAt: g.first, DurationMs: times.Between(g.first, g.last)})
	return g.Merged().Output(format.SuiteOutput(nil, string(g.other), ""))
}

func (g *goTest) line(line []byte) error {
	// Whatever shares the stream may print in front of an event.
	start := bytes.Index(line, []byte(`{"Time":`))
	if start < 0 {
		start = len(line) - len(bytes.TrimLeft(line, " \t\uFEFF"))
	}
	var e goEvent
	rest := line[start:]
	if !bytes.HasPrefix(rest, []byte("{")) {
		return g.otherLine(line)
	}
	err := json.Unmarshal(rest, &e, jsontext.AllowInvalidUTF8(true))
	switch {
	case err == nil && e.Action != "":
		g.other = append(g.other, bytes.TrimSpace(line[:start])...)
		return g.event(&e)
	case err != nil && !bytes.HasSuffix(line, []byte("\n")):
		return format.Truncated("inside an event")
	case err != nil && (bytes.Contains(rest, []byte(`"Action":`)) || bytes.HasPrefix(rest, []byte(`{"Time":`))):
		return fmt.Errorf("line %d: an event is malformed, and could have been a failure: run the tests again", g.Text.Line()-1)
	}
	return g.otherLine(line)
}

// otherLine looks for builds that failed, which were plain text before Go 1.24.
func (g *goTest) otherLine(line []byte) error {
	g.other = append(g.other, line...)
	words := strings.Fields(string(line[:min(len(line), sink.NameBytes)]))
	if g.StartsReport(string(line)) {
		g.Merged().Problem("a report in another format is among Go's events, and was not read: give each report a file of its own")
	}
	if len(words) != 4 || words[0] != "FAIL" || words[3] != "failed]" {
		return nil
	}
	printed := string(g.other)
	g.other = nil
	return g.Add(&evidence.Assertion{Name: words[1], Status: evidence.StatusFailed, NotLoaded: true, Error: format.Message(printed)})
}

func (g *goTest) event(e *goEvent) error {
	g.first, g.last = cmp.Or(g.first, e.Time), cmp.Or(e.Time, g.last)
	switch e.Action {
	case "build-output":
		g.builds[e.ImportPath] = append(g.builds[e.ImportPath], e.Output...)
		return nil
	case "build-fail":
		g.unbuilt[e.ImportPath] = true
		return nil
	}
	p := g.packages[e.Package]
	if p == nil && e.Action == "output" && g.ended[e.Package] {
		g.other = append(g.other, e.Output...) // from a process that outlived its test
		return nil
	}
	if p == nil {
		p = &goPackage{latest: map[string]*goCase{}}
		g.packages[e.Package] = p
	}
	c := p.latest[e.Test]
	ends := e.Action == "pass" || e.Action == "fail" || e.Action == "skip" || e.Action == "bench"
	switch {
	case e.Test == "" && ends:
		return g.endPackage(e)
	case e.Test != "" && (e.Action == "run" || ends && c == nil):
		c = &goCase{name: e.Test}
		p.cases, p.latest[e.Test] = append(p.cases, c), c
		g.held++
	}
	switch {
	case ends && c.end != "fail":
		c.end, c.elapsed = e.Action, e.Elapsed
	case c != nil:
		c.output = append(c.output, e.Output...)
	default:
		p.output = append(p.output, e.Output...)
	}
	return g.CheckHeld(g.held + len(g.packages) - 1)
}

// endPackage records a package. An event without an action stands for the end
// that never came.
func (g *goTest) endPackage(e *goEvent) error {
	p, path, before := g.packages[e.Package], format.ExtendPath(nil, e.Package), g.Failed
	delete(g.packages, e.Package)
	delete(g.unbuilt, e.FailedBuild)
	g.held, g.ended[e.Package] = g.held-len(p.cases), true
	for _, c := range p.cases {
		a := c.assertion(e.Action == "pass")
		a.Path = path
		g.place(a, e.Package)
		if err := g.Add(a); err != nil {
			return err
		}
	}
	printed := string(g.builds[e.FailedBuild]) + string(p.output)
	if e.Action == "fail" && p.crashed() {
		if err := g.StoppedEarly(path, "the test binary panicked or exited early, so some tests may not have run", ""); err != nil {
			return err
		}
	}
	switch {
	case e.Action == "fail" && g.Failed == before:
		return g.Add(&evidence.Assertion{Name: e.Package, Status: evidence.StatusFailed, NotLoaded: e.FailedBuild != "", Error: format.Message(printed)})
	case e.Action == "":
		if err := g.StoppedEarly(path, "the report ends before the package does", ""); err != nil {
			return err
		}
	}
	return g.Merged().Output(format.SuiteOutput(path, printed, ""))
}

// crashed reports whether the binary of a package that failed died on the way.
// One that gets through its tests prints PASS or FAIL on a line of its own.
func (p *goPackage) crashed() bool {
	hasLine := func(output []byte, starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool {
			return bytes.HasPrefix(output, []byte(start)) || bytes.Contains(output, []byte("\n"+start))
		})
	}
	panicked := func(output []byte) bool { return hasLine(output, "panic: ", "fatal error: ") }
	return !hasLine(p.output, "PASS\n", "FAIL\n") &&
		(panicked(p.output) || slices.ContainsFunc(p.cases, func(c *goCase) bool { return c.end == "" || panicked(c.output) }))
}
