package supervise

import (
	"strings"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// NewResult converts a supervisor's reply.
func NewResult(reply wire.Reply) sandbox.Result {
	r := sandbox.Result{
		ExitCode: reply.ExitCode, Signal: reply.Signal, Exceeded: sandbox.Guard(reply.Exceeded),
		StartError: reply.StartError, Started: time.Now().Add(-reply.SinceStart), Duration: reply.Duration, Omitted: reply.Omitted,
		Stdout:   sandbox.Output{Head: reply.Heads[0], Tail: reply.Tails[0], Size: reply.Sizes[0]},
		Stderr:   sandbox.Output{Head: reply.Heads[1], Tail: reply.Tails[1], Size: reply.Sizes[1]},
		WorkPath: reply.Work, OutPath: reply.Out,
	}
	for _, link := range reply.Links {
		r.Links = append(r.Links, sandbox.SkippedLink(link))
	}
	for _, f := range reply.Files {
		folder, path, _ := strings.Cut(f.Path, "/")
		if folder == "out" {
			path = sandbox.Out + "/" + path
		}
		r.Files = append(r.Files, sandbox.File{Path: path, Data: f.Data, Spooled: f.Spooled})
	}
	return r
}
