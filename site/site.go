// Package site turns an archive into pages, and checks what its notes claim.
//
// [Resolve] is the one step that looks outside the archive: it fixes which
// runs each note means. [Check] and [Render] read the archive alone, so anyone
// who has a site can repeat them and compare the bytes.
package site

import "fmt"

// Version names the renderer. Two programs with the same Version make the same
// pages from the same archive.
const Version = "1"

// A RefutedError is a place where the evidence says no to a note: a claim that
// is false, or a name that stands for a run which the site does not show. Any
// other error about a note means that it is malformed.
type RefutedError struct {
	File    string
	Line    int
	Message string
}

func (e *RefutedError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }
