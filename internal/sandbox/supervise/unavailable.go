package supervise

import (
	"context"
	"runtime"
	"strings"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// AsUnavailable turns the failure of a box to start into an *UnavailableError.
func AsUnavailable(ctx context.Context, kind sandbox.Kind, err error, fix string) error {
	if ctx.Err() != nil || sandbox.IsRefusal(err) {
		return err
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return &sandbox.UnavailableError{Kind: kind, Reason: strings.TrimPrefix(reason, "fork/exec "+selfPath+": "), Fix: fix}
}

// NeedsLinux is the error of a backend that cannot run on this system.
func NeedsLinux(kind sandbox.Kind) error {
	return &sandbox.UnavailableError{Kind: kind, Reason: "it needs Linux, and this is " + runtime.GOOS, Fix: "Use the docker sandbox, or run asrun in a Linux machine."}
}
