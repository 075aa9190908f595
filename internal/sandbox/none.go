package sandbox

import (
	"context"
	"os"
	"os/exec"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// none runs cases as the user, with only fresh folders, a clean environment and
// the limits on time and output.
type none struct{}

func (none) Kind() Kind { return None }

func (none) Open(ctx context.Context, spec Spec) (Box, error) {
	p, err := newPlan(ctx, None, wire.Unconfined, spec)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p.setup.Self = []string{self}
	box, hello, err := openPool(ctx, spec.Parallel, func(ctx context.Context) (*lane, error) {
		cmd := exec.Command(self, wire.Command)
		cmd.SysProcAttr = detached()
		return startLane(ctx, cmd, p, nil)
	})
	if err != nil {
		return nil, err
	}
	box.guarantees = newGuarantees(None, spec, hello)
	return box, nil
}
