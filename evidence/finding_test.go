package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

const oneFinding = `{"title":"t","severity":"low","expected":"e","actual":"a","steps":["s"]}` + "\n"

func explorerDraft(findings string) *evidence.Draft {
	d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "explore"}, Origin: evidence.OriginObserved})
	d.Run.Model = &evidence.Model{Name: "m", Job: &evidence.Job{Findings: new(d.Keep(evidence.Pack([]byte(findings))))}}
	return d
}

// fixtureDraft returns a run that words describe. Its variant is the first word.
func fixtureDraft(words string, finding evidence.FindingID) *evidence.Draft {
	has := func(word string) bool { return strings.Contains(words, word) }
	run := evidence.Run{
		Series: evidence.Series{Suite: "cart", Variant: strings.Fields(words)[0]}, Origin: evidence.OriginJudged, Private: has("withheld"),
		Contract: &evidence.Contract{Mode: "function"}, Expect: &evidence.Expect{Verdict: evidence.VerdictPassed, Met: has("passes")},
	}
	var expected, actual evidence.Value = "1", "2"
	if has("other-test") {
		expected = "3"
	}
	if has("passes") {
		actual = expected
	}
	if has("confirms") || has("meant") {
		run.Expect = &evidence.Expect{Verdict: evidence.VerdictFailed, Because: "it gives 2", Met: !has("other-reason")}
	}
	if has("confirms") {
		run.Confirms = &finding
	}
	if has("imported") {
		run.Origin = evidence.OriginImported
	}
	if has("broken") {
		run.Problems = []string{"the harness died"}
	}
	// Commits 1 to 4 are a line, made in one second. 0 is older, and 5 is newer.
	for n := range 6 {
		if has(fmt.Sprint("@", n)) {
			run.Commit = &evidence.Commit{ID: fmt.Sprintf("%040d", n), Time: time.Unix(int64(n+3)/4, 0)}
			if n > 1 {
				run.Commit.Parents = []string{fmt.Sprintf("%040d", n-1)}
			}
		}
	}
	d, code := evidencetest.Draft(run, evidencetest.Judged("total", expected, actual)), actual
	if has("by-luck") {
		code = "2"
	}
	d.Run.Code = []evidence.File{{Name: "cart.js", Blob: d.Keep(evidence.Pack([]byte(code)))}}
	if _, source, ok := strings.Cut(words, "source="); ok {
		d.Run.Source = &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: evidence.Digest([]byte(source))}}
	}
	return d
}

func TestFindingStateFollowsPublishedEvidence(t *testing.T) {
	for story, want := range map[string]string{
		"main confirms, main passes by-luck":                                         "confirmed",
		"main confirms @3, main passes @0":                                           "confirmed",
		"main confirms @3, main passes @2, main passes @1":                           "confirmed",
		"main confirms @3, main passes @3":                                           "fixed",
		"main confirms @3, main passes @4":                                           "fixed",
		"main confirms @3, main passes @5, main passes @0":                           "fixed",
		"main confirms @3, main passes @5, main fails @5, main passes @0":            "confirmed doubted",
		"main confirms source=a, main passes source=b":                               "fixed",
		"main confirms source=a, main passes source=a":                               "confirmed",
		"main confirms source=a, main passes by-luck source=b":                       "fixed",
		"main confirms source=a, main fails withheld source=b, main passes source=b": "confirmed doubted",
		"main fails source=b, main confirms source=a, main passes source=b":          "confirmed doubted",
		"main confirms source=a, main fails source=c, main passes source=b":          "fixed",
		"main passes": "unconfirmed",
		"main meant":  "unconfirmed",
		"main confirms other-reason, main passes":                      "unconfirmed",
		"main confirms passes":                                         "unconfirmed",
		"main confirms broken":                                         "unconfirmed",
		"main confirms withheld, main passes":                          "unconfirmed",
		"main confirms":                                                "confirmed",
		"main passes, main confirms":                                   "confirmed",
		"main confirms, main passes other-test":                        "confirmed",
		"main confirms, main passes imported":                          "confirmed",
		"main confirms, main passes withheld":                          "confirmed",
		"main confirms, main passes":                                   "fixed",
		"main confirms, main fails, main passes":                       "fixed",
		"main confirms, main passes, main passes withheld":             "fixed",
		"old confirms, new passes, old meant":                          "fixed",
		"main confirms, main passes, main fails":                       "confirmed doubted",
		"main confirms, main passes, main meant":                       "confirmed doubted",
		"main confirms, main passes, main fails withheld":              "confirmed doubted",
		"main confirms, main passes, main passes broken":               "confirmed doubted",
		"main confirms, mac fails, main passes":                        "confirmed doubted",
		"old confirms, new passes, old meant withheld":                 "confirmed doubted",
		"main confirms, main passes, main confirms other-test":         "confirmed",
		"main confirms, main passes, main fails other-test":            "fixed",
		"main confirms, main passes, main fails, main passes withheld": "confirmed doubted",
	} {
		t.Run(story, func(t *testing.T) {
			log := evidencetest.New(t)
			id := evidence.FindingID{Run: log.Record(explorerDraft(oneFinding + oneFinding)).ID, Number: 2}
			for words := range strings.SplitSeq(story, ", ") {
				log.Record(fixtureDraft(words, id))
			}
			site, _ := log.Archive(archive.Contents{})
			runs := evidencetest.Must(evidencetest.Must(evidence.ReadIndex(site)).Find(evidence.Query{}))
			found := evidencetest.Must(evidence.TrackFindings(site, runs))
			if len(found) != 2 || found[1].FindingID != id || found[0].State != evidence.FindingUnconfirmed {
				t.Fatalf("findings: %+v", found)
			}
			got := string(found[1].State)
			if found[1].DoubtedBy != nil {
				got += " doubted"
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAModelsWordCannotBeSealedAsAResult(t *testing.T) {
	passing := explorerDraft(oneFinding)
	evidencetest.Must(0, passing.Add(&evidence.Assertion{Name: "looks fine", Status: evidence.StatusPassed}))
	id := evidence.FindingID{Run: evidence.Digest(nil), Number: 1}
	reasonless := fixtureDraft("main confirms", id)
	reasonless.Run.Expect.Because = ""
	for want, d := range map[string]*evidence.Draft{
		"can have no assertions": passing,
		"only a judged run":      fixtureDraft("main confirms imported", id),
		"a stated reason":        reasonless,
		"confirms no finding":    fixtureDraft("main confirms", evidence.FindingID{}),
	} {
		if _, err := d.Seal(time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRecountHoldsCostAndFindingsToTheHeader(t *testing.T) {
	cheap := explorerDraft(oneFinding)
	cheap.Run.Model.Calls = new(cheap.Keep(evidence.Pack([]byte(`{"settledNanoUsd":2000000000}` + "\n"))))
	cheap.Run.Model.Cost = evidence.Dollar
	log := evidencetest.New(t)
	for want, d := range map[string]*evidence.Draft{"add up to $2.00": cheap, "needs a title": explorerDraft("{}\n")} {
		run := log.Record(d)
		if _, err := evidence.Recount(log.View(), run); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMoney(t *testing.T) {
	for text, want := range map[string]string{"5": "$5.00", "$12.50": "$12.50", ".075": "$0.075", "0": "$0.00", "0.000000001": "$0.0001", "0.99999": "$1.00"} {
		if got, err := evidence.ParseMoney(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "-1", "+1", "1e3", "1,5", "1.2.3", "NaN", "0.0000000001", "1000001", "99999999999999999999"} {
		if got, err := evidence.ParseMoney(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}
