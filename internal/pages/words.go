package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

func (r *run) name() string {
	if r.header != nil {
		return text.Line(r.Series().String(), 300)
	}
	return r.series.name()
}

// name is only a hash where no run that is shown makes it known.
func (s *series) name() string {
	if len(s.shown) == 0 {
		return "Series " + evidence.Short(s.hash)
	}
	return text.Line(s.String(), 300)
}

// result sums a run up, in words that follow a colon.
func (r *run) result() string {
	c := r.Counts
	phrase := fmt.Sprintf("%s of %s passed", words.Count(c.Passed), words.Count(c.Total))
	switch {
	case c.Total == 0:
		phrase = "no assertion ran"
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

func verdictPill(v evidence.Verdict) view.Pill {
	tone := view.Warn
	switch v {
	case evidence.VerdictPassed:
		tone = view.Pass
	case evidence.VerdictFailed:
		tone = view.Fail
	}
	return view.Pill{Tone: tone, Text: words.Capital(string(v))}
}

func outcomePill(o evidence.Outcome) view.Pill {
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

func (t *test) context(room int) string { return text.Line(strings.Join(t.path, " › "), room) }

// title is the test's name without its path.
func (t *test) title(room int) string {
	name := text.Line(t.name, room)
	if strings.TrimSpace(name) == "" {
		name = "(no name)"
	}
	if t.occurrence > 0 {
		name += " #" + strconv.Itoa(int(t.occurrence)+1)
	}
	return name
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }
func day(t time.Time) string    { return t.UTC().Format("2 Jan 2006") }

func shortCommit(id string) string { return id[:min(len(id), 7)] }

func joinDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// webURL returns address if it is safe to link to, and else "".
func webURL(address string) string {
	const longest = 600
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || len(u.String()) > longest {
		return ""
	}
	return u.String()
}

// hostName names the service behind an address that webURL returned.
func hostName(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the web"
	}
	known := map[string]string{"github.com": "GitHub", "gitlab.com": "GitLab", "bitbucket.org": "Bitbucket", "codeberg.org": "Codeberg"}
	return cmp.Or(known[u.Hostname()], text.Line(u.Hostname(), 60))
}
