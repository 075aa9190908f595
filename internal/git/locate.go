package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// Tracks reports whether git tracks any file in an absolute folder, other than
// those named. Neither the folder nor a commit need exist.
func Tracks(ctx context.Context, dir string, except ...string) bool {
	r := &Repo{program: "git", dir: filepath.Dir(dir)}
	out, _ := r.output(ctx, "", append([]string{"ls-files", "-z"}, pathspecs([]string{filepath.Base(dir)})...)...) // with no repository, it tracks none
	return slices.ContainsFunc(records(out), func(name string) bool { return !slices.Contains(except, path.Base(name)) })
}
