package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
)

// ErrUnknownRev reports a revision that names no commit of this clone.
var ErrUnknownRev = errors.New("is not a commit that git has here")

// Commit returns the commit that a revision names, as clean and on no branch.
func (r *Repo) Commit(ctx context.Context, rev string) (*evidence.Commit, error) {
	var c *evidence.Commit
	var remote string
	var g errgroup.Group
	g.Go(func() (err error) { c, err = r.readCommit(ctx, rev); return err })
	g.Go(func() (err error) { remote, err = r.remote(ctx); return err })
	if err := g.Wait(); err != nil {
		return nil, err
	}
	c.Remote, c.Dir = remote, r.prefix
	return c, nil
}

// RevParse returns the full id of the commit that a revision names, or "". It
// is an [evidence.RevParser], and a nil Repo knows no revision.
func (r *Repo) RevParse(rev string) string {
	if r == nil {
		return ""
	}
	c, err := r.readCommit(context.Background(), rev)
	if err != nil {
		return ""
	}
	return c.ID
}

// readCommit reads the commit object itself, since git log hides the parents at
// the edge of a shallow clone. A CI checkout has most branches only under
// origin, so that is tried second.
func (r *Repo) readCommit(ctx context.Context, rev string) (*evidence.Commit, error) {
	unknown := fmt.Errorf("%q %w: check the name, and fetch it if the clone is shallow", rev, ErrUnknownRev)
	if rev == "" || strings.ContainsFunc(rev, unicode.IsControl) {
		return nil, unknown
	}
	out, err := r.output(ctx, fmt.Sprintf("%s^{commit}\nrefs/remotes/origin/%[1]s^{commit}\n", rev), "cat-file", "--batch")
	if err != nil {
		return nil, fmt.Errorf("%q %w: %w", rev, ErrUnknownRev, err)
	}
	answers := bufio.NewReader(bytes.NewReader(out))
	for range 2 {
		if id, kind, content, err := readObject(answers); err == nil && kind == "commit" {
			return parseCommit(id, string(content)), nil
		}
	}
	return nil, unknown
}

// readObject reads one answer of cat-file --batch.
func readObject(from *bufio.Reader) (id, kind string, content []byte, err error) {
	line, err := from.ReadString('\n')
	if err != nil {
		return "", "", nil, fmt.Errorf("git cat-file ended early: %w", err)
	}
	var size uint
	if _, err := fmt.Sscanf(line, "%s %s %d\n", &id, &kind, &size); err != nil {
		return "", "", nil, fmt.Errorf("git cat-file: %s", strings.TrimSpace(line))
	}
	content = make([]byte, size+1)
	_, err = io.ReadFull(from, content)
	return id, kind, content[:size], err
}

func parseCommit(id, object string) *evidence.Commit {
	const longestSubject = 300
	header, message, _ := strings.Cut(object, "\n\n")
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	c := &evidence.Commit{ID: id, Subject: fmt.Sprintf("%.*s", longestSubject, strings.ToValidUTF8(strings.TrimSpace(subject), "\uFFFD"))}
	for line := range strings.SplitSeq(header, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "parent":
			c.Parents = append(c.Parents, value)
		case "committer":
			seconds, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			// 37 bits end well before the year 9999, the last that JSON's times can hold.
			if n, err := strconv.ParseUint(seconds, 10, 37); err == nil {
				c.Time = time.Unix(int64(n), 0).UTC()
			}
		}
	}
	return c
}

// remote returns the address of origin, or else of the first remote that has one.
func (r *Repo) remote(ctx context.Context) (string, error) {
	out, err := r.output(ctx, "", "remote", "--verbose")
	var found string
	for line := range strings.Lines(string(out)) {
		name, rest, _ := strings.Cut(line, "\t")
		if address, _, ok := strings.Cut(rest, " (fetch)"); ok && (found == "" || name == "origin") {
			address = publicAddress(address)
			if address != "" {
				found = address
			}
		}
	}
	return found, err
}

// publicAddress returns a remote as a URL with no user, password or query. It
// returns "" for a local path, and for whatever it cannot take apart for sure.
func publicAddress(remote string) string {
	if host, repo, ok := strings.Cut(remote, ":"); ok && !strings.HasPrefix(repo, "//") {
		if len(host) < 2 || strings.ContainsAny(host, `/\`) || strings.HasPrefix(repo, ":") {
			return "" // a drive, a path, or a remote helper's own syntax
		}
		remote = "ssh://" + host + "/" + strings.TrimPrefix(repo, "/")
	}
	u, err := url.Parse(remote)
	// An @ after the host may be the end of a password with a slash in it.
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return ""
	}
	switch u.Scheme {
	case "http", "https", "ssh", "git", "git+ssh":
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	default:
		return ""
	}
}
