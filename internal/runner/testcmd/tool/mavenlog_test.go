package tool

import (
	"fmt"
	"strings"
	"testing"
)

func TestMavenLog(t *testing.T) {
	const goal, tests = "[\x1b[1;31mERROR\x1b[m] Failed to execute goal g: ", "[ERROR] There are test failures."
	for _, test := range []struct {
		log, reports string
		failed       bool
		want         string
	}{
		{goal + "Compilation failure", "<failure", true, "Maven did not run all tests: Failed to execute goal g"},
		{goal + "Compilation failure\n[INFO] Build failures were ignored.", "", false, "Maven did not run all tests"},
		{goal + "printed by a test", "", false, ""},
		{goal + "There are test failures.", "<failure", true, ""},
		{"[ERROR] Plugin p could not be resolved: Cannot access central in offline mode", "", true, "Maven lacks a download"},
		{tests, "<error", false, ""},
		{tests, "", false, "Maven says that tests failed"},
		{tests + "\n\nThe forked VM terminated without properly saying goodbye. VM crash", "<failure", false, "Maven did not run all tests"},
	} {
		log := new(mavenLog)
		for _, letter := range test.log + "\n" {
			fmt.Fprintf(log, "%c", letter)
		}
		if got := log.fault(test.failed, []byte(test.reports)); !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%q: got %q", test.log, got)
		}
	}
}
