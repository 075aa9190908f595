package runner

import (
	"bytes"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// Output returns what a process printed as text, marked where that differs from
// the bytes.
func Output(r sandbox.Result) *evidence.Output {
	out := &evidence.Output{Altered: map[string]evidence.Alteration{}}
	text := func(field string, o sandbox.Output) *string {
		kept := o.Bytes()
		var how evidence.Alteration
		if o.Cut() {
			kept, how.CutFrom = joinEnds(o.Head, o.Tail), o.Size
		}
		how.Recoded = !utf8.Valid(kept)
		if how.Recoded {
			kept = bytes.ToValidUTF8(kept, []byte("\ufffd"))
		}
		if how != (evidence.Alteration{}) {
			out.Altered[field] = how
		}
		return new(string(kept))
	}
	out.Stdout, out.Stderr = text("stdout", r.Stdout), text("stderr", r.Stderr)
	return out
}

// joinEnds drops the broken word on each side of a cut: it may be half of a
// secret, which redaction would not know.
func joinEnds(head, tail []byte) []byte {
	const space, longestWord = " \t\r\n", 4096
	near := head[len(head)-min(len(head)/2, longestWord):]
	head = head[:len(head)-len(near)+bytes.LastIndexAny(near, space)+1]
	near = tail[:min(len(tail)/2, longestWord)]
	if i := bytes.IndexAny(near, space); i >= 0 {
		near = near[:i+1]
	}
	return bytes.Join([][]byte{bytes.TrimSuffix(head, []byte("\n")), tail[len(near):]}, []byte("\n…\n"))
}

// Environment returns a box's account of itself as a record has it.
func Environment(g sandbox.Guarantees, runtime string) evidence.Environment {
	names := func(guards []sandbox.Guard) []string {
		all := make([]string, len(guards))
		for i, guard := range guards {
			all[i] = string(guard)
		}
		return all
	}
	box := &evidence.Sandbox{
		Kind: string(g.Kind), ID: g.ID, Region: g.Region, Image: g.Image, LocalImage: g.LocalBuild,
		Network: "host", Enforced: names(g.Enforced), NotEnforced: names(g.NotEnforced), Notes: g.Notes,
		Limits: evidence.Limits{
			TimeoutMs: g.Limits.Time.Milliseconds(), MemoryBytes: g.Limits.Memory, Processes: g.Limits.Processes,
			OutputBytes: g.Limits.Output, ScratchBytes: g.Limits.Scratch,
		},
	}
	if g.Has(sandbox.GuardNetwork) {
		box.Network = "none"
	}
	return evidence.Environment{Sandbox: box, Runtime: runtime, OS: g.OS + "/" + g.Arch}
}
