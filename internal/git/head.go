package git

import (
	"context"
	"os"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// Head returns the commit that is checked out, with its branch. It does not look
// at the files, so it is never dirty. On a detached head in CI, the branch is the
// one that the job was started for.
func (r *Repo) Head(ctx context.Context) (*evidence.Commit, error) {
	out, err := r.output(ctx, "", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	id, rest, _ := strings.Cut(string(out), "\n")
	c, err := r.Commit(ctx, id)
	if err != nil {
		return nil, err
	}
	ref, _, _ := strings.Cut(rest, "\n")
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		c.Branch = strings.ToValidUTF8(branch, "\uFFFD")
	} else if job := currentJob(os.Getenv); job != nil && (c.ID == job.commit || c.ID == job.Head) {
		c.Branch = job.branch
	}
	return c, nil
}
