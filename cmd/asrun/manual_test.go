package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
)

// sampleProject holds the project of the README, the tutorial and `make demo`.
const sampleProject = "internal/dev/demo/testdata"

func TestTheReadmesCommandsGiveItsOutput(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	sample := r.path(sampleProject)
	r.run("cp -R '" + sample + "/bug' ~/checkout && cd ~/checkout && git init -b main && git add -A && git commit -m first")
	for _, s := range stepsOf(t, "README.md") {
		if strings.HasPrefix(s.command, "asrun prove") {
			r.run("cp '" + sample + "'/fix/* . && git commit -am fix") // the README says this in words
		}
		// These build or test asrun itself, so a test cannot run them. .ci/run does.
		if words, _, _ := strings.Cut(s.command, "  #"); !slices.Contains([]string{"go install ./cmd/asrun", "make demo", "make test"}, strings.TrimSpace(words)) {
			r.follow(s)
		}
	}
	r.want(0, "test", "-f", "public/notes/totals-round-half-up.html")
}

func TestTheTutorialsCommandsGiveItsOutput(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	r := newReader(t)
	for _, s := range stepsOf(t, "docs/tutorial.md") {
		if strings.HasPrefix(s.command, "asrun verify") {
			r.run("rm -rf ~/.config/asrun ~/checkout/.asrun") // an auditor has no private key and no ledger
		}
		r.follow(s)
	}
	r.want(0, "test", "-f", "seen.json")
}

// A step is a command that a page tells its reader to type.
type step struct {
	command string
	output  string
	shown   bool // whether the page gives the output, even an empty one
	fails   bool // whether the page goes on to show the exit code
}

// parseSteps turns every code block of a page into steps. An sh block has a command on each
// line, a console block has commands after "$ " with their whole output, and a diff block is
// a patch. Any other block is an error, so that no command on the page goes untested.
func parseSteps(page string) ([]step, error) {
	var steps []step
	fenced := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	if stray := regexp.MustCompile("(?m)^.*(```|~~~|<pre).*|\n\n(    |\t).*").FindString(fenced.ReplaceAllString(page, "")); stray != "" {
		return nil, fmt.Errorf("the code block at %q is not run: use a plain fence", stray)
	}
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "sh":
			for line := range strings.Lines(text) {
				steps = append(steps, step{command: strings.TrimSpace(line)})
			}
		case language == "diff":
			steps = append(steps, step{command: "git apply <<'PATCH'\n" + text + "PATCH"})
		case language == "console" && strings.HasPrefix(text, "$ "):
			for _, part := range regexp.MustCompile(`(?m)^\$ `).Split(text, -1)[1:] {
				command, output, _ := strings.Cut(part, "\n")
				if command == "echo $?" {
					steps[len(steps)-1].fails = true
				}
				steps = append(steps, step{command: command, output: output, shown: true})
			}
		default:
			return nil, fmt.Errorf("this block is not run: mark it sh, console or diff\n%s", block[0])
		}
	}
	return steps, nil
}

func stepsOf(t *testing.T, page string) []step {
	steps, err := parseSteps(string(evidencetest.Must(os.ReadFile("../../" + page))))
	if err != nil {
		t.Fatalf("%s: %v", page, err)
	}
	return steps
}

func TestACodeBlockThatWouldNotBeRunIsRefused(t *testing.T) {
	for _, block := range []string{
		"```bash\nasrun run\n```", "```\nasrun run\n```", "```console\nasrun run\n```", "~~~sh\nasrun run\n~~~",
		"    asrun run", "- Then:\n  ```sh\n  asrun run\n  ```", "<pre>asrun run</pre>",
	} {
		if steps, err := parseSteps("```sh\nasrun init\n```\n\nText.\n\n" + block + "\n"); err == nil {
			t.Errorf("%q gives %v", block, steps)
		}
	}
}

// A reader types commands into a shell. They start in a stand-in for asrun's source folder.
type reader struct {
	*workspace
	home string
	code int               // the last command's exit code
	ids  map[string]string // the true id for each one that the page has shown
}

func newReader(t *testing.T) *reader {
	testenv.Program(t, "git")
	if _, err := backends.Choose(t.Context(), backends.Config{}); err != nil {
		testenv.Missing(t, "no sandbox: %v", err)
	}
	home := t.TempDir()
	cache := strings.TrimSpace(string(evidencetest.Must(exec.Command(testenv.Program(t, "go"), "env", "GOCACHE").Output())))
	// With this machine's build settings, the sample's tests find the standard library in that cache.
	env := append(isolatedEnv(home), "PATH="+os.Getenv("PATH"), "GOCACHE="+cache, "GOFLAGS="+os.Getenv("GOFLAGS"), "CGO_ENABLED="+os.Getenv("CGO_ENABLED"))
	r := &reader{workspace: &workspace{t, t.TempDir(), env}, home: home, ids: map[string]string{}}
	evidencetest.Must(0, os.CopyFS(r.path(sampleProject), os.DirFS("../../"+sampleProject)))
	return r
}

var (
	hexID = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	// varying matches what differs from one try to the next: ids, times and the kind of sandbox. Times also
	// change a page's size, and the number of files, since two runs that print the same share a file.
	varying = regexp.MustCompile(hexID.String() + `|\b\d+\.\d+s\b|\b(namespaces|landlock)\b|\b(\d+ of )?\d+ (files|bytes)\b`)
)

func (r *reader) run(command string) {
	r.t.Helper()
	r.follow(step{command: command})
}

// follow runs a step in the folder where the last one ended, and compares its exit code and output with the page's.
func (r *reader) follow(s step) {
	r.t.Helper()
	command := hexID.ReplaceAllStringFunc(s.command, func(id string) string { return cmp.Or(r.ids[id], id) })
	got := r.try("sh", "-c", fmt.Sprintf("exec 2>&1; trap 'pwd >~/folder' EXIT; (exit %d); %s", r.code, command))
	r.code, r.dir = got.code, strings.TrimSpace(string(evidencetest.Must(os.ReadFile(filepath.Join(r.home, "folder")))))
	if (got.code != 0) != s.fails {
		r.t.Fatalf("$ %s\n%sexit code %d", command, got.stdout, got.code)
	}
	if !s.shown {
		return
	}
	output := strings.ReplaceAll(got.stdout, r.home, "/home/you")
	if varying.ReplaceAllString(output, "*") != varying.ReplaceAllString(s.output, "*") {
		r.t.Errorf("$ %s\nprints:\n%s\nbut the page shows:\n%s", command, output, s.output)
	}
	shown, printed := hexID.FindAllString(s.output, -1), hexID.FindAllString(output, -1)
	for i := range min(len(shown), len(printed)) {
		if before, ok := r.ids[shown[i]]; ok && before != printed[i] {
			r.t.Errorf("$ %s\nthe page's %s stands for both %s and %s", command, shown[i], before, printed[i])
		}
		r.ids[shown[i]] = printed[i]
	}
}
