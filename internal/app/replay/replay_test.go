package replay

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/runner"
)

// blobSource is a source with nothing but blobs.
type blobSource struct {
	evidence.Source
	content map[evidence.Blob]string
}

func (s blobSource) Open(b evidence.Blob) (io.Reader, error) {
	return b.Check(strings.NewReader(s.content[b])), nil
}

// A signer can sign any header, so replay checks that its files are the test that it names.
func TestRecordedJobDistrustsTheHeader(t *testing.T) {
	const fixture = "file: f.js\ninputs: ['**']\nassertions: [{name: a, expected: 1}]"
	src := blobSource{content: map[evidence.Blob]string{}}
	file := func(name, text string) evidence.File {
		blob := evidence.BlobOf([]byte(text))
		src.content[blob] = text
		return evidence.File{Name: name, Blob: blob}
	}
	parsed, err := runner.Parse("f.yaml", []byte(fixture))
	if err != nil {
		t.Fatal(err)
	}
	honest := func() *evidence.Run {
		return &evidence.Run{
			Series: evidence.Series{Variant: "main"}, Origin: evidence.OriginJudged, Fingerprint: parsed.Fingerprint(), Counts: evidence.Counts{Total: 1},
			Fixture: new(file("f.yaml", fixture)), Code: []evidence.File{file("f.js", "code"), file("answers.txt", fixture)},
		}
	}
	if job, err := recordedJob(src, honest()); err != nil || len(job.Code) != 1 || !bytes.Equal(job.Code[0].Data, []byte("code")) {
		t.Errorf("got %+v, %v", job, err)
	}
	for want, forge := range map[string]func(*evidence.Run){
		"has the fingerprint": func(r *evidence.Run) { r.Fixture = new(file("f.yaml", strings.Replace(fixture, ": 1", ": 2", 1))) },
		"has no variant":      func(r *evidence.Run) { r.Code[0], r.Code[1] = r.Code[1], r.Code[0] },
		`"../x" is not`:       func(r *evidence.Run) { r.Code[1].Name = "../x" },
		`"f.js" is not`:       func(r *evidence.Run) { r.Code[1].Name = "f.js" },
		"does not match":      func(r *evidence.Run) { r.Code[0].Size++ },
	} {
		run := honest()
		forge(run)
		if _, err := recordedJob(src, run); err == nil || !strings.Contains(err.Error(), want) || fault.Classify(err) != fault.Refuted {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatCountsAsTheSameResult(t *testing.T) {
	type A = evidence.Assertion
	const passed, failed = evidence.StatusPassed, evidence.StatusFailed
	cut := map[string]evidence.Alteration{"actual": {CutFrom: 9}}
	for name, test := range map[string]struct {
		before, after A
		same          bool
	}{
		"key order":     {A{Status: failed, Actual: `{"a":1,"b":2}`}, A{Status: failed, Actual: `{"b":2,"a":1}`}, true},
		"tolerance":     {A{Status: passed, Actual: "0.9"}, A{Status: passed, Actual: "1.1", Tolerance: "0.1"}, true},
		"output":        {A{Status: passed, Stdout: new("a")}, A{Status: passed, Stdout: new("b")}, true},
		"message":       {A{Status: failed, Thrown: new("TypeError: a")}, A{Status: failed, Thrown: new("TypeError: b")}, true},
		"cut value":     {A{Status: failed, Actual: `"["`, Altered: cut}, A{Status: failed, Actual: "[1]"}, true},
		"cut, and fail": {A{Status: passed, Actual: `"["`, Altered: cut}, A{Status: failed, Actual: "[1]"}, false},
		"value":         {A{Status: failed, Actual: "1"}, A{Status: failed, Actual: "2"}, false},
		"error type":    {A{Status: failed, Thrown: new("TypeError: a")}, A{Status: failed, Thrown: new("RangeError: a")}, false},
		"reason":        {A{Status: failed, Reason: evidence.ReasonThrew}, A{Status: failed, Reason: evidence.ReasonTimeout}, false},
		"not loaded":    {A{Status: failed}, A{Status: failed, NotLoaded: true}, false},
	} {
		if got := compareAssertions(&test.before, &test.after); got.Same != test.same {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACommandsRecordIsDistrusted(t *testing.T) {
	for want, forge := range map[string]func(*evidence.Run){
		"did not record its source": func(r *evidence.Run) { r.Source = nil },
		"not a folder inside":       func(r *evidence.Run) { r.Invocation.Dir = "../elsewhere" },
		"is malformed":              func(r *evidence.Run) { r.Source.Patterns = []string{"["} },
	} {
		run := &evidence.Run{Command: []string{"true"}, Source: new(evidence.RunSource), Invocation: new(evidence.Invocation)}
		forge(run)
		if err := checkRecord(nil, run); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
