package ledger_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/ledger"
)

func TestAReportRepeatsOnlyWithNothingOfItsSeriesBetween(t *testing.T) {
	// Each word is one call, and each letter a report: x is of another series. A capital is a run that is added.
	for _, want := range []string{"F f", "F P F f", "F X f x", "FP fp fp", "FF ff", "FXP fxp", "FP F fP", "FP p F", "F fP", "F PF", "FPF fpf", "FP Q FP"} {
		log := evidencetest.New(t)
		var got []string
		for call := range strings.FieldsSeq(strings.ToLower(want)) {
			var records []ledger.Record
			for _, letter := range strings.Split(call, "") {
				header := suite(map[bool]string{false: "unit", true: "other"}[letter == "x"])
				header.Origin, header.Commit = evidence.OriginImported, &evidence.Commit{ID: strings.Repeat("a", 40)}
				draft := evidencetest.Draft(header, pass())
				draft.Run.Reports = append(draft.Run.Reports, evidence.Report{File: evidence.File{Name: "report", Blob: draft.Keep(evidence.Pack([]byte(letter)))}, Format: "tap"})
				record := log.Sign(draft)
				record.Once = true
				records = append(records, record)
			}
			word := []byte(call)
			for i, result := range evidencetest.Must(log.Append(t.Context(), log.Keeper, evidencetest.Records(records...))) {
				if result.Added {
					word[i] -= 'a' - 'A'
				}
			}
			got = append(got, string(word))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		wantSound(t, log)
	}
}
