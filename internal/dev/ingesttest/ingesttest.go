// Package ingesttest reads reports for the tests of package ingest and of its formats.
package ingesttest

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
)

// A Result is a sealed run with its content unpacked.
type Result struct {
	*evidence.Run
	Cases   []*evidence.Assertion
	Outputs []*evidence.Output
	Blobs   map[evidence.Blob]string
	Header  string
}

// Tester is what the helpers need of testing.T and rapid.T.
type Tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

// Input returns a file that is in memory.
func Input(name, content string) ingest.Input {
	return ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}
}

// Seal seals a draft, and unpacks its content.
func Seal(t Tester, d *evidence.Draft) Result {
	t.Helper()
	d.Run.Suite = "suite"
	sealed, err := d.Seal(time.Unix(1e9, 0))
	if err != nil {
		t.Fatal(err)
	}
	r := Result{Run: sealed.Run, Blobs: map[evidence.Blob]string{}, Header: string(sealed.Header)}
	for _, packed := range sealed.Blobs {
		content, err := packed.Open()
		var plain bytes.Buffer
		if err == nil {
			_, err = plain.ReadFrom(content)
		}
		if err != nil {
			t.Fatal(err)
		}
		r.Blobs[packed.Blob] = plain.String()
	}
	r.Cases = decodeLines[evidence.Assertion](t, r.Blobs[r.Assertions])
	if r.Output != nil {
		r.Outputs = decodeLines[evidence.Output](t, r.Blobs[*r.Output])
	}
	return r
}

func decodeLines[T any](t Tester, lines string) []*T {
	t.Helper()
	var all []*T
	for line := range strings.Lines(lines) {
		all = append(all, new(T))
		if err := evidence.Decode([]byte(line), all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// ReadAll reads inputs that must be accepted.
func ReadAll(t *testing.T, opts ingest.Options, inputs ...ingest.Input) []Result {
	t.Helper()
	opts.Origin = evidence.OriginImported
	drafts, err := ingest.Read(t.Context(), inputs, opts)
	if err != nil {
		t.Fatal(err)
	}
	var results []Result
	for _, d := range drafts {
		results = append(results, Seal(t, d))
	}
	return results
}

// Redactor returns a redactor of the secrets in environ.
func Redactor(t Tester, environ ...string) *ingest.Redactor {
	t.Helper()
	r, err := ingest.NewRedactor(environ, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Read reads a report that must make one run.
func Read(t *testing.T, content string) Result {
	t.Helper()
	results := ReadAll(t, ingest.Options{}, Input("report", content))
	if len(results) != 1 {
		t.Fatalf("%d runs, want 1", len(results))
	}
	return results[0]
}

// Refusal returns the message with which the inputs are refused.
func Refusal(t *testing.T, opts ingest.Options, inputs ...ingest.Input) string {
	t.Helper()
	drafts, err := ingest.Read(t.Context(), inputs, opts)
	if err == nil || drafts != nil {
		t.Fatalf("got %d runs and the error %v, want a refusal of %s", len(drafts), err, inputs[len(inputs)-1].Name)
	}
	return err.Error()
}

// Outline is the verdict, and each assertion's status and title.
func (r Result) Outline() string {
	var lines []string
	for _, a := range r.Cases {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s/%s", a.Status, a.Reason), "/")+" "+a.Title())
	}
	return string(r.Verdict) + ": " + strings.Join(lines, "; ")
}

// A Case is a report, its outline, and JSON that the header, the
// assertions or the output must hold.
type Case = struct {
	Name, Report, Want string
	Holds              []string
}

// CheckFormat checks that each case is read as format, with the result that it wants.
func CheckFormat(t *testing.T, format string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			r := Read(t, c.Report)
			if got := r.Outline(); got != c.Want || r.Reports[0].Format != format {
				t.Errorf("read as %s:\n got %s\nwant %s\nproblems: %q", r.Reports[0].Format, got, c.Want, r.Problems)
			}
			record := r.Header + r.Blobs[r.Assertions]
			if r.Output != nil {
				record += r.Blobs[*r.Output]
			}
			for _, part := range c.Holds {
				if !strings.Contains(record, part) {
					t.Errorf("the record lacks %s:\n%s", part, record)
				}
			}
		})
	}
}

// Secret is the value that the tests redact.
const Secret = "plum-7-orchard"

// MustNotHold checks that text is nowhere in the run.
func (r Result) MustNotHold(t *testing.T, text string) {
	t.Helper()
	all := r.Header
	for _, content := range r.Blobs {
		all += content
	}
	if strings.Contains(all, text) {
		t.Errorf("%q is in:\n%s", text, all)
	}
}

// Fuzz checks that any input is either refused by name, or gives runs that seal
// and that their assertions bear out.
func Fuzz(f *testing.F, seeds []Case) {
	for _, c := range seeds {
		f.Add(c.Report[:min(len(c.Report), 4000)])
	}
	opts := ingest.Options{Origin: evidence.OriginImported, Redactor: Redactor(f, "A_TOKEN="+Secret), Limits: ingest.Limits{ReportBytes: 1 << 20, StreamBytes: 200}}
	f.Fuzz(func(t *testing.T, content string) {
		drafts, err := ingest.Read(t.Context(), []ingest.Input{Input("r.xml", content)}, opts)
		if err != nil && !strings.HasPrefix(err.Error(), "r.xml: ") || err == nil && len(drafts) == 0 {
			t.Fatalf("%d runs, and the error %v", len(drafts), err)
		}
		for _, d := range drafts {
			d.Run.Variant = ""
			r := Seal(t, d)
			if len(r.Cases) != r.Counts.Total || len(r.Reports) != 1 {
				t.Fatalf("%d assertions under\n%s", len(r.Cases), r.Header)
			}
			r.MustNotHold(t, Secret)
		}
	})
}

// GoEvents writes go test's JSON from lines of "ACTION PACKAGE TEST OUTPUT", with "-" for no test.
func GoEvents(lines ...string) string {
	var all strings.Builder
	for _, line := range lines {
		f := append(strings.SplitN(line, " ", 4), "", "")
		fmt.Fprintf(&all, `{"Time":"2027-03-04T05:06:07Z","Action":%q,"Package":%q,"Test":%q,"Output":%s}`+"\n", f[0], f[1], strings.TrimPrefix(f[2], "-"), Quote(f[3]))
	}
	return all.String()
}

// Harness writes harness JSON. more is further members, each after a comma.
func Harness(assertions, more string) string {
	return `{"asrunHarness":1,"assertions":[` + assertions + `]` + more + `}`
}

// Playwright writes a report of one spec with the given tests and errors.
func Playwright(tests, errors string) string {
	return `{"config":{},"suites":[{"title":"a.spec.ts","suites":[{"title":"s","specs":[{"title":"t","file":"a.spec.ts","line":2,"tests":[` + tests + `]}]}]}],"errors":[` + errors + `]}`
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}
