package supervise

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// snapshot reads a spec's files once, so that every case gets the same bytes.
func snapshot(spec sandbox.Spec, room int64) ([]wire.File, error) {
	var files []wire.File
	limit := room
	for i, tree := range []fs.FS{spec.Files, spec.Support} {
		if tree == nil {
			continue
		}
		err := fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			f, err := readEntry(tree, name, d)
			room -= int64(len(f.Data))
			if err == nil && room < 0 {
				return sandbox.Refusef("the files for the sandbox, at %s, exceed its %d bytes of scratch space: name fewer, or raise the limit", name, limit)
			}
			f.Path = []string{"work/", "out/"}[i] + name
			files = append(files, f)
			return err
		})
		if err != nil {
			return nil, &sandbox.RefusedError{Err: err}
		}
	}
	return files, nil
}

func readEntry(tree fs.FS, name string, d fs.DirEntry) (wire.File, error) {
	switch d.Type() {
	case fs.ModeDir:
		return wire.File{Mode: fs.ModeDir}, nil
	case fs.ModeSymlink:
		target, err := fs.ReadLink(tree, name)
		if err == nil && !staysInside(tree, name) {
			err = sandbox.Refusef("%s is a link to %s, outside the files given to the sandbox: remove it, or copy what it points to", name, target)
		}
		return wire.File{Mode: fs.ModeSymlink, Data: []byte(target)}, err
	case 0:
		info, err := d.Info()
		if err != nil {
			return wire.File{}, err
		}
		f := wire.File{Mode: 0o644}
		if info.Mode()&0o111 != 0 {
			f.Mode = 0o755
		}
		f.Data, err = fs.ReadFile(tree, name)
		return f, err
	}
	return wire.File{}, sandbox.Refusef("%s is not a regular file, a folder or a link, and cannot be copied into the sandbox", name)
}

// staysInside follows name as the kernel would, and reports whether it never
// leaves tree. Cleaning the text is not enough: after a link, ".." leads elsewhere.
func staysInside(tree fs.FS, name string) bool {
	at, rest := ".", strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		if !fs.ValidPath(next) {
			return false
		}
		target, err := fs.ReadLink(tree, next)
		if err != nil {
			at = next
			continue
		}
		hops++
		if hops > 40 {
			return true // a loop leads nowhere
		}
		if path.IsAbs(target) || strings.ContainsAny(target, `\:`) {
			return false
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return true
}

// NewRequests checks every case, and converts them for a supervisor.
func NewRequests(cases []sandbox.Case, limits sandbox.Limits) ([]wire.Request, error) {
	requests := make([]wire.Request, len(cases))
	for i, c := range cases {
		if len(c.Args) == 0 || c.Args[0] == "" {
			return nil, sandbox.Refusef("case %d has no command", i+1)
		}
		if c.Dir != "" && !fs.ValidPath(c.Dir) {
			return nil, sandbox.Refusef("a case cannot start in %q, outside its work folder", c.Dir)
		}
		req := wire.Request{
			Args: c.Args, Env: c.Env, Dir: c.Dir, Stdin: c.Stdin,
			Timeout: cmp.Or(c.Timeout, limits.Time), Live: c.Stdout != nil || c.Stderr != nil,
		}
		for _, name := range slices.Sorted(maps.Keys(c.Support)) {
			if !fs.ValidPath(name) {
				return nil, sandbox.Refusef("%q is not a name for a support file", name)
			}
			req.Files = append(req.Files,
				wire.File{Path: path.Dir("out/" + name), Mode: fs.ModeDir},
				wire.File{Path: "out/" + name, Mode: 0o644, Data: c.Support[name]})
		}
		for _, pattern := range c.Collect {
			full, err := collectPattern(pattern)
			if err != nil {
				return nil, err
			}
			req.Collect = append(req.Collect, full)
		}
		requests[i] = req
	}
	return requests, nil
}

// collectPattern returns pattern as the guest matches it, under "work" or "out".
func collectPattern(pattern string) (string, error) {
	folder, rest := "work/", strings.TrimPrefix(pattern, sandbox.Work+"/")
	if under, ok := strings.CutPrefix(pattern, sandbox.Out+"/"); ok {
		folder, rest = "out/", under
	}
	rest = path.Clean(rest)
	if !fs.ValidPath(rest) || !doublestar.ValidatePattern(rest) {
		return "", sandbox.Refusef("%q is not a pattern for files inside the work folder", pattern)
	}
	return folder + rest, nil
}
