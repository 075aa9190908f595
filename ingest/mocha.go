package ingest

import (
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// mocha reads Mocha's JSON. It lists the tests, and then lists them again by
// how they ended, so they wait for the end. A hook that failed is only in the
// list of failures.
type mocha struct {
	*jsonReader
	tests, failures, pending, passes []*mochaTest
}

type mochaTest struct {
	Title        looseText         `json:"title"`
	FullTitle    looseText         `json:"fullTitle"`
	File         looseText         `json:"file"`
	Duration     looseNumber       `json:"duration"`
	CurrentRetry looseNumber       `json:"currentRetry"`
	Speed        looseText         `json:"speed"`
	Err          loose[mochaError] `json:"err"`
}

type mochaError struct {
	Message  looseText  `json:"message"`
	Stack    looseText  `json:"stack"`
	Code     looseText  `json:"code"`
	Operator looseText  `json:"operator"`
	Expected looseValue `json:"expected"`
	Actual   looseValue `json:"actual"`
}

func readMocha(j *jsonReader) error {
	m := &mocha{jsonReader: j}
	var stats struct {
		Start    looseText   `json:"start"`
		Duration looseNumber `json:"duration"`
		Failures looseNumber `json:"failures"`
	}
	err := j.fields(map[string]any{
		"stats": &stats, "tests": m.hold(&m.tests), "failures": m.hold(&m.failures), "pending": m.hold(&m.pending), "passes": m.hold(&m.passes),
	})
	if err != nil {
		return err
	}
	j.merged().learn(facts{startedAt: string(stats.Start), durationMs: stats.Duration.millis()})
	before := j.failed
	if err := m.addAll(); err != nil || stats.Failures.value == 0 {
		return err
	}
	return j.failedWithoutCase(before, nil, "the report counts failures, but none of its tests failed", "")
}

func (m *mocha) hold(list *[]*mochaTest) func() error {
	return each(m.jsonReader, func(t *mochaTest) error {
		*list = append(*list, t)
		return m.checkHeld(len(*list))
	})
}

// key is what is the same of a test in each list.
func (t *mochaTest) key() mochaTest {
	key := *t
	if key.Err.is != (mochaError{}) {
		key.Err.is = mochaError{Code: "failed"}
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
		if err := m.add(m.assertion(t, next(t))); err != nil {
			return err
		}
	}
	for _, t := range m.failures {
		if next(t) == evidence.StatusFailed {
			if err := m.add(m.assertion(t, evidence.StatusFailed)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mocha) assertion(t *mochaTest, status evidence.Status) *evidence.Assertion {
	a := &evidence.Assertion{
		Name: string(t.Title), Status: status, File: string(t.File), DurationMs: t.Duration.millis(),
		Path: within(nil, m.relative(string(t.File)), strings.TrimSuffix(string(t.FullTitle), string(t.Title))),
	}
	failedAttempts(a, t.CurrentRetry.value)
	switch e := t.Err.is; {
	case e != mochaError{}:
		fail(a, withDetail(string(e.Message), string(e.Stack)))
		setValues(a, e.Expected.value, e.Actual.value, string(e.Operator))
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
