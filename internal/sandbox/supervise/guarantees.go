package supervise

import (
	"crypto/rand"
	"strings"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// NewGuarantees joins the guards that a backend vouches for with those that the
// supervisor says it has set up.
func NewGuarantees(backend sandbox.Backend, spec sandbox.Spec, hello wire.Hello, vouched ...sandbox.Guard) sandbox.Guarantees {
	confined := backend.Traits().Confined
	held := map[sandbox.Guard]bool{
		sandbox.GuardUser: confined && hello.NotRoot, sandbox.GuardCapabilities: hello.NoCapabilities,
		sandbox.GuardNoNewPrivs: hello.NoNewPrivs, sandbox.GuardSeccomp: hello.Seccomp,
		sandbox.GuardEnvironment: confined, sandbox.GuardTime: true, sandbox.GuardOutput: true,
		sandbox.GuardMemory: confined, sandbox.GuardProcesses: confined, sandbox.GuardCleanup: hello.Sweeps,
	}
	for _, guard := range vouched {
		held[guard] = guard != sandbox.GuardNetwork || !spec.Network
	}
	g := sandbox.Guarantees{
		Kind: backend.Kind(), ID: NewID(), OS: hello.OS, Arch: hello.Arch, Limits: spec.Limits.OrDefault(),
		Notes: hello.Notes, Network: spec.Network, Loopback: true, Mounts: spec.Mounts,
	}
	for _, guard := range sandbox.Guards() {
		if held[guard] {
			g.Enforced = append(g.Enforced, guard)
		} else {
			g.NotEnforced = append(g.NotEnforced, guard)
		}
	}
	if confined {
		g.Notes = append(g.Notes, "Memory and processes were added up at least five times a second, so a case could pass those limits for a moment.")
	} else {
		g.Limits.Memory, g.Limits.Processes = 0, 0
	}
	if confined && !hello.Rlimits {
		g.Notes = append(g.Notes, "Tracing is not allowed here, so a case got its resource limits just after it started.")
	}
	if !held[sandbox.GuardScratch] {
		g.Limits.Scratch = 0
	}
	return g
}

// NewID returns a random name for a box.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }
