package tool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
)

func TestGoTest(t *testing.T) {
	t.Parallel()
	c := suitetest.Command(t, files{"go.mod": "module m\n\ngo 1.22\n", "m_test.go": `package m
import "testing"
func TestGood(t *testing.T) { t.Log("quiet") }
func TestBad(t *testing.T) { t.Error("loud") }`}, "go", "test", "-vet=off", "./...")
	out := suitetest.Run(t, c)
	suitetest.Want(t, out, evidence.VerdictFailed, files{"TestGood": "passed…", "TestBad": "failed…"})
	if shown := fmt.Sprint(c.Stdout); !strings.Contains(shown, "loud") || strings.Contains(shown, "quiet") || strings.Contains(shown, "Action") {
		t.Error("the terminal did not get plain output")
	}
	spec, err := testcmd.Spec(t.Context(), namespaces.Backend{}.Traits(), c)
	if err != nil || !slices.ContainsFunc(spec.Env, func(pair string) bool {
		return strings.HasPrefix(pair, "GOFLAGS=") && strings.HasSuffix(pair, "-count=1")
	}) {
		t.Errorf("cached results are allowed: %v", err)
	}
}

func TestEveryGoTestBehindAWrapperCountsOnce(t *testing.T) {
	t.Parallel()
	c := suitetest.Command(t, files{"go.mod": "module m\n\ngo 1.22\n", "m_test.go": `package m
import ("os"; "testing")
func TestText(t *testing.T) {}
func TestEvents(t *testing.T) { dir, _ := os.Getwd(); t.Log(dir, dir+"/x") }
func TestPiped(t *testing.T) { t.Fail() }`}, "sh", "-c",
		`go test -vet=off -run Text && go test -vet=off -json -run Events; go test -vet=off -json -run Piped | wc -l; printf '1..1\nok 1 - tap\n'`)
	out := suitetest.Run(t, c)
	suitetest.Want(t, out, evidence.VerdictFailed, files{"TestText": "passed", "TestEvents": "passed…", "TestPiped": "failed…", "tap": "passed"})
	if run, _ := suitetest.Read(t, out); run.Counts.Total != 4 {
		t.Errorf("counts %+v", run.Counts)
	}
}
