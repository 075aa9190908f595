//go:build !linux

package landlock

import (
	"context"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
)

// Open implements [sandbox.Backend].
func (Backend) Open(context.Context, sandbox.Spec) (sandbox.Box, error) {
	return nil, supervise.NeedsLinux(Kind)
}
