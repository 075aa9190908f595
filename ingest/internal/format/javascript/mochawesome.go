package javascript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
)

// MochawesomeSniffer recognises Mochawesome's JSON.
var MochawesomeSniffer = format.Sniffer{
	Parent: "stats",
	Nested: func(key string, _ jsontext.Kind) bool { return key == "testsRegistered" },
}

// mochawesome holds a root suite until it ends, since a title may follow the tests.
type mochawesome struct {
	*format.JSONReader
	held, tests, unrun int
}

type awesomeSuite struct {
	title, file, fullFile format.LooseText
	tests                 []*awesomeTest
	suites                []*awesomeSuite
}

type awesomeTest struct {
	Title    format.LooseText   `json:"title"`
	Duration format.LooseNumber `json:"duration"`
	State    string             `json:"state"`
	Pass     bool               `json:"pass"`
	Fail     bool               `json:"fail"`
	Pending  bool               `json:"pending"`
	Skipped  bool               `json:"skipped"`
	TimedOut format.Loose[bool] `json:"timedOut"`
	Err      format.Loose[struct {
		Message format.LooseText `json:"message"`
		Stack   format.LooseText `json:"estack"`
	}] `json:"err"`
}

// ReadMochawesome reads Mochawesome's JSON.
func ReadMochawesome(j *format.JSONReader) error {
	m, before := &mochawesome{JSONReader: j}, j.Failed
	var stats struct {
		Start      format.LooseText   `json:"start"`
		Duration   format.LooseNumber `json:"duration"`
		Failures   format.LooseNumber `json:"failures"`
		Other      format.LooseNumber `json:"other"`
		Registered format.LooseNumber `json:"testsRegistered"`
	}
	// Before version 4 the one root was under "suites".
	if err := j.Fields(map[string]any{"stats": &stats, "results": func() error { return j.Array(m.root) }, "suites": m.root}); err != nil {
		return err
	}
	j.Merged().Learn(sink.Facts{StartedAt: string(stats.Start), DurationMs: stats.Duration.Millis()})
	switch {
	case stats.Registered.Value > float64(m.tests):
		return j.StoppedEarly(nil, fmt.Sprintf("the report counts %.0f tests, and holds %d", stats.Registered.Value, m.tests), "")
	case m.unrun > 0 && j.Failed > before: // without a failure, --grep left them out
		return j.StoppedEarly(nil, "some tests did not run, as after a failed hook or under --bail", "")
	case stats.Failures.Value+stats.Other.Value > 0:
		return j.FailedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
	}
	return nil
}

func (m *mochawesome) root() error {
	if m.Decoder.PeekKind() == 'f' { // a root with nothing in it is false
		return m.Decoder.SkipValue()
	}
	m.held = 0
	s, err := m.suite()
	if err != nil {
		return err
	}
	return m.add(s, "", nil)
}

func (m *mochawesome) suite() (*awesomeSuite, error) {
	s := &awesomeSuite{}
	hold := func(t *awesomeTest) error {
		s.tests = append(s.tests, t)
		m.held++
		return m.CheckHeld(m.held)
	}
	hooks := format.Each(m.JSONReader, func(t *awesomeTest) error {
		if !t.failed() {
			return nil
		}
		return hold(t)
	})
	return s, m.Fields(map[string]any{
		"title": &s.title, "file": &s.file, "fullFile": &s.fullFile, "beforeHooks": hooks, "afterHooks": hooks,
		"tests": format.Each(m.JSONReader, func(t *awesomeTest) error {
			m.tests++
			return hold(t)
		}),
		"suites": func() error {
			return m.Array(func() error {
				inner, err := m.suite()
				if len(inner.tests)+len(inner.suites) > 0 {
					s.suites = append(s.suites, inner)
				}
				return err
			})
		},
	})
}

func (t *awesomeTest) failed() bool { return t.Fail || t.State == "failed" }

func (m *mochawesome) add(s *awesomeSuite, file string, titles []string) error {
	// file is fullFile without Mocha's working folder, but with the slash after that.
	own := string(s.file)
	if s.file != s.fullFile {
		own = strings.TrimLeft(strings.ReplaceAll(own, `\`, "/"), "/")
	}
	file, titles = cmp.Or(m.Relative(own), file), format.ExtendPath(titles, string(s.title))
	path := slices.Concat(format.ExtendPath(nil, file), titles)
	for _, t := range s.tests {
		a := &evidence.Assertion{Name: string(t.Title), Path: path, File: file, DurationMs: t.Duration.Millis()}
		switch {
		case t.failed():
			format.Fail(a, format.WithDetail(string(t.Err.Value.Message), string(t.Err.Value.Stack)))
			if t.TimedOut.Value {
				a.Reason = evidence.ReasonTimeout
			}
		case t.State == "passed" || t.State == "" && t.Pass:
			a.Status = evidence.StatusPassed
		case t.Pending || t.State == "pending":
			a.Status = evidence.StatusSkipped
		case t.State == "skipped" || t.State == "" && t.Skipped:
			a.Status, a.SkipReason = evidence.StatusSkipped, "not run"
			m.unrun++
		default:
			format.Fail(a, fmt.Sprintf("asrun does not know the state %.50q", t.State))
		}
		if err := m.Add(a); err != nil {
			return err
		}
	}
	for _, inner := range s.suites {
		if err := m.add(inner, file, titles); err != nil {
			return err
		}
	}
	return nil
}
