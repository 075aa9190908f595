package releasepage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// A suite is how one series stood on a release.
type suite struct {
	view.Row
	series *model.Series
	// runs are those behind the row, the deciding one first. A suite that did not run has none.
	runs []*model.Run
	// before is the suite at the last earlier release on which it ran, or nil.
	before *suite
	of     *release
}

// The statuses of rows that only a release has.
const (
	notRun   = "not_run"
	withheld = "withheld"
	rerun    = "rerun"
)

// A grade is a status that a suite can have, with what it makes of a release whose gravest it is.
type grade struct {
	status, phrase string
	pill           view.Pill
}

// grades are the gravest first.
var grades = []grade{
	{string(standing.Failed), "failed", model.StatusPill(standing.Failed)},
	{string(standing.Mixed), "mixed", model.StatusPill(standing.Mixed)},
	{notRun, "not run", view.Pill{Tone: view.Warn, Text: "Incomplete"}},
	{model.Partial, "run only in part", view.Pill{Tone: view.Warn, Text: "Incomplete"}},
	{rerun, "passed on a rerun", view.Pill{Tone: view.Warn, Text: "Rerun"}},
	{withheld, "passed but withheld", view.Pill{Tone: view.Warn, Text: "Withheld"}},
	{string(standing.Passed), "passed", model.StatusPill(standing.Passed)},
	{model.AsMeant, "failed as intended", view.Pill{Tone: view.Pass, Text: "As meant"}},
}

func (s suite) rank() int {
	return slices.IndexFunc(grades, func(g grade) bool { return g.status == s.Status })
}

// standing goes by the gravest of the release's suites.
func (rel *release) standing() (view.Pill, string) {
	counts := make([]int, len(grades))
	ran := false
	for _, s := range rel.suites {
		counts[s.rank()]++
		ran = ran || len(s.runs) > 0
	}
	if !ran {
		return view.Pill{Tone: view.Skip, Text: "Not run"}, "No run counts for this commit"
	}
	var phrases []string
	for i, n := range counts {
		if n > 0 {
			phrases = append(phrases, words.Count(n)+" "+grades[i].phrase)
		}
	}
	return grades[rel.suites[0].rank()].pill, words.Plural(len(rel.suites), "suite") + ": " + strings.Join(phrases, ", ")
}

// caveats are those of all its suites, each once, so that its standing is never seen without them.
func (rel *release) caveats() []view.Pill {
	const most = 10
	var all []view.Pill
	for _, s := range rel.suites {
		for _, tag := range s.Tags {
			if len(all) < most && !slices.Contains(all, tag) {
				all = append(all, tag)
			}
		}
	}
	return all
}

// A judge works out how suites stood on the commits of the main line.
type judge struct {
	*model.Log
	series []*model.Series
	places map[string]int
	// failedSource has the runs that did not pass, by what they tested.
	failedSource map[evidence.SourceDigests][]*model.Run
}

// readReleases returns the log's releases, oldest first.
func readReleases(l *model.Log) []*release {
	j := judge{Log: l, places: map[string]int{}, failedSource: map[evidence.SourceDigests][]*model.Run{}}
	for place, commit := range l.Main.Commits {
		j.places[commit] = place
	}
	listed := map[*model.Series]bool{}
	for _, run := range l.Runs {
		if !listed[run.Of] {
			listed[run.Of], j.series = true, append(j.series, run.Of)
		}
		if r := run.ForStanding(); isTestRun(r) && !r.StandsPassed() && r.Source.Code != "" {
			j.failedSource[r.Source] = append(j.failedSource[r.Source], run)
		}
	}
	slices.SortStableFunc(j.series, func(a, b *model.Series) int { return cmp.Compare(a.Name(), b.Name()) })

	var releases []*release
	var previous *release
	tags, last := l.Main.TagsByCommit(), map[*model.Series]*suite{}
	for place, commit := range l.Main.Commits {
		if tags[commit] == nil {
			continue
		}
		rel := &release{commit: commit, tags: tags[commit], place: place, previous: previous}
		j.addSuites(rel)
		for i := range rel.suites {
			s := &rel.suites[i]
			s.of, s.before = rel, last[s.series]
			if len(s.runs) > 0 {
				last[s.series] = s
			}
		}
		releases, previous = append(releases, rel), rel
	}
	return releases
}

func isTestRun(r *standing.Run) bool { return !r.Proof && !r.Job }

// failuresOf returns a failure of a commit's code for each series that has one,
// and one in which a test failed before one that only broke. As for asrun check,
// it counts however it was made: on a dirty tree or as an overlay too, which a standing leaves out.
func (j judge) failuresOf(commit string) map[*model.Series]*model.Run {
	failures, seen := map[*model.Series]*model.Run{}, map[evidence.SourceDigests]bool{}
	add := func(run *model.Run) {
		if known := failures[run.Of]; known == nil || !gaveResults(known) {
			failures[run.Of] = run
		}
	}
	for _, run := range j.ByCommit[commit] {
		r := run.ForStanding()
		if !isTestRun(r) || r.Dirty || r.Overlay {
			continue
		}
		if !r.StandsPassed() {
			add(run)
		}
		if !seen[r.Source] {
			seen[r.Source] = true
			for _, other := range j.failedSource[r.Source] {
				add(other)
			}
		}
	}
	return failures
}

func gaveResults(run *model.Run) bool { return run.Counts.Passed+run.Counts.Failed > 0 }

func (j judge) addSuites(rel *release) {
	failures := j.failuresOf(rel.commit)
	for _, s := range j.series {
		step, steps := s.Standing.At(rel.commit), s.Standing.Steps
		switch {
		case step.Status != standing.None || failures[s] != nil:
			rel.suites = append(rel.suites, j.ran(s, step, failures[s]))
		case len(steps) == 0: // It never ran on the main line.
		case j.places[steps[0].Commit] > rel.place:
			rel.later = append(rel.later, text.Line(s.Name(), 80))
		case s.Retired:
			rel.retired = append(rel.retired, text.Line(s.Name(), 80))
		default:
			rel.suites = append(rel.suites, j.missing(s, rel))
		}
	}
	slices.SortStableFunc(rel.suites, func(a, b suite) int { return a.rank() - b.rank() })
}

// ran words a suite's standing, and never as better than failure allows, which may be nil.
func (j judge) ran(s *model.Series, step standing.Step, failure *model.Run) suite {
	var broke *model.Run
	switch {
	case failure == nil || step.Failure != nil:
	case step.Pass == nil:
		step.Status, step.Failure = standing.Failed, failure.ForStanding()
	case gaveResults(failure):
		step.Status, step.Failure = standing.Mixed, failure.ForStanding()
	default:
		// Whether a pass answers a run that broke depends on the auditor's policy.
		broke = failure
	}
	run := j.StepRun(step)
	row := j.StepOnCommit(s, step)
	row.Title.Text, row.Links = run.Name(), nil
	runs := []*model.Run{run}
	switch {
	case step.Status == standing.Mixed:
		runs = append(runs, j.ByID[step.Pass.ID])
	case step.Status == standing.Failed || row.Status == model.Partial:
	case broke != nil:
		runs = append(runs, broke)
		row.Status, row.Pill = rerun, view.Pill{Tone: view.Warn, Text: "Rerun"}
		row.Text += ", and another run of this code broke before any test gave a result"
	case run.Header == nil:
		row.Status, row.Pill = withheld, view.Pill{Tone: view.Warn, Text: "Withheld"}
		row.Text += ", by its receipt. The run is not on this site, so nobody can see how it was made"
	}
	if run.Commit != step.Commit && run.Commit != "" {
		row.Text += ". The run was made at " + words.ShortCommit(run.Commit) + ", with the same source"
	}
	if s.Retired {
		row.Tags = append(row.Tags, view.Pill{Tone: view.Plain, Text: "since retired"})
	}
	return suite{Row: row, series: s, runs: runs}
}

// missing words a suite that ran before a release, and not on it.
func (j judge) missing(s *model.Series, rel *release) suite {
	steps := s.Standing.Steps
	after, _ := slices.BinarySearchFunc(steps, rel.place, func(step standing.Step, place int) int { return j.places[step.Commit] - place })
	last := steps[after-1]
	what := "It did not run on this commit"
	if slices.ContainsFunc(j.ByCommit[rel.commit], func(run *model.Run) bool { return run.Of == s }) {
		what = "None of its runs on this commit counts"
	}
	return suite{series: s, Row: view.Row{
		Status: notRun, Pill: view.Pill{Tone: view.Warn, Text: "Not run"}, Title: view.Link{Text: s.Name(), Href: s.Href()},
		Text: what + ". It last ran before that at " + words.ShortCommit(last.Commit) + ": " + j.StepResult(last),
	}}
}
