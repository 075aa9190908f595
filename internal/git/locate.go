package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Locate returns an absolute folder's name within its repository, and that
// repository's main branch: origin's, or else the one that is checked out.
// Neither the folder nor a commit need exist yet. What it cannot tell is "".
func Locate(ctx context.Context, dir string) (folder, branch string) {
	var unmade string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		unmade = path.Join(filepath.Base(dir), unmade)
	}
	r := &Repo{program: "git", dir: dir}
	prefix, err := r.output(ctx, "", "rev-parse", "--show-prefix")
	if err != nil {
		return "", ""
	}
	folder = path.Join(strings.TrimSuffix(string(prefix), "\n"), unmade)
	if _, err := r.output(ctx, "", "check-ignore", "--quiet", "./"+unmade); err == nil && folder != "" {
		return "", ""
	}
	for _, heads := range []string{"refs/remotes/origin/", ""} {
		if ref, err := r.output(ctx, "", "symbolic-ref", "--quiet", heads+"HEAD"); err == nil {
			return folder, strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(string(ref)), heads), "refs/heads/")
		}
	}
	return folder, ""
}
