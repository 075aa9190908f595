package docker

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
)

// engine is the user's docker or podman command.
type engine string

// findEngine returns the engine named, or else docker, or else podman.
func findEngine(ctx context.Context, name string) (engine, error) {
	names := []string{"docker", "podman"}
	switch name {
	case "":
	case "docker", "podman":
		names = []string{name}
	default:
		return "", sandbox.Refusef("sandbox.engine is %q: use docker or podman", name)
	}
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		if _, err := engine(name).output(ctx, "version"); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			return "", &sandbox.UnavailableError{Kind: Kind, Reason: reason, Fix: fmt.Sprintf("Start the engine, and check that `%s version` works for your user.", name)}
		}
		return engine(name), nil
	}
	return "", &sandbox.UnavailableError{Kind: Kind, Reason: strings.Join(names, " or ") + " is not on PATH", Fix: "Install Docker or Podman."}
}

// output runs the engine's command, and returns its stdout.
func (e engine) output(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		if text := strings.TrimSpace(stderr.String()); text != "" {
			err = errors.New(text)
		}
		return "", fmt.Errorf("%s %s: %w", e, args[0], err)
	}
	return stdout.String(), nil
}

// runWithProgress runs the engine's command, with its output going to progress.
func (e engine) runWithProgress(ctx context.Context, progress io.Writer, args ...string) error {
	var tail bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	if progress == nil {
		progress = &tail
	}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = progress, progress, time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s failed: %w\n%s", e, args[0], err, tail.Bytes()[max(0, tail.Len()-2048):])
	}
	return nil
}

// imageInfo is what an engine knows of an image that it has.
type imageInfo struct {
	ID           string
	RepoDigests  []string
	OS           string
	Architecture string
	Config       struct {
		Env     []string
		Volumes map[string]struct{}
	}
}

func (e engine) inspect(ctx context.Context, image string) (imageInfo, error) {
	out, err := e.output(ctx, "image", "inspect", "--", image)
	if err != nil {
		return imageInfo{}, err
	}
	var found []imageInfo
	if err := json.Unmarshal([]byte(out), &found); err != nil || len(found) != 1 {
		return imageInfo{}, fmt.Errorf("%s gave no readable account of the image %s", e, image)
	}
	found[0].ID = "sha256:" + strings.TrimPrefix(found[0].ID, "sha256:")
	return found[0], nil
}

// launcherLabel marks the containers of this user on this machine. Among them,
// a container's name says which process launched it.
func launcherLabel() string {
	host, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	pids, _ := os.Readlink("/proc/self/ns/pid")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", host, machine, pids, os.Geteuid()))
	return fmt.Sprintf("dev.asrun.launcher=%x", sum[:12])
}

func containerName(pid int) string { return fmt.Sprintf("asrun-%d-%s", pid, supervise.NewID()) }

// clearLeftovers removes the containers whose launcher has died. The lifeline
// stops those that run; these are the ones that never got to, or were paused.
func (e engine) clearLeftovers(ctx context.Context) {
	names, _ := e.output(ctx, "ps", "--all", "--filter", "label="+launcherLabel(), "--format", "{{.Names}}")
	for name := range strings.FieldsSeq(names) {
		parts := strings.Split(name, "-")
		if len(parts) != 3 || parts[0] != "asrun" {
			continue
		}
		if pid, err := strconv.Atoi(parts[1]); err == nil && !supervise.IsAlive(pid) {
			e.remove(ctx, name)
		}
	}
}

// remove removes a container, which may be gone or going already.
func (e engine) remove(ctx context.Context, name string) {
	_, _ = e.output(ctx, "rm", "--force", "--volumes", name)
}
