package git

import (
	"cmp"
	"context"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
)

// Head returns the commit that is checked out, with its branch. It does not look
// at the files, so it is never dirty. On a detached head in CI, the branch is the
// one that the job was started for.
func (r *Repo) Head(ctx context.Context) (*evidence.Commit, error) {
	id, ref, err := r.readHead(ctx)
	if err != nil {
		return nil, err
	}
	return r.checkedOut(ctx, id, ref)
}

// HeadWithEntries is [Repo.Head], and meanwhile [Repo.Entries] of that commit.
func (r *Repo) HeadWithEntries(ctx context.Context, folders ...string) (c *evidence.Commit, entries map[string]Entry, _ error) {
	id, ref, err := r.readHead(ctx)
	if err != nil {
		return nil, nil, err
	}
	var g errgroup.Group
	g.Go(func() (err error) { c, err = r.checkedOut(ctx, id, ref); return err })
	entries, err = r.Entries(ctx, id, folders...)
	err = cmp.Or(g.Wait(), err)
	return c, entries, err
}

// readHead returns HEAD's commit, and the ref that it names.
func (r *Repo) readHead(ctx context.Context) (id, ref string, _ error) {
	out, err := r.output(ctx, "", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	id, rest, _ := strings.Cut(string(out), "\n")
	ref, _, _ = strings.Cut(rest, "\n")
	return id, ref, err
}

func (r *Repo) checkedOut(ctx context.Context, id, ref string) (*evidence.Commit, error) {
	c, err := r.Commit(ctx, id)
	if err != nil {
		return nil, err
	}
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		c.Branch = strings.ToValidUTF8(branch, "\uFFFD")
	} else if job := currentJob(os.Getenv); job != nil && (c.ID == job.commit || c.ID == job.Head) {
		c.Branch = job.branch
	}
	return c, nil
}
