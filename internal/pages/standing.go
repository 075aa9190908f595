package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// This file puts a standing into words. Package standing decides it.

// asMeant is the status of a row that stands as passed by failing as its fixture expects.
const asMeant = "as_meant"

var noStanding = view.Pill{Tone: view.Plain, Text: "No standing"}

func statusPill(status standing.Status) view.Pill {
	switch status {
	case standing.Passed:
		return view.Pill{Tone: view.Pass, Text: "Passed"}
	case standing.Mixed:
		return view.Pill{Tone: view.Warn, Text: "Mixed"}
	case standing.Failed:
		return view.Pill{Tone: view.Fail, Text: "Failed"}
	}
	return noStanding
}

func failedAsMeant(step standing.Step) bool {
	return step.Status == standing.Passed && step.Pass.Verdict != evidence.VerdictPassed
}

// stepRun returns the run to show for a step, or nil if no run counts.
func (l *log) stepRun(step standing.Step) *run {
	if step.Run() == nil {
		return nil
	}
	return l.byID[step.Run().ID]
}

// stepResult sums a step up, in words that follow a colon.
func (l *log) stepResult(step standing.Step) string {
	run := l.stepRun(step)
	switch {
	case step.Status == standing.Mixed:
		return "mixed: " + run.result() + " in one run, and another passed"
	case failedAsMeant(step):
		return run.result() + ", as intended"
	case step.Status == standing.Failed && step.Failure.Expects == evidence.VerdictFailed:
		return run.result() + ", not as intended"
	}
	return run.result()
}

// onMain names a commit of the main line, in words that follow a result.
func (l *log) onMain(commit string) string {
	switch {
	case commit == "":
		return ""
	case l.main == nil:
		return " at " + shortCommit(commit)
	}
	return " at " + shortCommit(commit) + " on " + l.branch()
}

func (l *log) branch() string { return cmp.Or(text.Line(l.main.Branch, 60), "the main branch") }

func (l *log) distance(behind int) string {
	switch {
	case l.main == nil:
		return ""
	case behind == 0:
		return ", the tip"
	case l.main.Gaps:
		return ", at least " + words.Plural(behind, "commit") + " behind the tip"
	}
	return ", " + words.Plural(behind, "commit") + " behind the tip"
}

// runLink has no address for a withheld run.
func (l *log) runLink(label string, r *standing.Run) view.Link {
	link := view.Link{Text: label + " " + evidence.Short(r.ID), Href: l.byID[r.ID].href()}
	if link.Href == "" {
		link.Text += " (not on this site)"
	}
	return link
}

// stepSummary is the row for a series' standing on one commit.
func (l *log) stepSummary(s *series, step standing.Step) view.Row {
	run := l.stepRun(step)
	row := view.Row{
		Status: string(step.Status), Keywords: evidence.Short(run.Fingerprint), Pill: statusPill(step.Status),
		Title: view.Link{Text: s.name(), Href: cmp.Or(run.href(), s.href())}, Tags: run.briefCaveats(), Text: words.Capital(l.stepResult(step)),
	}
	if failedAsMeant(step) {
		row.Status, row.Pill.Text = asMeant, "As meant"
	}
	if step.Status == standing.Mixed {
		row.Links = []view.Link{l.runLink("Failing run", step.Failure), l.runLink("Passing run", step.Pass)}
	}
	return row
}

// summary is the row for a series' standing on the main branch.
func (l *log) summary(s *series) view.Row {
	now := s.standing
	row := view.Row{Status: "without_standing", Pill: noStanding, Title: view.Link{Text: s.name(), Href: s.href()}}
	if now.Status == standing.None {
		row.Text = l.whyNoStanding(s)
	} else {
		row = l.stepSummary(s, now.Step)
		row.Text += l.onMain(now.Commit) + l.distance(now.Behind)
	}
	if p := now.Partial; p != nil {
		row.Text += fmt.Sprintf(". A later pass%s is passed over, since another command made it and it ran only %s",
			l.onMain(p.Commit), words.Plural(p.Counts.Passed+p.Counts.Failed, "test"))
		row.Links = append(row.Links, l.runLink("Partial pass", p))
	}
	if s.retired {
		row.Status, row.Pill = "retired", view.Pill{Tone: view.Plain, Text: "Retired"}
	}
	return row
}

// whyNoStanding explains a series of which no run counts, by its last run.
func (l *log) whyNoStanding(s *series) string {
	last := s.lastRecorded()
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
	case l.main != nil && last.Commit == "":
		why = "has no commit"
	case l.main != nil && !l.lines.OnMain(last.Commit):
		why = "was made at " + shortCommit(last.Commit) + ", which is not known to be on " + l.branch()
	default:
		why = "is not on this site, and its receipt is of an older format that says too little"
	}
	return fmt.Sprintf("No run of it counts. The last one (%s) %s", last.result(), why)
}

func (r *renderer) drawBadge(s *series) {
	pill := statusPill(s.standing.Status)
	switch {
	case s.retired:
		pill = view.Pill{Tone: view.Plain, Text: "retired"}
	case s.standing.Status == standing.None:
		pill.Text = "no standing"
	case s.standing.Status == standing.Mixed:
		pill.Text = "mixed: passed and failed"
	default:
		pill.Text = r.stepResult(s.standing.Step)
	}
	r.Draw(view.Badge{Label: text.Line(s.name(), 80), Pill: pill}, func(data []byte) { r.Write(s.badgePath(), data) })
}

// gravestFirst sorts rows that need attention to the top, and neutral ones to the end.
func gravestFirst(rows []view.Row) {
	order := []view.Tone{view.Fail, view.Warn, view.Pass, view.Plain}
	slices.SortStableFunc(rows, func(a, b view.Row) int { return slices.Index(order, a.Pill.Tone) - slices.Index(order, b.Pill.Tone) })
}

// tallyRows counts rows of standings, as in "1 needing attention, 2 passing".
// It leaves out those that have no bearing on the site's.
func tallyRows(rows []view.Row) (total int, phrases []string) {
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
	add(counts[asMeant], " failing as intended")
	return total, phrases
}
