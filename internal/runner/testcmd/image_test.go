package testcmd_test

import (
	"context"
	"io"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
	"github.com/asrun-dev/asrun/internal/sandbox/vercel"
)

// imageOnly is a container that takes no mounts. The host's folders in system stand in for more of its image.
type imageOnly struct {
	sandbox.Backend
	system []string
}

func (b imageOnly) Traits() sandbox.Traits { return sandbox.Traits{Confined: true} }

func (b imageOnly) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	if len(spec.Mounts) > 0 {
		return nil, sandbox.Refusef("it was asked for the mounts %v", spec.Mounts)
	}
	for _, folder := range b.system {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: folder})
	}
	return b.Backend.Open(ctx, spec)
}

// imageWithModules returns a sandbox whose image has Vitest and Jest in /node_modules.
func imageWithModules(t *testing.T) imageOnly {
	modules := os.Getenv("ASRUN_TEST_NODE_MODULES")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_NODE_MODULES names no node_modules with Vitest and Jest")
	}
	engine := func(args ...string) string { return sandboxtest.Output(t, exec.Command(sandboxtest.Engine(), args...)) }
	const name = "localhost/asrun-test:node-modules"
	if base := sandboxtest.Image(t, "node"); exec.Command(sandboxtest.Engine(), "image", "inspect", name).Run() != nil {
		container := engine("create", base, "true")
		defer engine("rm", "--volumes", container)
		engine("cp", modules, container+":/node_modules")
		engine("commit", container, name)
	}
	image := "sha256:" + strings.TrimPrefix(engine("image", "inspect", "--format", "{{.Id}}", name), "sha256:")
	return imageOnly{evidencetest.Must(docker.New(t.Context(), docker.Config{Dir: t.TempDir(), Image: image, Engine: sandboxtest.Engine()})), []string{"/usr"}}
}

func runIn(t *testing.T, backend sandbox.Backend, c *testcmd.Command) *testcmd.Outcome {
	t.Helper()
	// These must not be used.
	suitetest.Write(t, c.Root, files{"node_modules/vitest/package.json": "broken", "node_modules/left-pad/index.js": "", ".venv/pyvenv.cfg": ""})
	out := evidencetest.Must(suitetest.RunIn(t, backend, c))
	t.Cleanup(out.Close)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("problems: %q\nstdout: %s\nstderr: %s", out.Problems, c.Stdout, c.Stderr)
		}
	})
	return out
}

func TestRunnersFindTheirDependenciesInTheImage(t *testing.T) {
	backend := imageWithModules(t)
	vitest := files{
		"package.json": `{"name": "shop", "scripts": {"test": "vitest"}}`, "vitest.config.mjs": "import {defineConfig} from 'vitest/config'; export default defineConfig({})",
		"a.test.js": "import {test} from 'vitest'; test('good', () => {})",
	}
	for command, project := range map[string]files{
		"vitest run": vitest, "npm test": vitest,
		"npx jest":            {"package.json": "{}", "a.test.js": "test('good', () => {})"},
		"node --test":         {"a.test.js": "require('node:test')('good', () => require('jest'))"},
		"python3 -m unittest": {"test_a.py": "import unittest\nclass T(unittest.TestCase):\n  def test_good(self): pass\n"},
	} {
		t.Run(command, func(t *testing.T) {
			args := strings.Fields(command)
			if args[0] != "vitest" && !slices.ContainsFunc([]string{"/usr/bin/", "/usr/local/bin/"}, func(dir string) bool {
				_, err := exec.LookPath(dir + args[0])
				return err == nil
			}) {
				testenv.Missing(t, "%s is not under /usr", args[0])
			}
			out := runIn(t, backend, suitetest.Command(t, project, args...))
			if run, _ := suitetest.Read(t, out); run.Verdict != evidence.VerdictPassed || run.Counts.Passed != 1 || out.ReportOnStdout() || out.InImage != nil {
				t.Errorf("got the verdict %s, %+v, and the copies %q", run.Verdict, run.Counts, out.InImage)
			}
		})
	}
}

func TestAPackageThatTheImageLacksGetsItsCure(t *testing.T) {
	c := suitetest.Command(t, files{"package.json": "{}"}, "sh", "-c", "node -e \"require('left-pad')\"; cat .venv/pyvenv.cfg")
	hints := strings.Join(runIn(t, imageWithModules(t), c).Hints(false), "\n")
	if !strings.Contains(hints, "in the image, at /node_modules") || !strings.Contains(hints, "pyvenv.cfg is on this machine, which") || strings.Contains(hints, "set read") {
		t.Errorf("the hints are:\n%s", hints)
	}
}

func TestTheImagesCopyOfTheProjectIsNamed(t *testing.T) {
	backend, installed := imageWithModules(t), t.TempDir()
	suitetest.Write(t, installed, files{"shop/__init__.py": ""})
	backend.system = append(backend.system, installed)
	c := suitetest.Command(t, files{"package.json": `{"name": "jest"}`, "src/shop/__init__.py": "", "cart.py": "", "token.py": "", "fractions.py": ""}, "true")
	c.Env = []string{"PYTHONPATH=" + installed}
	if got := runIn(t, backend, c).InImage; !slices.Equal(got, []string{"jest", "shop"}) {
		t.Errorf("got the copies %q", got)
	}
}

func TestBuildToolsGetTheirFoldersWithoutMounts(t *testing.T) {
	for program, hook := range map[string]string{"mvn": "HOME=" + sandbox.Out, "gradle": "GRADLE_USER_HOME=" + sandbox.Out, "go": "GOCACHE=" + sandbox.Tmp} {
		spec, err := testcmd.Spec(t.Context(), sandbox.Traits{Confined: true}, suitetest.Command(t, nil, program, "test"))
		if err != nil || len(spec.Mounts) > 0 || !slices.ContainsFunc(spec.Env, func(pair string) bool { return strings.HasPrefix(pair, hook) }) {
			t.Errorf("%s: got %v, the mounts %v and the variables %q", program, err, spec.Mounts, spec.Env)
		}
	}
}

// restarting is a sandbox whose machine is lost once, in the middle of a report.
type restarting struct {
	sandbox.Backend
	restarted *time.Time
}

func (b restarting) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	box, err := b.Backend.Open(ctx, spec)
	return restartingBox{box, b.restarted}, err
}

type restartingBox struct {
	sandbox.Box
	restarted *time.Time
}

func (b restartingBox) Run(ctx context.Context, cases []sandbox.Case) iter.Seq2[sandbox.Result, error] {
	evidencetest.Must(io.WriteString(cases[0].Stdout, "1..2\nok 1 - of the first attempt\n"))
	cases[0].Restart()
	*b.restarted = time.Now()
	return b.Box.Run(ctx, cases)
}

func TestACommandThatStartsAgainKeepsOnlyItsLastAttempt(t *testing.T) {
	var restarted time.Time
	out := runIn(t, restarting{sandboxtest.Backend(t, sandbox.Auto), &restarted}, suitetest.Command(t, nil, "printf", `1..1\nok 1 - a\n`))
	if run, _ := suitetest.Read(t, out); run.Verdict != evidence.VerdictPassed || run.Counts.Total != 1 {
		t.Errorf("got the verdict %s, %+v", run.Verdict, run.Counts)
	}
	if r := out.Result; r.Started.Before(restarted) || time.Since(r.Started) < r.Duration {
		t.Errorf("it started again at %s, but its result has %s and %s", restarted, r.Started, r.Duration)
	}
}

func TestARunnerReportsFromAMicroVM(t *testing.T) {
	testenv.Program(t, "node")
	c := suitetest.Command(t, files{"package.json": `{"name": "shop"}`, "a.test.js": "require('node:test')('good', () => {})"}, "node", "--test")
	out := runIn(t, sandboxtest.Backend(t, vercel.Kind), c)
	if suitetest.Want(t, out, evidence.VerdictPassed, files{"good": "passed"}); out.ReportOnStdout() {
		t.Error("the runner's hook gave no report")
	}
}
