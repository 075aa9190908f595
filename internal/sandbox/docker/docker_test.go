package docker_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
)

func engine(t *testing.T, args ...string) string {
	t.Helper()
	return sandboxtest.Output(t, exec.Command(sandboxtest.Engine(), args...))
}

func TestContainer(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Open(t, sandboxtest.Backend(t, docker.Kind), sandbox.Spec{})
	g := box.Enforced()
	if g.Image != sandboxtest.Image(t) || g.LocalBuild {
		t.Errorf("guarantees: %+v", g)
	}
	sandboxtest.Prints(t, box, "yes\n", `echo $FROM_IMAGE; touch /data/file && echo wrote to a volume`)
	got := engine(t, "inspect", "--format", `{{.Config.User}} {{with .HostConfig}}{{.NetworkMode}} {{.ReadonlyRootfs}} {{.LogConfig.Type}} `+
		`{{.PidsLimit}} {{.Memory}} {{.SecurityOpt}}{{end}}{{range .Mounts}}{{if .RW}} writable {{.Destination}}{{end}}{{end}}`, g.ID)
	if want := "65534:65534 none true none 320 939524096 [no-new-privileges]"; got != want {
		t.Errorf("the engine says %q, want %q", got, want)
	}
	sandboxtest.Prints(t, box, "CapBnd:\t0000000000000000\n", "grep CapBnd /proc/1/status")

	// Another launcher clears what a dead one left, and nothing else.
	label := "dev.asrun.launcher=" + engine(t, "inspect", "--format", `{{index .Config.Labels "dev.asrun.launcher"}}`, g.ID)
	dead := exec.Command("true")
	sandboxtest.Must(t, dead.Run())
	create := func(label string, pid int) string {
		name := fmt.Sprintf("asrun-%d-%s", pid, rand.Text())
		engine(t, "create", "--network", "none", "--name", name, "--label", label, g.Image, "true")
		t.Cleanup(func() { _ = exec.Command(sandboxtest.Engine(), "rm", "--volumes", name).Run() })
		return name
	}
	leftover, foreign := create(label, dead.Process.Pid), create("dev.asrun.launcher=elsewhere", dead.Process.Pid)
	sandboxtest.Backend(t, docker.Kind)
	sandboxtest.Eventually(t, "the leftover is gone", func() bool { return !sandboxtest.ContainerExists(leftover) })
	if !sandboxtest.ContainerExists(foreign) || !sandboxtest.ContainerExists(g.ID) {
		t.Error("a container that was no leftover is gone")
	}

	engine(t, "kill", g.ID)
	for r, err := range box.Run(t.Context(), []sandbox.Case{sandboxtest.Shell("true")}) {
		if err == nil || sandbox.IsRefusal(err) {
			t.Errorf("a killed container gave %+v, %v", r, err)
		}
	}
}

func TestPinning(t *testing.T) {
	t.Parallel()
	base := "localhost/asrun-test:" + strings.ToLower(rand.Text())
	engine(t, "tag", sandboxtest.Image(t), base)
	dir := sandboxtest.Folder(t, map[string]string{"box/Dockerfile": "FROM " + base + "\nCOPY . /built\n", "deps/list": "one", "unnamed": ""})
	cfg := docker.Config{Dir: dir, Image: base + "-built", Dockerfile: "box/Dockerfile", Inputs: []string{"deps"}, Engine: sandboxtest.Engine()}
	t.Cleanup(func() { _ = exec.Command(cfg.Engine, "rmi", cfg.Image, base).Run() })
	choose := func(cfg docker.Config) (sandbox.Backend, error) {
		return backends.Choose(t.Context(), backends.Config{Kind: docker.Kind, Docker: cfg})
	}
	refused := func(cfg docker.Config) {
		t.Helper()
		if _, err := choose(cfg); !errors.Is(err, sandbox.ErrNotPinned) || !strings.Contains(err.Error(), "asrun image pin") {
			t.Errorf("got %v", err)
		}
	}
	uses := func(cfg docker.Config, want string) sandbox.Guarantees {
		t.Helper()
		backend, err := choose(cfg)
		sandboxtest.Must(t, err)
		box := sandboxtest.Open(t, backend, sandbox.Spec{})
		sandboxtest.Prints(t, box, want, "cd /built; cat deps/list; echo '' *")
		return box.Enforced()
	}
	refused(docker.Config{Dir: dir, Image: base, Engine: cfg.Engine})
	refused(cfg)
	lock, err := docker.PinImage(t.Context(), cfg, docker.PinOptions{})
	sandboxtest.Must(t, err)
	// The tag moving does not move the pin.
	engine(t, "tag", base, cfg.Image)
	if g := uses(cfg, "one box deps\n"); g.Image != lock.Digest || g.LocalBuild {
		t.Errorf("ran %+v, pinned %+v", g, lock)
	}
	sandboxtest.Must(t, os.WriteFile(dir+"/deps/list", []byte("two"), 0o644))
	refused(cfg)
	cfg.LocalBuild = true
	if g := uses(cfg, "two box deps\n"); !g.LocalBuild {
		t.Errorf("a local build went unmarked: %+v", g)
	}
	if _, err := docker.CheckImage(cfg); err == nil {
		t.Error("a local build changed the lock")
	}
}

func TestBadLocks(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for lock, want := range map[string]string{
		`{"version": 2}`:                             "upgrade asrun",
		`<<<<<<< HEAD`:                               "cannot be read",
		`{"version": 1, "digest": "node:22"}`:        "where a digest should be",
		`{"version": 1, "digest": "` + digest + `"}`: "stale",
	} {
		cfg := docker.Config{Dir: sandboxtest.Folder(t, map[string]string{docker.LockFile: lock}), Image: "node:22"}
		if _, err := docker.CheckImage(cfg); !sandbox.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lock, err, want)
		}
	}
	dir := sandboxtest.Folder(t, map[string]string{"Dockerfile": ""})
	sandboxtest.Must(t, os.Symlink(os.DevNull, dir+"/outside"))
	for input, want := range map[string]string{"absent/*": "matches no file", "../*": "matches no file", "out*": "cannot be read"} {
		if _, err := docker.CheckImage(docker.Config{Dir: dir, Dockerfile: "Dockerfile", Inputs: []string{input}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
}
