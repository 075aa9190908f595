package harness

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
)

// reproRun is what the REPRO project's harness prints.
type reproRun struct {
	TestHash   string           `json:"testHash"`
	Assertions []reproAssertion `json:"assertions"`
}

type reproAssertion struct {
	Name       string         `json:"name"`
	Expected   evidence.Value `json:"expected"`
	Actual     evidence.Value `json:"actual"`
	Passed     *bool          `json:"passed"`
	Error      string         `json:"error"`
	Stdout     *string        `json:"stdout"`
	Stderr     *string        `json:"stderr"`
	ExitCode   *int           `json:"exitCode"`
	DurationMs *float64       `json:"durationMs"`
}

// reproSession is a sandbox session whose output has a line for each variant.
type reproSession struct {
	Date          string `json:"date"`
	Session       string `json:"session"`
	NetworkPolicy string `json:"networkPolicy"`
	Output        string `json:"output"`
}

type reproVariant struct {
	Name     string  `json:"name"`
	ExitCode *int    `json:"exitCode"`
	Stdout   string  `json:"stdout"`
	Stderr   *string `json:"stderr"`
}

// ReproSniffer recognises a run or a session of the REPRO project.
var ReproSniffer = format.Sniffer{
	Keys: func(has func(...string) bool) bool { return has("testHash") },
	String: func(key string, value []byte) bool {
		return key == "output" && bytes.Contains(value, []byte("testHash"))
	},
}

// ReadRepro reads a run or a session of the REPRO project.
func ReadRepro(j *format.JSONReader) error {
	var file struct {
		reproRun
		reproSession
	}
	if err := j.Decode(&file); err != nil {
		return err
	}
	if file.TestHash == "" && file.Assertions == nil {
		return file.read(j.Report)
	}
	r, err := j.Separate()
	if err != nil {
		return err
	}
	return file.addTo(j.Report, r)
}

func (s *reproSession) read(rep *format.Report) error {
	var runtime string
	before := len(rep.Runs())
	for line := range strings.Lines(s.Output) {
		if version, ok := strings.CutPrefix(line, "RUNTIME "); ok {
			runtime = "node " + strings.TrimSpace(version)
		}
		if !strings.HasPrefix(line, "{") {
			continue
		}
		var variant reproVariant
		if err := json.Unmarshal([]byte(line), &variant, jsontext.AllowInvalidUTF8(true)); err != nil {
			return fmt.Errorf("variant %d in its output is truncated or malformed", len(rep.Runs())-before+1)
		}
		r, err := rep.Separate()
		if err != nil {
			return err
		}
		known := sink.Facts{Variant: variant.Name, StartedAt: s.Date, ExitCode: variant.ExitCode, Environment: evidence.Environment{Runtime: runtime}}
		if s.Session != "" || s.NetworkPolicy != "" {
			known.Environment.Sandbox = &evidence.Sandbox{Kind: "vercel", ID: s.Session, Network: s.NetworkPolicy}
		}
		r.Learn(known)
		if err := variant.addTo(rep, r); err != nil {
			return fmt.Errorf("variant %.100q: %w", variant.Name, err)
		}
	}
	if len(rep.Runs()) == before {
		return errors.New("its output holds no run of the harness")
	}
	return nil
}

func (v *reproVariant) addTo(rep *format.Report, r *sink.Run) error {
	var printed reproRun
	output := &evidence.Output{Stderr: hideReproPaths(v.Stderr)}
	if json.Unmarshal([]byte(v.Stdout), &printed, jsontext.AllowInvalidUTF8(true)) != nil {
		r.Problem("the harness printed no whole report")
		output.Stdout = hideReproPaths(&v.Stdout)
	} else if err := printed.addTo(rep, r); err != nil {
		return err
	}
	return r.Output(output)
}

func (p *reproRun) addTo(rep *format.Report, r *sink.Run) error {
	if !evidence.IsDigest(p.TestHash) {
		return fmt.Errorf("its testHash %.80q is not 64 lower-case hex digits", p.TestHash)
	}
	if p.Assertions == nil {
		return errors.New(`it has no "assertions"`)
	}
	r.SetFingerprint(p.TestHash)
	for i := range p.Assertions {
		a := p.Assertions[i].assertion()
		decide(r, a)
		if err := rep.AddTo(r, a); err != nil {
			return err
		}
	}
	return nil
}

func (p *reproAssertion) assertion() *evidence.Assertion {
	a := &evidence.Assertion{
		Name: p.Name, Expected: p.Expected, Actual: p.Actual, ValuesFrom: evidence.FromHarness,
		Error: *hideReproPaths(&p.Error), Stdout: hideReproPaths(p.Stdout), Stderr: hideReproPaths(p.Stderr),
		ExitCode: p.ExitCode, DurationMs: p.DurationMs,
	}
	switch {
	case p.Passed != nil && !*p.Passed:
		a.Status = evidence.StatusFailed
	case p.Passed != nil:
		a.Status = evidence.StatusPassed
	}
	switch message, _, _ := strings.Cut(a.Error, "\n    at "); {
	case p.ExitCode == nil && strings.Contains(message, "ETIMEDOUT"):
		a.Reason = evidence.ReasonTimeout
	case message != "":
		a.Thrown = &message
	case !a.Expected.Present():
		a.Reason = evidence.ReasonUnfinished
	}
	return a
}

func hideReproPaths(text *string) *string {
	if text == nil {
		return nil
	}
	return new(strings.ReplaceAll(*text, "/vercel/sandbox/", "[sandbox]/"))
}
