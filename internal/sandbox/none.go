package sandbox

import (
	"context"
	"os"
	"os/exec"

	"github.com/asrun-dev/asrun/internal/sandbox/guest"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Init must be the first call in main, and in the TestMain of any package whose
// tests open a box. When the process was started as a sandbox's supervisor, Init
// does that job and never returns.
func Init() {
	if len(os.Args) > 1 && os.Args[1] == wire.Command {
		os.Exit(guest.Main(os.Args[2:]))
	}
}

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
	box, hello, err := openPool(ctx, spec.Parallel, func(ctx context.Context) (*lane, error) {
		cmd := exec.Command(self, wire.Command)
		cmd.SysProcAttr = detached()
		return startLane(ctx, cmd, p)
	})
	if err != nil {
		return nil, err
	}
	box.guarantees = newGuarantees(None, spec, hello)
	return box, nil
}
