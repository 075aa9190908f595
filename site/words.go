package site

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
)

func countsInWords(c evidence.Counts) string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
}

func fingerprintKind(r *evidence.Run) string {
	if r.Scheme == evidence.SchemeTestList {
		return "Test list fingerprint"
	}
	return "Test fingerprint"
}

// name is the run's series, where a run that is shown makes that known.
func (r *run) name() string {
	if len(r.series.shown) == 0 {
		return "Series " + evidence.Short(r.SeriesHash)
	}
	return r.series.name()
}

func (s *series) name() string { return text.Line(s.String(), 300) }

// result sums a run up, in words that follow a colon.
func (r *run) result() string {
	c := r.Counts
	words := fmt.Sprintf("%s of %s passed", text.Count(c.Passed), text.Count(c.Total))
	switch {
	case c.Total == 0:
		words = "no assertion ran"
	case c.Failed > 0:
		words = fmt.Sprintf("%s of %s failed", text.Count(c.Failed), text.Count(c.Total))
	}
	if c.Skipped > 0 {
		words += ", " + text.Count(c.Skipped) + " skipped"
	}
	if r.Verdict == evidence.VerdictError {
		return "broken run, " + words
	}
	return words
}

func capital(words string) string {
	if words != "" && words[0] >= 'a' && words[0] <= 'z' {
		return string(words[0]-'a'+'A') + words[1:]
	}
	return words
}

func verdictPill(v evidence.Verdict) view.Pill {
	tone := view.Warn
	switch v {
	case evidence.VerdictPassed:
		tone = view.Pass
	case evidence.VerdictFailed:
		tone = view.Fail
	}
	return view.Pill{Tone: tone, Text: capital(string(v))}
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

// longestMs bounds durations, which a stranger's record may give as any number.
const longestMs = 1e12

func duration(ms float64) string {
	switch ms = min(max(ms, 0), longestMs); {
	case ms > 0 && ms < 1:
		return "< 1 ms"
	case ms < 999.5:
		return strconv.Itoa(int(ms+0.5)) + " ms"
	case ms < 59_950:
		return strings.TrimSuffix(strconv.FormatFloat(ms/1000, 'f', 1, 64), ".0") + " s"
	}
	seconds := int64(ms+500) / 1000
	if seconds < 3600 {
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
}

func size(n int64) string {
	if n < 1024 {
		return text.Plural(int(n), "byte")
	}
	amount, units := float64(n)/1024, []string{"KiB", "MiB", "GiB"}
	for ; amount >= 1024 && len(units) > 1; units = units[1:] {
		amount /= 1024
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', 1, 64), ".0") + " " + units[0]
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
