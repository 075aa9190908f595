// Package dotnet reads the XML reports of .NET: TRX, NUnit and xUnit.net.
package dotnet

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// trx reads Visual Studio's test results. A result's class is among the
// definitions, which mostly come later, so results wait for the end.
type trx struct {
	format.XMLReader
	results []trxResult
	// classes and assemblies are by the id of a test.
	classes, assemblies map[string]string
	// folder is where the run's attachments are, beside the report.
	folder string
	// outcome and errors are of the run as a whole.
	outcome string
	errors  []string
	// counted is set when the summary counts failures.
	counted bool
}

type trxResult struct {
	testID string
	*evidence.Assertion
}

// TRXSniffer recognises Visual Studio's test results.
var TRXSniffer = format.Sniffer{
	Root: func(root *format.Element) bool { return root.Name == "TestRun" },
	Tags: []string{"TestRun"},
}

// ReadTRX reads Visual Studio's test results.
func ReadTRX(x format.XMLReader, root *format.Element) error {
	t := &trx{XMLReader: x, classes: map[string]string{}, assemblies: map[string]string{}}
	before := x.Failed
	var known sink.Facts
	err := x.Each(root, func(section *format.Element) error {
		switch section.Name {
		case "Times":
			known = sink.Facts{StartedAt: section.Attr("start"), DurationMs: times.Between(section.Attr("start"), section.Attr("finish"))}
		case "ResultSummary":
			t.outcome = section.Attr("outcome")
		}
		return x.Each(section, func(e *format.Element) error {
			if err := x.Load(e); err != nil {
				return err
			}
			return t.part(section.Name, e)
		})
	})
	if err != nil {
		return err
	}
	x.Merged().Learn(known)
	for i, result := range t.results {
		class := t.classes[result.testID]
		result.Name, result.Path = strings.TrimPrefix(result.Name, class+"."), format.ExtendPath(format.ExtendPath(nil, class), result.Path...)
		x.SetAssembly(t.assemblies[result.testID])
		if err := x.Add(result.Assertion); err != nil {
			return err
		}
		t.results[i] = trxResult{}
	}
	switch detail := strings.Join(t.errors, "\n"); {
	case slices.Contains([]string{"Aborted", "Disconnected", "InProgress", "PassedButRunAborted"}, t.outcome) || strings.Contains(detail, "test run was aborted"):
		return x.StoppedEarly(nil, "the test run did not finish", detail)
	case t.counted || len(t.errors) > 0 || slices.Contains([]string{"Failed", "Error", "Timeout"}, t.outcome):
		return x.FailedWithoutCase(before, nil, "the test run failed", detail)
	}
	return nil
}

func (t *trx) part(section string, e *format.Element) error {
	switch {
	case section == "Results":
		return t.result(e, e.Attr("testId"), nil)
	case section == "TestDefinitions":
		class, _, _ := strings.Cut(e.Child("TestMethod").Attr("className"), ", ")
		t.classes[strings.Clone(e.Attr("id"))] = strings.Clone(class)
		t.assemblies[strings.Clone(e.Attr("id"))] = strings.Clone(cmp.Or(e.Attr("storage"), e.Child("TestMethod").Attr("codeBase")))
	case e.Name == "Deployment":
		t.folder = e.Attr("runDeploymentRoot")
	case e.Name == "Output":
		return t.Merged().Output(format.SuiteOutput(nil, e.TextOf("StdOut"), e.TextOf("StdErr")))
	case e.Name == "Counters" && format.Number(e.Attr("failed"))+format.Number(e.Attr("error"))+format.Number(e.Attr("timeout"))+format.Number(e.Attr("aborted")) > 0:
		t.counted = true
	case e.Name == "RunInfos":
		for _, info := range e.Children {
			// The xUnit.net adapter repeats each failed test here.
			switch text := info.TextOf("Text"); {
			case info.Attr("outcome") != "Error" || strings.HasSuffix(text, "[FAIL]"):
			case strings.HasPrefix(text, "Exit code indicates failure: '2'"):
				t.counted = true // to Microsoft.Testing.Platform, 2 means that a test failed
			default:
				t.errors = append(t.errors, text)
			}
		}
	}
	return nil
}

// result holds the leaves of e, which has inner results if it is data-driven.
func (t *trx) result(e *format.Element, testID string, parents []string) error {
	a, inner := t.assertion(e), e.ChildrenOf("InnerResults")
	if len(inner) == 0 {
		a.Path = parents
		t.results = append(t.results, trxResult{strings.Clone(testID), a})
		return t.CheckHeld(len(t.results))
	}
	first := len(t.results)
	for _, child := range inner {
		if err := t.result(child, testID, format.ExtendPath(parents, a.Name)); err != nil {
			return err
		}
	}
	if a.Status == evidence.StatusFailed && !slices.ContainsFunc(t.results[first:], func(r trxResult) bool { return r.Status == a.Status }) {
		t.errors = append(t.errors, format.WithDetail(a.Name+" failed", a.Error))
	}
	return nil
}

func (t *trx) assertion(e *format.Element) *evidence.Assertion {
	a := &evidence.Assertion{
		Name: strings.Clone(e.Attr("testName")), DurationMs: clockDuration(e.Attr("duration")),
		Stdout: format.TextOf(e, "Output", "StdOut"), Stderr: format.TextOf(e, "Output", "StdErr"),
	}
	info := e.Child("Output", "ErrorInfo")
	switch outcome := e.Attr("outcome"); outcome {
	case "Passed", "PassedButRunAborted", "Completed", "Warning":
		a.Status = evidence.StatusPassed
	case "NotExecuted", "Inconclusive":
		a.Status, a.SkipReason = evidence.StatusSkipped, info.TextOf("Message")
	default:
		format.Fail(a, format.WithDetail(info.TextOf("Message"), info.TextOf("StackTrace")))
		if outcome == "Timeout" {
			a.Reason = evidence.ReasonTimeout
		} else if slices.Contains([]string{"Aborted", "Disconnected", "InProgress", "Pending"}, outcome) {
			a.Reason = evidence.ReasonUnfinished
		}
	}
	for _, file := range e.ChildrenOf("ResultFiles") {
		name := strings.ReplaceAll(file.Attr("path"), `\`, "/")
		if !path.IsAbs(name) && !strings.Contains(name, ":") && t.folder != "" {
			name = path.Join(t.folder, "In", cmp.Or(e.Attr("relativeResultsDirectory"), e.Attr("executionId")), name)
		}
		a.Attachments = append(a.Attachments, name)
	}
	return a
}

// clockDuration reads HH:MM:SS.fffffff.
func clockDuration(text string) *float64 {
	parts := strings.Split(text, ":")
	if len(parts) != 3 || times.Seconds(parts[2]) == nil {
		return nil
	}
	return times.Sum(times.Seconds(parts[2]), new((float64(format.Number(parts[0]))*60+float64(format.Number(parts[1])))*60_000))
}
