package execute

import (
	"context"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// PinImage builds or finds the docker sandbox's image, and writes the lock file.
func PinImage(ctx context.Context, p *project.Project, opts sandbox.PinOptions) (sandbox.Lock, error) {
	lock, err := sandbox.PinImage(ctx, SandboxConfig(p, sandbox.Docker).Docker, opts)
	return lock, SandboxError(err)
}

// CheckImage returns the pin of the docker sandbox's image, if it is current.
func CheckImage(p *project.Project) (sandbox.Lock, error) {
	lock, err := sandbox.CheckImage(SandboxConfig(p, sandbox.Docker).Docker)
	return lock, SandboxError(err)
}
