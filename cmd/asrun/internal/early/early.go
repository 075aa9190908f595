// Package early runs a sandbox's supervisor before the rest of asrun is initialised.
//
// Go initialises a package soon after its imports, and the supervisor has few. It needs
// neither Sigstore, SQLite nor Markdown, whose initialisation takes half of a start.
package early

import "github.com/asrun-dev/asrun/internal/sandbox/guest"

func init() { guest.Init() }
