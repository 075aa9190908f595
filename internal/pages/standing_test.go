package pages_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
)

// story publishes runs such as "3F?" on a main line of the commits 1 to 4: a
// commit, and whether the test "a" Passed or Failed. Commit 9 is on a branch
// from 2. Then * marks a dirty run, ? a private one, % an overlay, ~ a run of
// that test alone and ^ another leg.
func story(t *testing.T, text string, retired ...string) (pages, []*evidence.Run) {
	t.Helper()
	log := evidencetest.New(t)
	var runs []*evidence.Run
	for word := range strings.FieldsSeq(text) {
		has := func(mark string) bool { return strings.Contains(word, mark) }
		r := evidence.Run{Series: evidence.Series{Suite: "unit"}, Commit: sitetest.CommitAt(int(word[0] - '0')), Private: has("?")}
		r.Commit.Dirty = has("*")
		status := map[bool]evidence.Status{true: evidence.StatusFailed, false: evidence.StatusPassed}[has("F")]
		tests := []*evidence.Assertion{sitetest.Reported("a", status), sitetest.Reported("b", evidence.StatusPassed)}
		if has("9") {
			r.Commit.Branch, r.Commit.Parents = "feature", []string{sitetest.CommitID(2)}
		}
		if has("%") {
			r.Overlay = &evidence.Overlay{Code: r.Commit.ID}
		}
		if has("~") {
			r.Command, tests = []string{"test", "a"}, tests[:1]
		}
		if has("^") {
			r.Label = secret
		}
		runs = append(runs, log.Add(r, tests...))
	}
	main := &evidence.MainLine{Branch: "main"}
	for n := 1; n <= 4; n++ {
		main.Commits = append(main.Commits, sitetest.CommitID(n))
	}
	a, files := log.Archive(archive.Contents{Main: main, Retired: retired})
	p := render(t, a)
	checkLinks(t, p, files)
	return p, runs
}

func TestPagesShowTheStanding(t *testing.T) {
	const green, red, amber, grey = "#1a7240", "#b3261e", "#8a5a00", "#66645e"
	entry := regexp.MustCompile(`<title>[^<]*: (\w+)</title>`)
	for _, c := range []struct{ name, runs, colour, feed, front string }{
		{"a bisect", "1P 4F 3F 2P", red, "failed", "on main, the tip"},
		{"an overlay", "3F 4P%", red, "failed", "1 commit behind the tip"},
		{"a feature branch", "2P 3F 9P", red, "failed", "1 needing attention"},
		{"a dirty tree", "3F 3P*", red, "failed", "1 needing attention"},
		{"an old import", "1P 2F 3F 2P", red, "failed", "1 needing attention"},
		{"a rerun", "2P 3F 3P", amber, "mixed", "Passing run"},
		{"one test", "3F 4P~", red, "failed", "is passed over"},
		{"a private leg", "3F?^ 4P", red, "failed", "1 needing attention, 1 passing"},
		{"a failed pull request", "2P 9F", green, "", "1 passing"},
		{"a fix", "1P 2F? 3P", green, "passed failed", "1 passing"},
		{"only a branch", "9P", grey, "", "not known to be on main"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, runs := story(t, c.runs)
			p.want(t, "badges/all.svg", c.colour)
			p.want(t, "badges/"+runs[0].Hash()[:32]+".svg", c.colour)
			p.want(t, "index.html", c.front)
			var feed []string
			for _, match := range entry.FindAllSubmatch(p["feed.xml"], -1) {
				feed = append(feed, string(match[1]))
			}
			if got := strings.Join(feed, " "); got != c.feed {
				t.Errorf("the feed has %q, want %q", got, c.feed)
			}
			for name, data := range p {
				if bytes.Contains(data, []byte(secret)) {
					t.Errorf("%s names a withheld series", name)
				}
			}
		})
	}
}

func TestRetiredSeriesAndCommitPages(t *testing.T) {
	p, _ := story(t, "3F^ 4P", "unit:"+secret)
	p.want(t, "badges/all.svg", "tests: 1 passing")
	p.want(t, "index.html", "Retired by the publisher", "unit:"+secret)

	p, runs := story(t, "2F 2P 3F 4P~")
	p.want(t, "commits/"+sitetest.CommitID(2)+".html", "· Mixed", "Failing run")
	p.want(t, "commits/"+sitetest.CommitID(4)+".html", "· Partial")
	p.want(t, runPath(runs[1]), "Another run of the same code failed")
}

func TestPagesFollowARunsOwnLine(t *testing.T) {
	short := func(n int) string { return sitetest.CommitID(n)[:7] }
	p, runs := story(t, "2P 9F 2F* 3F? 3P% 4F 1F")
	p.want(t, runPath(runs[1]), "Since the previous run (at "+short(2)+")")
	p.want(t, runPath(runs[4]), "Code from", "The working tree")
	p.want(t, runPath(runs[5]), "(at "+short(2)+"; 1 run between, withheld or pruned)")
	p.want(t, historyPath(runs[0], sitetest.Reported("a", "")), "Failing since "+short(4), "It last passed at "+short(2), "between is withheld", "1 run on other branches")
	p.want(t, "runs/index.html", "feature")
	p.want(t, comparePath(runs[1], runs[2])) // neighbours in the log keep their address
	if bytes.Contains(p[runPath(runs[6])], []byte("Since the previous run")) {
		t.Error("the oldest commit is compared with a later one")
	}
	if bytes.Contains(p[seriesPath(runs[0])], []byte(short(9))) {
		t.Error("the grid has another branch's commit")
	}
}
