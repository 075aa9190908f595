package site

import (
	"fmt"

	"github.com/asrun-dev/asrun/evidence"
)

func countsInWords(c evidence.Counts) string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
}

func fingerprintKind(r *evidence.Run) string {
	if r.Scheme == evidence.SchemeTestList {
		return "Test list fingerprint"
	}
	return "Test fingerprint"
}
