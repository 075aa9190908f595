// Package none is the backend that confines nothing. It runs cases as the user,
// with only fresh folders, a clean environment and the limits on time and output.
package none

import (
	"context"
	"os"
	"os/exec"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Kind names this backend.
const Kind sandbox.Kind = "none"

// Backend is the sandbox. It needs no set-up.
type Backend struct{}

// Kind implements [sandbox.Backend].
func (Backend) Kind() sandbox.Kind { return Kind }

// Traits implements [sandbox.Backend].
func (Backend) Traits() sandbox.Traits {
	return sandbox.Traits{HostPrograms: true, Mounts: true}
}

// Open implements [sandbox.Backend].
func (b Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	p, err := supervise.NewPlan(ctx, b, wire.Unconfined, spec)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p.Setup.Self = []string{self}
	box, hello, err := supervise.OpenPool(ctx, spec.Parallel, func(ctx context.Context) (*supervise.Supervisor, error) {
		cmd := exec.Command(self, wire.Command)
		cmd.SysProcAttr = supervise.Detached()
		return supervise.Start(ctx, cmd, p, nil)
	})
	if err != nil {
		return nil, err
	}
	box.Guarantees = supervise.NewGuarantees(b, spec, hello)
	return box, nil
}
