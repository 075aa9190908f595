package site_test

import (
	"errors"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/site"
)

func TestARunThatMayNotBeShownIsARefutedError(t *testing.T) {
	log := evidencetest.New(t)
	log.Add(evidence.Run{Series: evidence.Series{Suite: "unit"}})
	source := "---\ntitle: A note\ndate: 2027-01-01\n---\n```evidence\nruns: [unit]\n```\n"
	_, _, err := site.Pin("a", []byte(source), site.ResolveOptions{
		Catalog: log.View(), Publishable: func(evidence.Summary) error { return errors.New("it is private") },
	})
	if refuted, ok := errors.AsType[*site.RefutedError](err); !ok || refuted.File != "notes/a.md" || refuted.Line != 6 || refuted.Error() != err.Error() {
		t.Errorf("got %#v: %v", refuted, err)
	}
}
