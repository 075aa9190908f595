// Package landlock is the sandbox that runs the host's programs under Linux's
// Landlock, for machines that allow no namespaces.
package landlock

import "github.com/asrun-dev/asrun/internal/sandbox"

// Kind names this backend.
const Kind sandbox.Kind = "landlock"

// Backend is the sandbox. It needs no set-up.
type Backend struct{}

// Kind implements [sandbox.Backend].
func (Backend) Kind() sandbox.Kind { return Kind }

// Traits implements [sandbox.Backend].
func (Backend) Traits() sandbox.Traits {
	return sandbox.Traits{Confined: true, HostPrograms: true, Mounts: true}
}
