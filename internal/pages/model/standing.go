package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/chart"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// This file puts a standing into words. Package standing decides it.

// AsMeant is the status of a row that stands as passed by failing as its fixture expects.
const AsMeant = "as_meant"

// Partial is the status of a row for a pass that a standing passes over.
const Partial = "partial"

// NoStanding stands where no run counts.
var NoStanding = view.Pill{Tone: view.Plain, Text: "No standing"}

// StatusPill shows a standing.
func StatusPill(status standing.Status) view.Pill {
	switch status {
	case standing.Passed:
		return view.Pill{Tone: view.Pass, Text: "Passed"}
	case standing.Mixed:
		return view.Pill{Tone: view.Warn, Text: "Mixed"}
	case standing.Failed:
		return view.Pill{Tone: view.Fail, Text: "Failed"}
	}
	return NoStanding
}

func failedAsMeant(step standing.Step) bool {
	return step.Status == standing.Passed && step.Pass.Verdict != evidence.VerdictPassed
}

// StepRun returns the run to show for a step, or nil if no run counts.
func (l *Log) StepRun(step standing.Step) *Run {
	if step.Run() == nil {
		return nil
	}
	return l.ByID[step.Run().ID]
}

// StepResult sums a step up, in words that follow a colon.
func (l *Log) StepResult(step standing.Step) string {
	run := l.StepRun(step)
	switch {
	case step.Status == standing.Mixed:
		return "mixed: " + run.Result() + " in one run, and another passed"
	case failedAsMeant(step):
		return run.Result() + ", as intended"
	case step.Status == standing.Failed && step.Failure.Expects == evidence.VerdictFailed:
		return run.Result() + ", not as intended"
	}
	return run.Result()
}

// OnMain names a commit of the main line, in words that follow a result.
func (l *Log) OnMain(commit string) string {
	switch {
	case commit == "":
		return ""
	case l.Main == nil:
		return " at " + words.ShortCommit(commit)
	}
	return " at " + words.ShortCommit(commit) + " on " + l.Branch()
}

// Branch names the main branch. The log must have a main line.
func (l *Log) Branch() string { return cmp.Or(text.Line(l.Main.Branch, 60), "the main branch") }

func (l *Log) distance(behind int) string {
	switch {
	case l.Main == nil:
		return ""
	case behind == 0:
		return ", the tip"
	case l.Main.Gaps:
		return ", at least " + words.Plural(behind, "commit") + " behind the tip"
	}
	return ", " + words.Plural(behind, "commit") + " behind the tip"
}

// RunLink has no address for a withheld run.
func (l *Log) RunLink(label string, r *standing.Run) view.Link {
	link := view.Link{Text: label + " " + evidence.Short(r.ID), Href: l.ByID[r.ID].Href()}
	if link.Href == "" {
		link.Text += " (not on this site)"
	}
	return link
}

// StepSummary is the row for a series' standing on one commit.
func (l *Log) StepSummary(s *Series, step standing.Step) view.Row {
	run := l.StepRun(step)
	row := view.Row{
		Status: string(step.Status), Keywords: evidence.Short(run.Fingerprint), Pill: StatusPill(step.Status),
		Title: view.Link{Text: s.Name(), Href: cmp.Or(run.Href(), s.Href())}, Tags: run.BriefCaveats(), Text: words.Capital(l.StepResult(step)),
	}
	if failedAsMeant(step) {
		row.Status, row.Pill.Text = AsMeant, "As meant"
	}
	if step.Status == standing.Mixed {
		row.Links = []view.Link{l.RunLink("Failing run", step.Failure), l.RunLink("Passing run", step.Pass)}
	}
	return row
}

// StepOnCommit is StepSummary, but never green for a pass that the series' standing passes over.
func (l *Log) StepOnCommit(s *Series, step standing.Step) view.Row {
	row := l.StepSummary(s, step)
	if step.Status == standing.Passed && !s.StoodAt[step.Commit] && (l.Main == nil || l.Lines.OnMain(step.Commit)) {
		row.Status, row.Pill = Partial, view.Pill{Tone: view.Warn, Text: "Partial"}
		row.Text += ", but another command made this pass, with fewer tests than ran before it"
	}
	return row
}

// ForStanding returns the run as package standing sees it, whether or not it counts there.
func (r *Run) ForStanding() *standing.Run {
	receipt := evidence.Receipt{ID: r.ID, Commit: r.Commit, Dirty: r.Dirty, Verdict: r.Verdict, Counts: r.Counts, Circumstances: r.circumstances}
	return &standing.Run{Receipt: receipt, Index: r.Index}
}

// SeriesSummary is the row for a series' standing on the main branch.
func (l *Log) SeriesSummary(s *Series) view.Row {
	now := s.Standing
	row := view.Row{Status: "without_standing", Pill: NoStanding, Title: view.Link{Text: s.Name(), Href: s.Href()}}
	if now.Status == standing.None {
		row.Text = l.whyNoStanding(s)
	} else {
		row = l.StepSummary(s, now.Step)
		row.Text += l.OnMain(now.Commit) + l.distance(now.Behind)
	}
	if p := now.Partial; p != nil {
		row.Text += fmt.Sprintf(". A later pass%s is passed over, since another command made it and it ran only %s",
			l.OnMain(p.Commit), words.Plural(p.Counts.Passed+p.Counts.Failed, "test"))
		row.Links = append(row.Links, l.RunLink("Partial pass", p))
	}
	if s.Retired {
		row.Status, row.Pill = "retired", view.Pill{Tone: view.Plain, Text: "Retired"}
	}
	return row
}

// whyNoStanding explains a series of which no run counts, by its last run.
func (l *Log) whyNoStanding(s *Series) string {
	last := s.LastRecorded()
	var why string
	switch {
	case last.circumstances.Job:
		why = "was a model’s work"
	case last.Overlay:
		why = "tried one revision’s tests on another’s code"
	case last.Dirty:
		why = "was made on a dirty tree"
	case last.circumstances.Declared == evidence.OtherCommand && last.Verdict == evidence.VerdictPassed:
		why = "did not use the suite’s declared command"
	case l.Main != nil && last.Commit == "":
		why = "has no commit"
	case l.Main != nil && !l.Lines.OnMain(last.Commit):
		why = "was made at " + words.ShortCommit(last.Commit) + ", which is not known to be on " + l.Branch()
	default:
		why = "is not on this site, and its receipt is of an older format that says too little"
	}
	return fmt.Sprintf("No run of it counts. The last one (%s) %s", last.Result(), why)
}

// GravestFirst sorts rows that need attention to the top, and neutral ones to the end.
func GravestFirst(rows []view.Row) {
	order := []view.Tone{view.Fail, view.Warn, view.Pass, view.Plain}
	slices.SortStableFunc(rows, func(a, b view.Row) int { return slices.Index(order, a.Pill.Tone) - slices.Index(order, b.Pill.Tone) })
}

// TallyRows counts rows of standings, as in "1 needing attention, 2 passing".
// It leaves out those that have no bearing on the site's.
func TallyRows(rows []view.Row) (total int, phrases []string) {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Status]++
	}
	add := func(n int, phrase string) {
		if n > 0 {
			total, phrases = total+n, append(phrases, words.Count(n)+phrase)
		}
	}
	add(counts[string(standing.Failed)]+counts[string(standing.Mixed)], " needing attention")
	add(counts[string(standing.Passed)], " passing")
	add(counts[AsMeant], " failing as intended")
	return total, phrases
}

// Trends draws the last n steps of a series' standing, each by the run behind
// it. With no main line it draws the last n runs.
func (l *Log) Trends(s *Series, n int) []view.Chart {
	if s.Standing.Status == standing.None {
		return nil
	}
	runs, unit := s.Runs[max(len(s.Runs)-n, 0):], "run"
	if steps := s.Standing.Steps; l.Main != nil {
		runs, unit = nil, "commit"
		for _, step := range steps[max(len(steps)-n, 0):] {
			runs = append(runs, l.StepRun(step))
		}
	}
	ms := make([]float64, len(runs))
	for i, r := range runs {
		ms[i] = r.TotalMs()
	}
	label := words.Plural(len(runs), unit) + ": " + VerdictsInWords(runs)
	return []view.Chart{chart.ResultsTrend(summariesOf(runs), label), chart.DurationTrend(ms)}
}
