package ingest

import (
	"bytes"
	"errors"
	"slices"
)

var jsonReaders = map[string]func(*jsonReader) error{
	"ctrf": readCTRF, "harness": readHarness, "jest": readJest, "mocha": readMocha, "playwright": readPlaywright, "repro": readRepro,
}

// errFound ends a search for the format.
var errFound = errors.New("found")

// jsonDocument reads the JSON that comes next if it is a report, and else
// passes by as much of it as is JSON.
func (s *search) jsonDocument(first bool) error {
	var p probe
	s.text.mark = s.text.pos
	err := s.readJSON(p.read)
	start := s.text.mark
	s.text.mark = -1
	if _, past := errors.AsType[limitError](err); past {
		return err
	}
	switch {
	case p.format != "" && start < 0:
		return errTooLate
	case p.format != "":
		s.text.pos = start
		return s.jsonReport(p.format)
	case errors.Is(err, errTruncated) && (s.format != "" || p.keys != nil):
		return err
	case first && err == nil && slices.Contains(p.keys, "assertions"):
		return errors.New(`it has "assertions" but no format version: if it is harness JSON, add "asrunHarness": 1`)
	case first && err == nil:
		s.other = "JSON of another kind"
	case first:
		s.broken = err
	}
	if start >= 0 {
		size := max(1, s.text.pos-start)
		s.text.pos = start
		s.pass(size)
	}
	return nil
}

func (s *search) jsonReport(format string) error {
	if format == "gotest" {
		return s.readLines(format, readGoTest)
	}
	if err := s.begin(format); err != nil {
		return err
	}
	return s.readJSON(jsonReaders[format])
}

// A probe tells a format from the keys of an object, in whatever order.
type probe struct {
	keys   []string
	format string
}

func (p *probe) read(j *jsonReader) error {
	if j.dec.PeekKind() != '{' {
		return j.dec.SkipValue()
	}
	return j.object(func(key string) error {
		if len(p.keys) < 100 {
			p.keys = append(p.keys, key)
		}
		if p.format = p.byKeys(); p.format != "" {
			return errFound
		}
		return p.byValue(j, key)
	})
}

func (p *probe) byKeys() string {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(p.keys, key) })
	}
	switch {
	case has("asrunHarness"):
		return "harness"
	case has("testHash"):
		return "repro"
	case has("numTotalTests", "numTotalTestSuites", "numFailedTestSuites"), has("testResults") && has("success"):
		return "jest"
	case has("suites") && has("config", "errors"):
		return "playwright"
	case has("stats") && has("tests", "passes", "failures"):
		return "mocha"
	}
	return ""
}

func (p *probe) byValue(j *jsonReader, key string) error {
	kind := j.dec.PeekKind()
	if key == "results" && kind == '{' {
		return j.object(func(key string) error {
			if key == "tool" && j.dec.PeekKind() == '{' || key == "tests" && j.dec.PeekKind() == '[' {
				p.format = "ctrf"
				return errFound
			}
			return j.dec.SkipValue()
		})
	}
	if kind != '"' {
		return j.dec.SkipValue()
	}
	value, err := j.dec.ReadValue()
	switch {
	case err != nil:
		return err
	case key == "Action" && slices.Contains(goActions, string(value[1:len(value)-1])):
		p.format = "gotest"
	case key == "reportFormat" && string(value) == `"CTRF"`:
		p.format = "ctrf"
	case key == "output" && bytes.Contains(value, []byte("testHash")):
		p.format = "repro"
	default:
		return nil
	}
	return errFound
}
