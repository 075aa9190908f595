//go:build !linux

package sandbox

import (
	"context"
	"runtime"
)

func (namespaces) Open(context.Context, Spec) (Box, error) { return nil, needsLinux(Namespaces) }
func (landlock) Open(context.Context, Spec) (Box, error)   { return nil, needsLinux(Landlock) }

func needsLinux(kind Kind) error {
	return &UnavailableError{kind, "it needs Linux, and this is " + runtime.GOOS, "Use the docker sandbox, or run asrun in a Linux machine."}
}
