package testcmd

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

const mostHintsOfAKind = 3

// Hints reads a failed command's output for signs that it lacked something
// which the sandbox keeps out, and says which setting lets that in. They are
// guesses, for the terminal and not for the record. reported says whether the
// command gave a report that could be read.
func (o *Outcome) Hints(reported bool) []string {
	c, r := o.command, o.Result
	output := string(r.Stdout.Bytes()) + "\n" + string(r.Stderr.Bytes())
	lower := strings.ToLower(output)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	var hints []string
	if r.Exceeded != "" {
		hints = append(hints, "To give the command more, raise `limits: {exec: …}` in asrun.yaml.")
	}
	if says("goproxy=off", "enotcached") {
		hints = append(hints, "A dependency is not on this machine. Install it outside asrun, or allow the network with `exec: {network: true}` in asrun.yaml.")
	} else if o.Guarantees.Has(sandbox.GuardNetwork) && says("network is unreachable", "enetunreach", "eai_again", "enotfound ",
		"name resolution", "could not resolve", "no such host", "connection refused", "econnrefused", "socket: operation not permitted", "connect eperm") {
		hints = append(hints, "The sandbox has no network, not even to this machine's own ports. `exec: {network: true}` in asrun.yaml allows it.")
	}
	if o.Guarantees.Has(sandbox.GuardReadOnly) && says("read-only file system", "erofs", "permission denied", "eacces") {
		hints = append(hints, "Only the copy of the project and temporary folders can be written. Name other paths under `exec: {write: […]}` in asrun.yaml.")
	}
	if i := slices.IndexFunc(c.Stale, func(name string) bool {
		return !slices.Contains(c.Reports, name) && strings.Contains(output, path.Base(name))
	}); i >= 0 {
		hints = append(hints, fmt.Sprintf("%s matches --report, so it was left out of the copy as an old report. If the tests read it, narrow the pattern.", c.Stale[i]))
	}
	for _, name := range o.missingFiles(output) {
		hints = append(hints, fmt.Sprintf("%s is on this machine but not in the sandbox. `exec: {read: [%[1]s]}` in asrun.yaml lets it in.", name))
	}
	for _, name := range missingVariables(c, output) {
		hints = append(hints, fmt.Sprintf("%s is set here but not in the sandbox. `exec: {env: [%[1]s]}` in asrun.yaml passes it on.", name))
	}
	switch {
	case reported || len(hints) > 0:
	case o.Suite == "" && len(c.Reports) == 0:
		hints = append(hints, "asrun does not know this command, and so read its stdout. If it writes a report file, name that with --report GLOB.")
		fallthrough
	case r.ExitCode != 0:
		hints = append(hints, "The sandbox has only the files that git lists, and none of your variables: `exec: {env, read, write, network}` in asrun.yaml lets more in.")
	}
	return hints
}

// missingFiles returns the paths in output that the host has and the sandbox had not.
func (o *Outcome) missingFiles(output string) []string {
	c := o.command
	complaint := regexp.MustCompile(`(?i)no such file|enoent|not found|cannot find|does not exist|can(not|'t) open|permission denied`)
	candidate := regexp.MustCompile(`(\[sandbox\])?[\w./@+-]+`)
	var found []string
	for line := range strings.Lines(output) {
		if len(found) >= mostHintsOfAKind || !complaint.MatchString(line) {
			continue
		}
		for _, word := range candidate.FindAllString(line, 50) {
			word = strings.TrimRight(word, ".")
			if word == "" {
				continue
			}
			host := word
			if rel, ok := strings.CutPrefix(word, "[sandbox]/"); ok {
				host = c.Host(rel)
			} else if !filepath.IsAbs(word) {
				host = c.Host(c.Dir, word)
			}
			if name, ok := o.keptOut(host); ok && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
	}
	return found[:min(len(found), mostHintsOfAKind)]
}

// keptOut reports whether a host path exists and was not in the sandbox, and how to name it.
func (o *Outcome) keptOut(host string) (string, bool) {
	c := o.command
	holdsHost := func(dir string) bool { return disk.IsUnder(dir, host) }
	if !disk.Exists(host) || host == filepath.Dir(host) || disk.IsUnder(host, c.Root) || slices.ContainsFunc(c.Hide, holdsHost) ||
		slices.ContainsFunc(o.Guarantees.Mounts, func(m sandbox.Mount) bool { return holdsHost(m.Host) }) {
		return "", false
	}
	if rel, ok := c.InProject(host); ok {
		next, _ := slices.BinarySearch(c.Files, rel+"/")
		copied := c.Has(rel) || next < len(c.Files) && strings.HasPrefix(c.Files[next], rel+"/")
		return rel, !copied && fs.ValidPath(rel) && path.Base(rel) != ".git"
	}
	return host, o.Guarantees.Has(sandbox.GuardFiles) && !slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/dev", "/proc"}, holdsHost)
}

// missingVariables returns the host's variables that output names and that were not passed on.
func missingVariables(c *Command, output string) []string {
	var found []string
	for _, name := range regexp.MustCompile(`\b[A-Z][A-Z0-9_]{3,}\b`).FindAllString(output, -1) {
		passed := slices.Contains([]string{"PATH", "HOME", "TMPDIR", "LANG", "GOPROXY", "GOFLAGS", "GOROOT", "GOPATH", "CGO_ENABLED", "VIRTUAL_ENV"}, name) ||
			slices.ContainsFunc(c.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		if os.Getenv(name) != "" && !passed && !slices.Contains(found, name) && len(found) < mostHintsOfAKind {
			found = append(found, name)
		}
	}
	return found
}
