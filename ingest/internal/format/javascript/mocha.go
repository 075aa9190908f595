package javascript

import (
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
)

// mocha reads Mocha's JSON. It lists the tests, and then lists them again by
// how they ended, so they wait for the end. A hook that failed is only in the
// list of failures.
type mocha struct {
	*format.JSONReader
	tests, failures, pending, passes []*mochaTest
}

type mochaTest struct {
	Title        format.LooseText         `json:"title"`
	FullTitle    format.LooseText         `json:"fullTitle"`
	File         format.LooseText         `json:"file"`
	Duration     format.LooseNumber       `json:"duration"`
	CurrentRetry format.LooseNumber       `json:"currentRetry"`
	Speed        format.LooseText         `json:"speed"`
	Err          format.Loose[mochaError] `json:"err"`
}

type mochaError struct {
	Message  format.LooseText  `json:"message"`
	Stack    format.LooseText  `json:"stack"`
	Code     format.LooseText  `json:"code"`
	Operator format.LooseText  `json:"operator"`
	Expected format.LooseValue `json:"expected"`
	Actual   format.LooseValue `json:"actual"`
}

// MochaSniffer recognises Mocha's JSON.
var MochaSniffer = format.Sniffer{
	Keys:   func(has func(...string) bool) bool { return has("stats") && has("tests", "passes", "failures") },
	Starts: []string{`  "stats": {`},
}

// ReadMocha reads Mocha's JSON.
func ReadMocha(j *format.JSONReader) error {
	m := &mocha{JSONReader: j}
	var stats struct {
		Start    format.LooseText   `json:"start"`
		Duration format.LooseNumber `json:"duration"`
		Failures format.LooseNumber `json:"failures"`
	}
	err := j.Fields(map[string]any{
		"stats": &stats, "tests": m.hold(&m.tests), "failures": m.hold(&m.failures), "pending": m.hold(&m.pending), "passes": m.hold(&m.passes),
	})
	if err != nil {
		return err
	}
	j.Merged().Learn(sink.Facts{StartedAt: string(stats.Start), DurationMs: stats.Duration.Millis()})
	before := j.Failed
	if err := m.addAll(); err != nil || stats.Failures.Value == 0 {
		return err
	}
	return j.FailedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
}

func (m *mocha) hold(list *[]*mochaTest) func() error {
	return format.Each(m.JSONReader, func(t *mochaTest) error {
		*list = append(*list, t)
		return m.CheckHeld(len(*list))
	})
}

// key is what is the same of a test in each list.
func (t *mochaTest) key() mochaTest {
	key := *t
	if key.Err.Value != (mochaError{}) {
		key.Err.Value = mochaError{Code: "failed"}
	}
	return key
}

func (m *mocha) addAll() error {
	lists := []struct {
		tests  []*mochaTest
		status evidence.Status
	}{{m.failures, evidence.StatusFailed}, {m.pending, evidence.StatusSkipped}, {m.passes, evidence.StatusPassed}}
	ended := map[mochaTest][]evidence.Status{}
	for _, list := range lists {
		for _, t := range list.tests {
			ended[t.key()] = append(ended[t.key()], list.status)
		}
	}
	next := func(t *mochaTest) (status evidence.Status) {
		if left := ended[t.key()]; len(left) > 0 {
			status, ended[t.key()] = left[0], left[1:]
		}
		return status
	}
	for _, t := range m.tests {
		if err := m.Add(m.assertion(t, next(t))); err != nil {
			return err
		}
	}
	for _, t := range m.failures {
		if next(t) == evidence.StatusFailed {
			if err := m.Add(m.assertion(t, evidence.StatusFailed)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mocha) assertion(t *mochaTest, status evidence.Status) *evidence.Assertion {
	a := &evidence.Assertion{
		Name: string(t.Title), Status: status, File: string(t.File), DurationMs: t.Duration.Millis(),
		Path: format.ExtendPath(nil, m.Relative(string(t.File)), strings.TrimSuffix(string(t.FullTitle), string(t.Title))),
	}
	format.PadAttempts(a, t.CurrentRetry.Value)
	switch e := t.Err.Value; {
	case e != mochaError{}:
		format.Fail(a, format.WithDetail(string(e.Message), string(e.Stack)))
		format.SetValues(a, e.Expected.Value, e.Actual.Value, string(e.Operator))
		if e.Code == "ERR_MOCHA_TIMEOUT" {
			a.Reason = evidence.ReasonTimeout
		}
	case status == "" && t.Speed != "":
		a.Status = evidence.StatusPassed
	case status == "":
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonUnfinished
	}
	return a
}
