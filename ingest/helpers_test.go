package ingest_test

import (
	"bytes"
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
