package backends

import (
	"os"

	"github.com/asrun-dev/asrun/internal/sandbox/guest"
	"github.com/asrun-dev/asrun/internal/sandbox/probe"
	"github.com/asrun-dev/asrun/internal/sandbox/vercel"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Init must be the first call in main, and in the TestMain of any package whose
// tests open a box. When the process was started as a supervisor, a probe, a pod's keeper
// or a microVM's watcher, Init does that job and never returns.
func Init() {
	guest.Init()
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case wire.KeeperCommand:
		os.Exit(guest.Keep())
	case probe.Command:
		os.Exit(probe.Main(os.Args[2:]))
	case vercel.WatchCommand:
		if vercel.Watch(os.Stdin) != nil {
			os.Exit(3)
		}
		os.Exit(0)
	}
}
