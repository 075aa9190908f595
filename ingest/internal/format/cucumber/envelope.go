package cucumber

import (
	"cmp"

	"github.com/asrun-dev/asrun/ingest/internal/format"
)

// An envelope holds one of Cucumber's messages.
type envelope struct {
	Meta *struct {
		ProtocolVersion string `json:"protocolVersion"`
	} `json:"meta"`
	GherkinDocument *struct {
		Feature node `json:"feature"`
	} `json:"gherkinDocument"`
	ParseError     *outcome `json:"parseError"`
	Pickle         *pickle  `json:"pickle"`
	TestRunStarted *struct {
		Timestamp span `json:"timestamp"`
	} `json:"testRunStarted"`
	TestCase         *testCase   `json:"testCase"`
	TestCaseStarted  *tryStarted `json:"testCaseStarted"`
	TestStepFinished *struct {
		Try    string  `json:"testCaseStartedId"`
		Step   string  `json:"testStepId"`
		Result outcome `json:"testStepResult"`
	} `json:"testStepFinished"`
	Attachment       *attachment `json:"attachment"`
	TestCaseFinished *struct {
		Try string `json:"testCaseStartedId"`
	} `json:"testCaseFinished"`
	TestRunHookFinished *struct {
		Result outcome `json:"result"`
	} `json:"testRunHookFinished"`
	TestRunFinished *runFinished `json:"testRunFinished"`
}

// A node is a feature, a rule, a scenario or a row of examples.
type node struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Location struct {
		Line format.LooseNumber `json:"line"`
	} `json:"location"`
	Children []struct {
		Rule     *node `json:"rule"`
		Scenario *node `json:"scenario"`
	} `json:"children"`
	Examples []struct {
		Rows []node `json:"tableBody"`
	} `json:"examples"`
}

// A pickle is a scenario with one row of its examples filled in.
type pickle struct {
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	URI   string   `json:"uri"`
	Nodes []string `json:"astNodeIds"`
	Steps []struct {
		ID   string `json:"id"`
		Text string `json:"text"`
	} `json:"steps"`
}

type testCase struct {
	ID     string `json:"id"`
	Pickle string `json:"pickleId"`
	Steps  []struct {
		ID         string `json:"id"`
		PickleStep string `json:"pickleStepId"`
	} `json:"testSteps"`
}

type tryStarted struct {
	ID      string             `json:"id"`
	Case    string             `json:"testCaseId"`
	Attempt format.LooseNumber `json:"attempt"`
}

type attachment struct {
	Try      string `json:"testCaseStartedId"`
	Name     string `json:"fileName"`
	Type     string `json:"mediaType"`
	Encoding string `json:"contentEncoding"`
	Body     string `json:"body"`
}

type outcome struct {
	Status    string `json:"status"`
	Message   string `json:"message"`
	Duration  span   `json:"duration"`
	Exception *struct {
		Type    string `json:"type"`
		Message string `json:"message"`
		Trace   string `json:"stackTrace"`
	} `json:"exception"`
}

func (o *outcome) text() string {
	if e := o.Exception; e != nil {
		return cmp.Or(format.WithDetail(cmp.Or(o.Message, e.Message), e.Trace), e.Type)
	}
	return o.Message
}

type runFinished struct {
	outcome
	// Success is missing in early versions.
	Success   *bool `json:"success"`
	Timestamp span  `json:"timestamp"`
}

// A span is a duration, or the time since 1970.
type span struct {
	Seconds format.LooseNumber `json:"seconds"`
	Nanos   format.LooseNumber `json:"nanos"`
}

func (s span) millis() float64 { return s.Seconds.Value*1e3 + s.Nanos.Value/1e6 }
