package sandbox

import "slices"

// Guard names one thing that a sandbox may enforce. The names go into records.
type Guard string

// The guards, in the order in which they are listed.
const (
	GuardNetwork      Guard = "no-network"        // no socket reaches the host or beyond
	GuardFiles        Guard = "host-files-hidden" // only the system, the runtime and mounts can be read
	GuardReadOnly     Guard = "read-only-system"  // only scratch space and Write mounts can be written
	GuardMetadata     Guard = "host-metadata"     // other files' existence, modes and times are out of reach
	GuardPrivate      Guard = "private-processes" // the host's processes cannot be seen or signalled
	GuardUser         Guard = "not-root"
	GuardCapabilities Guard = "no-capabilities"
	GuardNoNewPrivs   Guard = "no-new-privileges"
	GuardSeccomp      Guard = "seccomp"
	GuardEnvironment  Guard = "environment-allowlist"
	GuardTime         Guard = "time-limit"
	GuardMemory       Guard = "memory-limit"
	GuardProcesses    Guard = "process-limit"
	GuardScratch      Guard = "scratch-limit"
	GuardOutput       Guard = "output-limit"
	GuardCleanup      Guard = "no-leftover-processes"
)

// Guards returns every guard.
func Guards() []Guard {
	return []Guard{
		GuardNetwork, GuardFiles, GuardReadOnly, GuardMetadata, GuardPrivate, GuardUser,
		GuardCapabilities, GuardNoNewPrivs, GuardSeccomp, GuardEnvironment, GuardTime,
		GuardMemory, GuardProcesses, GuardScratch, GuardOutput, GuardCleanup,
	}
}

// Guarantees is a box's account of itself, for the record.
type Guarantees struct {
	Kind Kind
	// ID tells this box from others: a container's or microVM's name, or random.
	ID string
	// Region is where a remote box ran.
	Region string
	// Image is the image of a docker or vercel box, by digest where it has one.
	Image string
	// LocalBuild marks an image that was built on the spot and not pinned.
	LocalBuild bool
	// OS and Arch are the guest's, spelled as GOOS and GOARCH.
	OS, Arch string

	// Every guard is in exactly one of Enforced and NotEnforced.
	Enforced, NotEnforced []Guard
	// Limits holds the limits in force; one that is not enforced is zero.
	Limits Limits
	// Notes qualify the lists, in sentences for a reader.
	Notes []string

	// Network reports that the host's network was asked for and given.
	Network bool
	// Loopback reports that a case can listen on 127.0.0.1 and connect to it.
	Loopback bool
	// Mounts repeats Spec.Mounts.
	Mounts []Mount
}

// Has reports whether guard is enforced.
func (g Guarantees) Has(guard Guard) bool { return slices.Contains(g.Enforced, guard) }
