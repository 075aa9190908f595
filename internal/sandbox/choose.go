package sandbox

import (
	"context"
	"fmt"
)

// Kind names a backend.
type Kind string

// The kinds. Auto is a request, never the kind of a backend.
const (
	Auto       Kind = "auto"
	Namespaces Kind = "namespaces"
	Docker     Kind = "docker"
	Landlock   Kind = "landlock"
	Vercel     Kind = "vercel"
	None       Kind = "none"
)

// Kinds returns the kind of every backend.
func Kinds() []Kind { return []Kind{Namespaces, Docker, Landlock, Vercel, None} }

// UsesHost reports whether cases run the host's programs and not an image's.
func (k Kind) UsesHost() bool { return k != Docker && k != Vercel }

// Config says which backend to use.
type Config struct {
	// Kind is Auto when empty.
	Kind Kind
	// Forbid lists kinds that are neither picked nor given when asked for.
	Forbid []Kind
}

// Choose returns the backend that cfg asks for, or an *[UnavailableError] with
// the cure. Auto tries namespaces, then docker if an image is set, then
// landlock; it never picks none.
func Choose(_ context.Context, cfg Config) (Backend, error) {
	return nil, &UnavailableError{Kind: cfg.Kind, Reason: "this build has no backend", Fix: "Pull in a few minutes."}
}

// Init must be the first call in main, and in the TestMain of any package whose
// tests open a box. When the process was started as a sandbox's supervisor, Init
// does that job and never returns.
func Init() {}

// RelaySocket returns the guest path of the socket for the [Relay] with that port.
func RelaySocket(port int) string { return fmt.Sprintf("/run/asrun/%d.sock", port) }
