package repro

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/runner"
)

func proposing(assertions, failure string) string {
	return `{"assertions":[` + assertions + `],"failure":{"assertion":"a",` + failure + `}}`
}

const sound = `{"name":"a","args":[],"expected":1}`

func TestProposalsAreValidatedAndBounded(t *testing.T) {
	for reply, want := range map[string]string{
		"Sure! Here is the test.":                                      "not the JSON",
		`{"question":"a","question":"b"}`:                              "not the JSON",
		strings.Repeat(" ", longestReply+1):                            "longer than",
		proposing("", `"actual":2`):                                    "from 1 to 20",
		proposing(strings.Repeat(sound+",", 20)+sound, `"actual":2`):   "from 1 to 20",
		proposing(sound+","+sound, `"actual":2`):                       "assertion 2 needs",
		proposing(`{"name":"a","args":[]}`, `"actual":2`):              "assertion 1 needs",
		proposing(`{"name":"a","args":1,"expected":1}`, `"actual":2`):  "assertion 1 needs",
		proposing(`{"name":"b","args":[],"expected":1}`, `"actual":2`): "which assertion shows",
		proposing(sound, `"error":""`):                                 "which assertion shows",
		proposing(sound, `"error":"Error"`):                            "which assertion shows",
		proposing(sound, `"error":"e"`):                                "which assertion shows",
		proposing(sound, `"actual":2,"file":"/etc/passwd"`):            `"file"`,
	} {
		if _, err := parseProposal(reply); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", reply, err, want)
		}
	}
}

func TestEditsMustBeExact(t *testing.T) {
	for reply, want := range map[string]string{
		`{"edits":[{"old":"b","new":"x"},{"old":"ax","new":""}]}`: "a",
		`{"edits":[{"old":"a","new":"x"}]}`:                       "exactly once",
		`{"edits":[{"old":"","new":"x"}]}`:                        "exactly once",
		`{"edits":[{"old":"b"}]}`:                                 "exactly once",
		`{"edits":[]}`:                                            "changes nothing",
		`{"edits":[{"old":"b","new":"x","file":"fixture.yaml"}]}`: `"file"`,
		`{"edits":[` + strings.Repeat(`{},`, 20) + `{}]}`:         "more than 20",
	} {
		if got, err := applyPatch(reply, "aba"); got != want && (err == nil || len(want) == 1 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q, %v; want %q", reply, got, err, want)
		}
	}
}

// FuzzFixture checks that no text of a model's becomes structure in the fixture.
func FuzzFixture(f *testing.F) {
	for _, text := range []string{"no", "a\"}\nvariants: []", "\u2028\u0085\x7f\ufeff\x00", "😀 \\ # {x: *y}", "<<"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := string(evidence.StringValue(text))
		p, err := parseProposal(proposing(`{"name":"a","args":[`+s+`,9007199254740993,1e21],"expected":{"k":`+s+`}}`, `"actual":`+s))
		if err != nil {
			return
		}
		a, r := &Attempt{Name: "n", File: runner.File{Name: "a b.js"}}, &Result{Files: map[string][]byte{}}
		a.copyCode(r, original, nil)
		job, err := a.job(r, p, original)
		if err != nil {
			t.Fatalf("%v in\n%s", err, a.fixture(p, []string{original}))
		}
		if len(job.Fixture.Variants) != 1 || !evidence.Equal(job.Variant.Because.Actual, evidence.Value(s)) {
			t.Fatalf("got %+v", job.Fixture)
		}
	})
}
