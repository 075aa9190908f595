package ingest_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
)

// A result is a sealed run with its content unpacked.
type result struct {
	*evidence.Run
	assertions []*evidence.Assertion
	outputs    []*evidence.Output
	blobs      map[evidence.Blob]string
	header     string
}

// tester is what the helpers need of testing.T and rapid.T.
type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func input(name, content string) ingest.Input {
	return ingest.Input{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}
}

func seal(t tester, d *evidence.Draft) result {
	t.Helper()
	d.Run.Suite = "suite"
	sealed, err := d.Seal(time.Unix(1e9, 0))
	if err != nil {
		t.Fatal(err)
	}
	r := result{Run: sealed.Run, blobs: map[evidence.Blob]string{}, header: string(sealed.Header)}
	for _, packed := range sealed.Blobs {
		content, err := packed.Open()
		var plain bytes.Buffer
		if err == nil {
			_, err = plain.ReadFrom(content)
		}
		if err != nil {
			t.Fatal(err)
		}
		r.blobs[packed.Blob] = plain.String()
	}
	r.assertions = decodeLines[evidence.Assertion](t, r.blobs[r.Assertions])
	if r.Output != nil {
		r.outputs = decodeLines[evidence.Output](t, r.blobs[*r.Output])
	}
	return r
}

func decodeLines[T any](t tester, lines string) []*T {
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

func readAll(t *testing.T, opts ingest.Options, inputs ...ingest.Input) []result {
	t.Helper()
	opts.Origin = evidence.OriginImported
	drafts, err := ingest.Read(t.Context(), inputs, opts)
	if err != nil {
		t.Fatal(err)
	}
	var results []result
	for _, d := range drafts {
		results = append(results, seal(t, d))
	}
	return results
}

func redactor(t tester, environ ...string) *ingest.Redactor {
	t.Helper()
	r, err := ingest.NewRedactor(environ, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func read(t *testing.T, content string) result {
	t.Helper()
	results := readAll(t, ingest.Options{}, input("report", content))
	if len(results) != 1 {
		t.Fatalf("%d runs, want 1", len(results))
	}
	return results[0]
}

// refusal returns the message with which the inputs are refused.
func refusal(t *testing.T, opts ingest.Options, inputs ...ingest.Input) string {
	t.Helper()
	drafts, err := ingest.Read(t.Context(), inputs, opts)
	if err == nil || drafts != nil {
		t.Fatalf("got %d runs and the error %v, want a refusal of %s", len(drafts), err, inputs[len(inputs)-1].Name)
	}
	return err.Error()
}

// outline is the verdict, and each assertion's status and title.
func (r result) outline() string {
	var lines []string
	for _, a := range r.assertions {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s/%s", a.Status, a.Reason), "/")+" "+a.Title())
	}
	return string(r.Verdict) + ": " + strings.Join(lines, "; ")
}

// A formatCase is a report, its outline, and JSON that the header, the
// assertions or the output must hold.
type formatCase struct {
	name, report, want string
	holds              []string
}

func checkFormat(t *testing.T, format string, cases []formatCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := read(t, c.report)
			if got := r.outline(); got != c.want || r.Reports[0].Format != format {
				t.Errorf("read as %s:\n got %s\nwant %s\nproblems: %q", r.Reports[0].Format, got, c.want, r.Problems)
			}
			record := r.header + r.blobs[r.Assertions]
			if r.Output != nil {
				record += r.blobs[*r.Output]
			}
			for _, part := range c.holds {
				if !strings.Contains(record, part) {
					t.Errorf("the record lacks %s:\n%s", part, record)
				}
			}
		})
	}
}
