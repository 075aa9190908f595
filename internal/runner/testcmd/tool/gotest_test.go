package tool_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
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

func TestDetectGo(t *testing.T) {
	for names, want := range map[string]string{
		"go.mod a_test.go tools/go.mod tools/a_test.go":                   "go test ./...",
		"go.mod testdata/go.mod testdata/a_test.go":                       "",
		"api/go.mod api/x/a_test.go":                                      "go -C api test ./...",
		"a/go.mod a/a_test.go b/go.mod b/a_test.go c/go.mod":              "exit $s sh a b",
		"go.work go.mod a_test.go a/go.mod a/a_test.go b/go.mod c/go.mod": "go test ./... ./a/...",
	} {
		content, got := files{}, ""
		for name := range strings.FieldsSeq(names) {
			content[name] = "use (\n.\n./a\n./b\n)\n"
		}
		for _, suite := range tool.Detect(suitetest.Command(t, content)) {
			got += strings.Join(suite.Command, " ")
		}
		if !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q", names, got)
		}
	}
}

const goMod = "module m\n\ngo 1.22\n"

func TestGoTestPrintsAsItDoesOutside(t *testing.T) {
	t.Parallel()
	content := files{"go.mod": goMod, "none/a.go": "package none", "broken/a_test.go": "package broken\nvar a int = b", "a_test.go": `package m
import ("fmt"; "testing")
func TestGood(t *testing.T) { t.Log("quiet"); fmt.Println("printed") }
func TestBad(t *testing.T) {
	t.Log("first\nsecond")
	t.Run("good", func(t *testing.T) { t.Log("quiet") })
	t.Run("a/b", func(t *testing.T) { t.Run("c", func(t *testing.T) { t.Error("loud") }) })
	t.Log("last")
}
func TestSkip(t *testing.T) { t.Skip("later") }
func Example() { fmt.Println(1)
	// Output: 2
}`, "good/a_test.go": "package good\nimport \"testing\"\nfunc TestGood(t *testing.T) { println(1) }"}
	times := regexp.MustCompile(`\d+\.\d+s`)
	for _, args := range []string{"./...", "-run Good", "-v -run Good|Skip ./..."} {
		c := suitetest.Command(t, content, strings.Fields("go test -vet=off -count=1 "+args)...)
		suitetest.Run(t, c)
		var stdout, stderr strings.Builder
		outside := exec.Command("go", c.Args[1:]...)
		outside.Dir, outside.Stdout, outside.Stderr = c.Root, &stdout, &stderr
		_ = outside.Run()
		got, want := fmt.Sprint(c.Stdout, "\nstderr:\n", c.Stderr), stdout.String()+"\nstderr:\n"+stderr.String()
		if diff := cmp.Diff(times.ReplaceAllString(want, ""), times.ReplaceAllString(got, "")); diff != "" {
			t.Errorf("%s: %s", args, diff)
		}
	}
}

func TestNoWrapperHidesHowGoTestEnded(t *testing.T) {
	t.Parallel()
	content := files{"go.mod": goMod, "a_test.go": `package m
import ("flag"; "fmt"; "os"; "testing"; "time")
var c = flag.Bool("c", false, "")
func TestGood(t *testing.T) { fmt.Println("TAP version 13\n1..1\nnot ok 1") }
func TestSlow(t *testing.T) { os.WriteFile("started", nil, 0o644); time.Sleep(time.Minute) }`,
		// It stands for a go that dies between two packages.
		"go": "echo '{\"Action\":\"pass\",\"Package\":\"p\"}'; eval \"$END\"",
	}
	const good, standIn = "go test -vet=off -run Good", `sed '1i#!/bin/sh' go >$HOME/go; chmod +x $HOME/go; PATH=${PATH%%:*}:$HOME:$PATH `
	for script, passes := range map[string]bool{
		good + " . -args -c":                       true,
		"GOFLAGS=-json " + good + " | grep Action": true,
		good + " -json=false":                      true,
		"export GOFLAGS=; " + good + " . && ! " + good + " . | grep cached": true,
		standIn + "END='exit 0' go test; " + good:                           true,
		standIn + "END='exit 2' go test; " + good:                           false,
		standIn + "END='kill -9 $$' go test; " + good:                       false,
		"go test -count=x; " + good:                                         false,
		"go test ./nowhere; " + good:                                        false,
		"go test -vet=off -run Slow & until [ -e started ]; do sleep 0.1; done; kill $!; wait $!; [ $? = 143 ] && " + good: false,
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			run, got := suitetest.Read(t, suitetest.Run(t, suitetest.Command(t, content, "sh", "-c", script)))
			if (run.Verdict == evidence.VerdictPassed) != passes || got["TestGood"] == "" {
				t.Errorf("%s: got %s %q %q", script, run.Verdict, run.Problems, got)
			}
		})
	}
}

const oneGoTest = "package m\nimport \"testing\"\nfunc TestGood(t *testing.T) {}"

func TestGoByAVersionManagersPath(t *testing.T) {
	t.Parallel()
	manager := t.TempDir()
	suitetest.Write(t, manager, files{"settings": "GO=" + testenv.Program(t, "go")})
	script := fmt.Sprintf("#!/bin/sh\n. %s/settings\nexec $GO \"$@\"\n", manager)
	if err := os.WriteFile(manager+"/go", []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	c := suitetest.Command(t, files{"go.mod": goMod, "a_test.go": oneGoTest}, manager+"/go", "test", "-vet=off")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"TestGood": "passed"})
}

func TestGotestsum(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "gotestsum")
	// The project's own gotestsum only hands on to the real one.
	content := files{"go.mod": "module m\n\ngo 1.24\n\ntool m/gotestsum\n", "a_test.go": oneGoTest, "gotestsum/main.go": `package main
import ("os"; "syscall")
func main() { syscall.Exec("/bin/sh", []string{"sh", "-c", "gotestsum -- -vet=off ."}, os.Environ()) }`}
	for _, command := range []string{"gotestsum --format standard-verbose -- -vet=off .", "go run ./gotestsum", "go tool gotestsum"} {
		out := suitetest.Run(t, suitetest.Command(t, content, strings.Fields(command)...))
		if run, _ := suitetest.Read(t, out); run.Verdict != evidence.VerdictPassed || run.Counts.Total != 1 {
			t.Errorf("%s: got %s %+v", command, run.Verdict, run.Counts)
		}
	}
}
