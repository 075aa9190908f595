package pages_test

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
)

// unitAt returns the header of a run on commit n of a straight history.
func unitAt(n int, branch string) evidence.Run {
	r := evidence.Run{Series: evidence.Series{Suite: "unit"}, Commit: sitetest.CommitAt(n)}
	r.Commit.Branch = branch
	return r
}

// renderWithMain renders a log whose main line is the commits 1 and 2.
func renderWithMain(t *testing.T, log *evidencetest.Log, gaps bool) pages {
	t.Helper()
	a, files := log.Archive(archive.Contents{Main: &evidence.MainLine{Branch: "main", Commits: []string{sitetest.CommitID(1), sitetest.CommitID(2)}, Gaps: gaps}})
	p := render(t, a)
	checkLinks(t, p, files)
	return p
}

func TestALineWithGapsGivesTheLeastDistance(t *testing.T) {
	log := evidencetest.New(t)
	log.Add(unitAt(1, "main"), sitetest.Reported("a", evidence.StatusPassed))
	renderWithMain(t, log, true).want(t, "index.html", "on main, at least 1 commit behind the tip")
	renderWithMain(t, log, false).want(t, "index.html", "on main, 1 commit behind the tip")
}

func TestThePreviousRunAcrossAGap(t *testing.T) {
	log, test := evidencetest.New(t), sitetest.Reported("a", evidence.StatusPassed)
	log.Add(unitAt(4, "topic"), test)
	other, later := log.Add(unitAt(6, "other"), test), log.Add(unitAt(8, "topic"), test)
	p := renderWithMain(t, log, false)
	p.want(t, runPath(later), "Since the previous run (at "+sitetest.CommitID(4)[:7]+", going by branch and time)")
	p.lacks(t, runPath(other), "Since the previous run")
}

func TestATestThatOnlyABranchHas(t *testing.T) {
	old, added := sitetest.Reported("old", evidence.StatusPassed), sitetest.Reported("brand new", evidence.StatusFailed)
	short := func(n int) string { return sitetest.CommitID(n)[:7] }
	for name, problems := range map[string][]string{"main passes": nil, "a run on main broke": {"no report"}} {
		t.Run(name, func(t *testing.T) {
			log, onMain, private := evidencetest.New(t), unitAt(2, "main"), unitAt(4, "topic")
			onMain.Problems, private.Private = problems, true
			log.Add(onMain, old)
			log.Add(unitAt(3, "topic"), old, sitetest.Reported(added.Name, evidence.StatusPassed))
			log.Add(private, old, added)
			// Another series makes the parent of the withheld run's commit known.
			log.Add(evidence.Run{Series: evidence.Series{Suite: "lint"}, Commit: sitetest.CommitAt(4)}, old)
			last := log.Add(unitAt(5, "topic"), old, added)
			p := renderWithMain(t, log, false)
			p.want(t, historyPath(last, added), "Only runs on other branches have this test", "Failing since "+short(5), "It last passed at "+short(3), "between is withheld")
			p.lacks(t, historyPath(last, added), "Left out")
			p.want(t, historyPath(last, old), "Left out: 2 runs on other branches")
			p.lacks(t, seriesPath(last), added.Name)
			p.want(t, seriesPath(last), historyPath(last, old))
		})
	}
}

func TestATestOfUnknownStateStaysOnItsLine(t *testing.T) {
	for name, problems := range map[string][]string{"beside a withheld failure": nil, "in a broken run": {"cut short"}} {
		t.Run(name, func(t *testing.T) {
			log, onMain, private := evidencetest.New(t), unitAt(2, "main"), unitAt(2, "main")
			onMain.Problems, private.Private = problems, true
			test, other := sitetest.Reported("a", evidence.StatusPassed), sitetest.Reported("b", evidence.StatusFailed)
			run := log.Add(onMain, test)
			if problems == nil {
				log.Add(private, other)
			}
			log.Add(unitAt(3, "topic"), other)
			p := renderWithMain(t, log, false)
			p.want(t, seriesPath(run), historyPath(run, test))
			p.lacks(t, historyPath(run, test), "Only runs on other branches")
		})
	}
}

func TestAHistoryFollowsARenamedTest(t *testing.T) {
	log := evidencetest.New(t)
	was, is := sitetest.Reported("Rule@11111111", evidence.StatusPassed), sitetest.Reported("Rule@22222222", evidence.StatusFailed)
	is.File, is.FileNotFound = "Gone.java", true
	log.Add(unitAt(1, "main"), was)
	run := log.Add(unitAt(2, "main"), is)
	p := renderWithMain(t, log, false)
	for _, name := range []*evidence.Assertion{was, is} {
		p.want(t, historyPath(run, name), "It last passed at "+sitetest.CommitID(1)[:7])
	}
	p.lacks(t, seriesPath(run), was.Name)
	p.want(t, "runs/"+run.ID+".html", "Gone.java")
	p.lacks(t, "runs/"+run.ID+".html", "/Gone.java")
}
