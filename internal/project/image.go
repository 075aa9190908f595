package project

import (
	"context"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// PinImage builds or finds the docker sandbox's image, and writes the lock file.
func (p *Project) PinImage(ctx context.Context, opts sandbox.PinOptions) (sandbox.Lock, error) {
	lock, err := sandbox.PinImage(ctx, p.sandboxConfig(sandbox.Docker).Docker, opts)
	return lock, sandboxError(err)
}

// CheckImage returns the pin of the docker sandbox's image, if it is current.
func (p *Project) CheckImage() (sandbox.Lock, error) {
	lock, err := sandbox.CheckImage(p.sandboxConfig(sandbox.Docker).Docker)
	return lock, sandboxError(err)
}
