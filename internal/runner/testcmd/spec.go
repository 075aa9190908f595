package testcmd

import (
	"context"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

// Spec returns the box that [Run] would open for a command: the copy of the
// project, with its toolchains. It is for callers that run the command themselves.
func Spec(ctx context.Context, traits sandbox.Traits, c *Command) (sandbox.Spec, error) {
	p, _, err := newPlan(ctx, traits, c)
	if err != nil {
		return sandbox.Spec{}, err
	}
	return p.spec, nil
}
