//go:build unix && !linux

package guest

const descriptors = "/dev/fd"

// Away from Linux, a process that leaves its group cannot be found again.

func adoptOrphans() error { return nil }
func killDescendants()    {}
