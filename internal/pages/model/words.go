package model

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// Name is the run's series, on one line.
func (r *Run) Name() string {
	if r.Header != nil {
		return text.Line(r.Series().String(), 300)
	}
	return r.Of.Name()
}

// Name is only a hash where no run that is shown makes it known.
func (s *Series) Name() string {
	if len(s.Shown) == 0 {
		return "Suite " + evidence.Short(s.SeriesHash)
	}
	return text.Line(s.String(), 300)
}

// Result sums a run up, in words that follow a colon.
func (r *Run) Result() string {
	c := r.Counts
	phrase := fmt.Sprintf("%s of %s passed", words.Count(c.Passed), words.Count(c.Total))
	switch {
	case c.Total == 0:
		phrase = "no test ran"
	case c.Failed > 0:
		phrase = fmt.Sprintf("%s of %s failed", words.Count(c.Failed), words.Count(c.Total))
	}
	if c.Skipped > 0 {
		phrase += ", " + words.Count(c.Skipped) + " skipped"
	}
	if r.ExitCodeOnly {
		phrase += " (" + words.ExitCodeOnly + ")"
	}
	if r.Verdict == evidence.VerdictError {
		return "broken run, " + phrase
	}
	return phrase
}

// VerdictPill shows a run's verdict.
func VerdictPill(v evidence.Verdict) view.Pill {
	tone := view.Warn
	switch v {
	case evidence.VerdictPassed:
		tone = view.Pass
	case evidence.VerdictFailed:
		tone = view.Fail
	}
	return view.Pill{Tone: tone, Text: words.Capital(string(v))}
}

// OutcomePill shows a test's result.
func OutcomePill(o evidence.Outcome) view.Pill {
	switch o {
	case evidence.OutcomePassed:
		return view.Pill{Tone: view.Pass, Text: "Pass"}
	case evidence.OutcomePassedOnRetry:
		return view.Pill{Tone: view.Warn, Text: "Flaky"}
	case evidence.OutcomeSkipped:
		return view.Pill{Tone: view.Skip, Text: "Skip"}
	}
	return view.Pill{Tone: view.Fail, Text: "Fail"}
}

// Context is the test's path on one line.
func (t *Test) Context(room int) string { return text.Line(strings.Join(t.Path, " › "), room) }

// Title is the test's name without its path.
func (t *Test) Title(room int) string {
	name := text.Line(t.Name, room)
	if strings.TrimSpace(name) == "" {
		name = "(no name)"
	}
	if t.Occurrence > 0 {
		name += " #" + strconv.Itoa(int(t.Occurrence)+1)
	}
	return name
}

// Moment is a time to the minute, in UTC.
func Moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// Day is a date, in UTC.
func Day(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

// JoinDots joins the parts that are not empty.
func JoinDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// WebURL returns address if it is safe to link to, and else "".
func WebURL(address string) string {
	const longest = 600
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || len(u.String()) > longest {
		return ""
	}
	return u.String()
}

// HostName names the service behind an address that webURL returned.
func HostName(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the web"
	}
	known := map[string]string{"github.com": "GitHub", "gitlab.com": "GitLab", "bitbucket.org": "Bitbucket", "codeberg.org": "Codeberg"}
	return cmp.Or(known[u.Hostname()], text.Line(u.Hostname(), 60))
}

// FirstOf returns at most the first n.
func FirstOf[T any](all []T, n int) []T { return all[:min(len(all), max(n, 0))] }

// Subject returns the first line of a commit's message, or "".
func (r *Site) Subject(commit string, room int) string {
	if c := r.Commits[commit]; c != nil {
		return text.Line(c.Subject, room)
	}
	return ""
}

// VerdictsInWords counts runs by verdict.
func VerdictsInWords(runs []*Run) string {
	counts := map[evidence.Verdict]int{}
	for _, r := range runs {
		counts[r.Verdict]++
	}
	var phrases []string
	for _, v := range []evidence.Verdict{evidence.VerdictPassed, evidence.VerdictFailed, evidence.VerdictError, evidence.VerdictUnverified} {
		if counts[v] > 0 {
			phrases = append(phrases, words.Count(counts[v])+" "+string(v))
		}
	}
	return strings.Join(phrases, ", ")
}

// StatePill shows how a test stood on a commit.
func StatePill(state compare.State) view.Pill {
	tone := view.Plain
	switch state {
	case compare.StatePassed:
		tone = view.Pass
	case compare.StateFailed:
		tone = view.Fail
	case compare.StateFlaky, compare.StateError:
		tone = view.Warn
	case compare.StateSkipped:
		tone = view.Skip
	}
	return view.Pill{Tone: tone, Text: words.Capital(string(state))}
}

// Command returns lines for a shell, which get a button that copies them.
func Command(label, lines string) view.Field {
	return view.Field{Label: label, Spans: text.Plain(lines)}
}

// ShortName is the run's name without its suite, where it has more than that.
func (r *Run) ShortName() string {
	if r.Proof {
		return "proof " + evidence.Short(r.ID)
	}
	return text.Line(cmp.Or(JoinDots(r.Variant, r.Label), r.Suite), 100)
}

// UncheckedPill stands for a proof whose runs the site does not all have.
var UncheckedPill = view.Pill{Tone: view.Skip, Text: "Not checked"}
