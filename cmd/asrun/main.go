// Command asrun runs tests in sandboxes, signs what happened into a ledger,
// and publishes it as pages that a stranger can check.
package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	_ "github.com/asrun-dev/asrun/cmd/asrun/internal/early" // a supervisor never gets as far as main
	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
)

// The exit codes, which scripts depend on.
const (
	exitDone        = 0
	exitRefuted     = 1
	exitRefused     = 2
	exitUnfinished  = 3
	exitInterrupted = 130
)

// errRefuted ends a command with exit code 1 after it has printed why. It has no
// text, so that an error which is joined to it is printed alone.
var errRefuted = fault.Refuted.Mark(errors.New(""))

func main() {
	backends.Init()
	suite.Init()
	time.AfterFunc(ballastAfter, addBallast)
	a := newApp()
	ctx := interruptible(a)
	err := a.root().ExecuteContext(ctx)
	os.Exit(a.finish(ctx, errors.Join(err, a.close())))
}

// finish is the one place where an error becomes a message and an exit code.
func (a *app) finish(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		a.recorded.tell(os.Stderr)
		return exitInterrupted
	}
	if message := strings.Trim(err.Error(), "\n"); message != "" {
		a.notef("%s %s", a.err.paint(red, "asrun:"), safe.Text(message))
	}
	switch fault.Classify(err) {
	case fault.Refuted:
		return exitRefuted
	case fault.Unfinished:
		return exitUnfinished
	default:
		return exitRefused
	}
}
