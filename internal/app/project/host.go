package project

import (
	"fmt"
)

// A Host is how use cases reach the person who runs them. Any field may be nil.
type Host struct {
	// Warn takes text that may hold control characters.
	Warn func(text string)
	// Password asks for the password of a key. It is nil without a terminal.
	Password func(prompt string) ([]byte, error)
	// Progress is told how much of a long task is done.
	Progress func(task string, done, total int64)
	// Recording is told that runs are about to be added to the ledger, and what it returns how many were.
	Recording func() (done func(runs int))
}

// Warnf gives the host a warning.
func (h Host) Warnf(format string, args ...any) {
	if h.Warn != nil {
		h.Warn(fmt.Sprintf(format, args...))
	}
}

// Advance tells the host how much of a long task is done.
func (h Host) Advance(task string, done, total int64) {
	if h.Progress != nil {
		h.Progress(task, done, total)
	}
}
