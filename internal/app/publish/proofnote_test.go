package publish

import (
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/notes/note"
	"github.com/asrun-dev/asrun/internal/proof"
)

func TestAProofsNoteHasItsTitleOrIsRefused(t *testing.T) {
	log := evidencetest.New(t)
	record, _ := sitetest.RealFix().Add(log, evidence.ProofProved)
	j := evidencetest.Must(proof.Check(log.View(), record))
	p := &project.Project{Dir: t.TempDir()}
	for title, want := range map[string]string{
		"a: \"b\" 'c' \\ #d": "a: \"b\" 'c' \\ #d", "a\n---\r\ndraft: true\u2028b": "a --- draft: true b", "日本語 🙂\ufeff": "日本語 🙂\ufeff", "null": "null",
		"\n": "", "a\x1b[0m": "", "a\x7f": "", "a\xff": "", "a\uffff": "", strings.Repeat("a", 301): "",
	} {
		planned, err := PlanProofNote(p, title)
		if (err != nil) != (want == "") {
			t.Errorf("%q: got %v", title, err)
		}
		if err != nil {
			continue
		}
		n, err := note.Parse(slugOf(planned.title), proofNoteSource(planned.title, time.Time{}, record, j))
		if err != nil || n.Title != want || n.Draft {
			t.Errorf("%q: got %+v, %v", title, n, err)
		}
	}
}
