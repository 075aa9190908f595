package evidence_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
)

var olderCommit, newerCommit = strings.Repeat("a", 40), strings.Repeat("b", 40)

func TestForgeLinks(t *testing.T) {
	custom := evidence.Forge{Commit: "https://code.test/c?id={commit}", File: "https://code.test/f?p={path}&id={commit}#n{line}", Compare: "https://code.test/d/{from}..{to}"}
	for _, test := range []struct {
		forge                         evidence.Forge
		remote, commit, file, compare string
	}{
		{evidence.Forge{}, "git@github.com:o/r.git", "https://github.com/o/r/commit/B",
			"https://github.com/o/r/blob/B/sub/a%20b%23%26.js#L7", "https://github.com/o/r/compare/A...B"},
		{evidence.Forge{}, "ssh://git@gitlab.corp.test:2222/g/sub/r.git", "https://gitlab.corp.test/g/sub/r/-/commit/B",
			"https://gitlab.corp.test/g/sub/r/-/blob/B/sub/a%20b%23%26.js#L7", "https://gitlab.corp.test/g/sub/r/-/compare/A...B"},
		{evidence.Forge{}, "https://u:secret@codeberg.org/o/r/", "https://codeberg.org/o/r/commit/B",
			"https://codeberg.org/o/r/src/commit/B/sub/a%20b%23%26.js#L7", "https://codeberg.org/o/r/compare/A...B"},
		{evidence.Forge{}, "https://bitbucket.org/o/r.git", "https://bitbucket.org/o/r/commits/B",
			"https://bitbucket.org/o/r/src/B/sub/a%20b%23%26.js#lines-7", "https://bitbucket.org/o/r/branches/compare/B%0DA"},
		{evidence.Forge{Kind: "gitea"}, "http://git.test:3000/o/r", "http://git.test:3000/o/r/commit/B",
			"http://git.test:3000/o/r/src/commit/B/sub/a%20b%23%26.js#L7", "http://git.test:3000/o/r/compare/A...B"},
		{custom, "", "https://code.test/c?id=B", "https://code.test/f?p=sub/a%20b%23%26.js&id=B#n7", "https://code.test/d/A..B"},
		{remote: "https://git.test/o/r"},
		{remote: "https://notgithub.com/o/r"},
		{forge: evidence.Forge{Kind: "github"}, remote: "/srv/r.git"},
		{forge: evidence.Forge{Kind: "github"}, remote: "javascript://github.com/%0Aalert(1)"},
		{forge: evidence.Forge{Commit: "javascript:alert('{commit}')", File: "//x.test/{path}", Compare: "data://x/{to}"}},
	} {
		c := &evidence.Commit{ID: newerCommit, Remote: test.remote, Dir: "sub"}
		got := test.forge.CommitURL(c) + " " + test.forge.FileURL(c, "a b#&.js", 7) + " " + test.forge.CompareURL(olderCommit, c)
		got = strings.NewReplacer(olderCommit, "A", newerCommit, "B").Replace(got)
		if want := test.commit + " " + test.file + " " + test.compare; got != want {
			t.Errorf("%s:\n got %s\nwant %s", test.remote, got, want)
		}
	}
}

func TestForgeKnowsSSHHosts(t *testing.T) {
	for _, remote := range []string{"ssh://ssh.github.com:443/o/r.git", "git@github.com-work:o/r", "git://GitHub.com/o/r"} {
		got := evidence.Forge{}.CommitURL(&evidence.Commit{ID: newerCommit, Remote: remote})
		if want := "https://github.com/o/r/commit/" + newerCommit; got != want {
			t.Errorf("%s: got %s", remote, got)
		}
	}
}

func TestForgeLinksOnlyToWhatTheCommitHas(t *testing.T) {
	var f evidence.Forge
	c := &evidence.Commit{ID: newerCommit, Remote: "https://github.com/o/r"}
	if got := f.FileURL(c, "a.js", 0); !strings.HasSuffix(got, "/a.js") {
		t.Errorf("no line: got %s", got)
	}
	for name, got := range map[string]string{
		"no commit":   f.CommitURL(nil) + f.FileURL(nil, "a", 1) + f.CompareURL(olderCommit, nil),
		"not an id":   f.CommitURL(&evidence.Commit{ID: "../x", Remote: c.Remote}) + f.CompareURL("../x", c),
		"outside":     f.FileURL(c, "../a.js", 1) + f.FileURL(c, "/etc/a.js", 1) + f.FileURL(c, `C:\a.js`, 1),
		"dirty":       f.FileURL(&evidence.Commit{ID: newerCommit, Remote: c.Remote, Dirty: true}, "a.js", 1),
		"same commit": f.CompareURL(newerCommit, c),
	} {
		if got != "" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
