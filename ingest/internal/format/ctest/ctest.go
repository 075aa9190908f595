// Package ctest reads the Test.xml that CTest writes for a dashboard.
package ctest

import (
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Sniffer recognises Test.xml. The dashboard's other files have the same root.
var Sniffer = format.Sniffer{
	Child: func(root, child string) bool { return root == "Site" && (child == "Testing" || child == "Subproject") },
	Tags:  []string{"Site"},
}

type reader struct {
	format.XMLReader
	// unpacked is the size of the compressed output so far.
	unpacked int64
}

// Read reads a Test.xml.
func Read(x format.XMLReader, root *format.Element) error {
	r := &reader{XMLReader: x}
	return x.Each(root, func(e *format.Element) error {
		if e.Name != "Testing" {
			return nil
		}
		return r.testing(e)
	})
}

func (r *reader) testing(testing *format.Element) error {
	var listed, ended int
	var start, end string
	err := r.Each(testing, func(e *format.Element) error {
		if e.Name == "TestList" {
			return r.Each(e, func(*format.Element) error { listed++; return nil })
		}
		if err := r.Load(e); err != nil {
			return err
		}
		switch e.Name {
		case "StartTestTime":
			start = startOf(e)
		case "EndTestTime":
			end = startOf(e)
		case "Test":
			ended++
			return r.test(e)
		}
		return nil
	})
	r.Merged().Learn(sink.Facts{StartedAt: start, DurationMs: times.Between(start, end)})
	if err != nil || ended >= listed {
		return err
	}
	return r.StoppedEarly(nil, fmt.Sprintf("the report lists %d tests, and has the results of %d", listed, ended), "")
}

func startOf(e *format.Element) string {
	seconds, _, _ := strings.Cut(e.Text, ".")
	return times.FromEpoch(float64(format.Number(seconds)) * 1000)
}

func (r *reader) test(e *format.Element) error {
	measured := map[string]string{}
	for _, m := range e.ChildrenOf("Results") {
		measured[m.Attr("name")] = strings.TrimSpace(m.TextOf("Value"))
	}
	output, err := r.output(e.Child("Results", "Measurement", "Value"))
	if err != nil {
		return err
	}
	folder := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(e.TextOf("Path")), "."), "/")
	a := &evidence.Assertion{
		Name: strings.TrimSpace(e.TextOf("Name")), Path: format.ExtendPath(nil, folder), DurationMs: times.Seconds(measured["Execution Time"]),
	}
	switch status, completion := e.Attr("Status"), measured["Completion Status"]; {
	case status == "passed":
		a.Status, a.Stdout = evidence.StatusPassed, &output
	case status == "notrun" && isSkip(completion, output):
		a.Status, a.SkipReason, a.Stdout = evidence.StatusSkipped, completion, &output
	case status == "notrun":
		format.Fail(a, format.WithDetail(completion, output))
	case status == "failed":
		format.Fail(a, cmp.Or(format.WithDetail(measured["Fail Reason"], output), measured["Exit Code"]))
		if code := format.Number(measured["Exit Value"]); code != 0 {
			a.ExitCode = &code
		} else {
			a.Error = format.WithDetail(measured["Exit Code"], a.Error) // a signal or a timeout
		}
		if measured["Exit Code"] == "Timeout" {
			a.Reason = evidence.ReasonTimeout
		}
	default:
		format.Fail(a, format.WithDetail(fmt.Sprintf("asrun does not know the status %.50q", status), output))
	}
	return r.Add(a)
}

// isSkip tells a test that asked not to run from one that could not. Older
// versions give no completion status, and say the latter in the output.
func isSkip(completion, output string) bool {
	if completion == "" {
		return !strings.Contains(output, "Unable to find ") && !strings.Contains(output, "Failed test dependencies") && !strings.Contains(output, "Test not available")
	}
	return completion == "Disabled" || strings.HasPrefix(completion, "SKIP_")
}

// output unpacks a test's output if need be. What CTest calls gzip is zlib.
func (r *reader) output(value *format.Element) (string, error) {
	if value.Attr("compression") == "" {
		return value.TextOf(), nil
	}
	const next = ": run ctest with --no-compress-output"
	left := r.Options().Limits.ReportBytes - r.unpacked
	var text strings.Builder
	packed, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Join(strings.Fields(value.Text), ""))))
	if err == nil {
		_, err = io.Copy(&text, io.LimitReader(packed, left+1))
	}
	r.unpacked += int64(text.Len())
	switch output := text.String(); {
	case err != nil:
		return "", errors.New("a test's compressed output is damaged" + next)
	case int64(len(output)) > left:
		return "", errors.New("its tests' output unpacks to more than the limit for a report: have them print less, or raise the limit in asrun.yaml")
	case r.Merged().Redact(output) != output:
		// The report itself is kept, and the secret could be unpacked from it.
		return "", errors.New("a test's compressed output holds a secret, which cannot be redacted there" + next)
	default:
		return output, nil
	}
}
