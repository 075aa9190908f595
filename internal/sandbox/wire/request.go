// Package wire is the protocol between asrun and the supervisor in a box.
//
// The host, which is trusted, sends a [Setup] with its files, and then a gob
// [Request] for each case. The end of that stream is the lifeline: it stops
// the supervisor. The guest, which is not trusted, answers in frames (see
// [Writer]), and the host checks every one before it takes in its bytes.
package wire

import (
	"fmt"
	"io/fs"
	"time"
)

// Version changes whenever the protocol does. A guest binary built apart from
// the host's must have the same.
const Version = 4

// The arguments that make asrun a supervisor. With Multiplexed, its standard
// streams carry a yamux session: the host's one stream has this protocol, and
// the guest opens one for each relayed connection, beginning with the port.
// With Checked, they carry the chunks of a [CheckedWriter].
const (
	Command     = "__asrun-supervisor"
	Multiplexed = "multiplexed"
	Checked     = "checked"
)

// ShimCommand is the argument that makes asrun stand in for another program.
const ShimCommand = "__asrun-shim"

// Placeholders for guest folders.
const (
	Work = "\x00work"
	Out  = "\x00out"
	Tmp  = "\x00tmp"
)

// Self, as a request's first argument, stands for Setup.Self. Such a case also
// finds it in SelfVariable, an argument a line.
const (
	Self         = "\x00self"
	SelfVariable = "ASRUN_SELF"
)

// Fixed paths of the guests that have a file system of their own.
const (
	BoxDir   = "/asrun-box"
	RelayDir = "/run/asrun"
)

// ContainerScratch returns the folders of a container that cases may write.
func ContainerScratch() []string { return []string{BoxDir, "/tmp", "/dev/shm"} }

// Nobody is the user and group that cases run as where there is a choice.
const Nobody = 65534

// RelaySocket returns the guest path of the relay with that port.
func RelaySocket(port int) string { return fmt.Sprintf("%s/%d.sock", RelayDir, port) }

// Confinement says what the supervisor finds around it, and so what it adds.
type Confinement int

// The confinements.
const (
	Unconfined Confinement = iota
	InNamespaces
	InLandlock
	InContainer
	InMachine
	InPod
)

// Setup describes a box to its supervisor.
type Setup struct {
	Version     int
	Confinement Confinement
	// Batch says that the requests come from a file, whose end is no lifeline.
	Batch bool

	// Self holds the arguments that start asrun in the guest.
	Self []string
	// Shims names the programs that asrun stands in for. ShimSelf, if set, starts it for
	// them, where Self is of use only to the supervisor.
	Shims    []string
	ShimSelf string

	Programs, Path, Env []string
	// System is what every case sees of the host, and Mounts what this box adds.
	System, Mounts []Mount
	Layers         []Layer
	WorkAt         string
	Network        bool
	RelayPorts     []int
	// Landlock says that a pod's kernel has it, and Canary names a file of the host
	// that the pod should not see.
	Landlock bool
	Canary   string

	Memory, Scratch, Output, Collect int64
	Processes                        int
}

// Layer shows the files of the folder Top among those of Over. Either may begin with a placeholder.
type Layer struct{ Top, Over string }

// MountKind says what a Mount puts at its target.
type MountKind int

// The kinds of mount, in the order in which those of one target are made.
const (
	Mask MountKind = iota // nothing: the target is hidden
	Read
	Write
	Cache
	Dependencies
	Link // a symbolic link to the source
)

// Mount is one step in making host paths visible.
type Mount struct {
	Kind MountKind
	// Source has no links in it. Target may begin with a placeholder.
	Source, Target string
	// FD, unless zero, is the source as a detached mount that the host opened.
	FD int
}

// File is a file, folder or link for the scratch space.
type File struct {
	// Path begins with "work/" or "out/".
	Path string
	Mode fs.FileMode
	// Data is the content, or a link's target.
	Data []byte
}

// Request asks for one case.
type Request struct {
	Args, Env []string
	Dir       string
	Stdin     []byte
	Files     []File
	Timeout   time.Duration
	Collect   []string
	// Live asks for the streams as they come.
	Live bool
}
