package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// shortName is the run's name without its suite, where it has more than that.
func (r *run) shortName() string {
	if r.Proof {
		return "proof " + evidence.Short(r.ID)
	}
	return text.Line(cmp.Or(joinDots(r.Variant, r.Label), r.Suite), 100)
}

// distinctNames adds the commit or the id to runs that share a name.
func distinctNames(runs []*run) []string {
	names := make([]string, len(runs))
	for i, r := range runs {
		names[i] = r.shortName()
		twin := func(other *run) bool { return other != r && other.shortName() == r.shortName() }
		switch {
		case !slices.ContainsFunc(runs, twin):
		case r.Commit != "" && !slices.ContainsFunc(runs, func(other *run) bool { return twin(other) && other.Commit == r.Commit }):
			names[i] += " @ " + shortCommit(r.Commit)
		default:
			names[i] += " " + evidence.Short(r.ID)
		}
	}
	return names
}

// split returns the items that every run has, and for each run its others.
func split[T comparable](runs []*run, itemsOf func(*run) []T) (common []T, own [][]T) {
	for _, r := range runs {
		own = append(own, itemsOf(r))
	}
	common = slices.DeleteFunc(slices.Clone(own[0]), func(item T) bool {
		return slices.ContainsFunc(own, func(items []T) bool { return !slices.Contains(items, item) })
	})
	for i := range own {
		own[i] = slices.DeleteFunc(own[i], func(item T) bool { return slices.Contains(common, item) })
	}
	return common, own
}

func (s *noteSite) panel(all []*run) view.Panel {
	runs := firstOf(all, max(s.depth.runs, 2))
	p := view.Panel{Title: text.Line(all[0].Suite, 200), Census: s.countRunsOf(all, len(runs)), Alerts: s.newerRuns(all)}
	if last := all[len(all)-1]; last.Suite != all[0].Suite {
		p.Title += " → " + text.Line(last.Suite, 200)
	}
	if len(runs) < len(all) {
		p.Rest = view.Link{Text: fmt.Sprintf("%s did not fit here (%s) →", words.Plural(len(all)-len(runs), "more cited run"), verdictsInWords(all[len(runs):])), Href: p.Census.Href}
	}
	var tags [][]view.Pill
	var facts [][]view.Fact
	p.Tags, tags = split(runs, (*run).caveats)
	p.Facts, facts = split(runs, func(r *run) []view.Fact {
		return []view.Fact{fingerprintFact(r), s.commitFact(r), runtimeFact(r), sandboxFact(r), s.signerFact(r)}
	})
	names := distinctNames(runs)
	p.Matrix = s.matrix(runs, names)
	for i, r := range runs {
		v := s.variant(r, runs[0])
		v.Name, v.Tags, v.Facts, v.Open = names[i], append(r.expectation(), tags[i]...), facts[i], (i < 2 || len(runs) == 3) && (len(v.Cases) > 0 || v.Code != nil)
		for _, alert := range r.alerts(1) {
			p.Alerts = append(p.Alerts, view.Pill{Tone: alert.Tone, Text: names[i] + " · " + alert.Text})
		}
		p.Variants = append(p.Variants, v)
	}
	if s.depth == (depth{}) {
		p.Facts = nil
	}
	return p
}

// countRunsOf counts every run of the test in the log, so that a note cannot
// show the one good run of many without the page saying so.
func (r *renderer) countRunsOf(cited []*run, shown int) view.Link {
	var same, related []*run
	seenTests, seenSeries := map[string]bool{}, map[*series]bool{}
	for _, run := range cited {
		if !seenTests[run.Fingerprint] {
			seenTests[run.Fingerprint], same = true, append(same, r.byFingerprint[run.Fingerprint]...)
		}
	}
	for _, c := range cited {
		if !seenSeries[c.series] {
			seenSeries[c.series] = true
			related = append(related, slices.DeleteFunc(slices.Clone(c.series.runs), func(other *run) bool { return seenTests[other.Fingerprint] })...)
		}
	}
	phrase := fmt.Sprintf("Showing %d of %s of this test: %s.", shown, words.Plural(len(same), "recorded run"), verdictsInWords(same))
	if hidden := len(slices.DeleteFunc(slices.Clone(same), func(run *run) bool { return run.header != nil })); hidden > 0 {
		phrase += fmt.Sprintf(" The site has only the receipt of %s.", words.Count(hidden))
	}
	if len(related) > 0 {
		phrase += fmt.Sprintf(" Other versions of the test have %s: %s.", words.Plural(len(related), "more run"), verdictsInWords(related))
	}
	return view.Link{Text: phrase, Href: runsPath + "?q=" + evidence.Short(cited[0].Fingerprint)}
}

// newerRuns warns where a series now stands on a run with another verdict.
func (l *log) newerRuns(cited []*run) []view.Pill {
	const most = 5
	var alerts []view.Pill
	for _, r := range cited {
		if len(r.series.runs) == 0 {
			continue
		}
		now, which := l.stepRun(r.series.standing.Step), "The run behind the standing"
		if now == nil {
			now, which = r.series.lastRecorded(), "The newest run"
		}
		speaks := func(other *run) bool {
			return other == now || other.series == r.series && !other.OfProof() && other.Index > r.Index
		}
		if now.Verdict != r.Verdict && len(alerts) < most && !slices.ContainsFunc(cited, speaks) {
			alerts = append(alerts, view.Pill{Tone: view.Warn, Text: fmt.Sprintf("%s of %s is not the one shown here, and has the verdict %s (run %s, %s).",
				which, r.name(), now.Verdict, evidence.Short(now.ID), day(now.RecordedAt))})
		}
	}
	return alerts
}

// matrix sets assertions against runs. Where not all fit, it has those that failed.
func (s *noteSite) matrix(runs []*run, names []string) *view.Matrix {
	m := new(view.Matrix)
	var leads []*leadCase
	seen, common := map[evidence.Key]bool{}, map[*leadCase]evidence.Key{}
	find := func(r *run, c *leadCase) *test { return cmp.Or(r.find(c.test.key), r.findCommon(common[c])) }
	total := 0
	for i, r := range runs {
		column := view.Column{Link: view.Link{Text: names[i]}}
		if e := r.header.Expect; e != nil {
			column.Title = map[evidence.Verdict]string{evidence.VerdictFailed: "meant to fail", evidence.VerdictPassed: "meant to pass"}[e.Verdict]
		}
		m.Columns, total = append(m.Columns, column), max(total, r.Counts.Total)
		for j := range r.lead {
			c := &r.lead[j]
			if common[c] = r.commonKey(&c.test); !seen[c.test.key] && !seen[common[c]] {
				seen[c.test.key], seen[common[c]], leads = true, true, append(leads, c)
			}
		}
	}
	total = max(total, len(leads))
	if total > s.depth.rows || !isFixture(runs[0]) {
		failed := slices.DeleteFunc(slices.Clone(leads), func(c *leadCase) bool {
			return !slices.ContainsFunc(runs, func(r *run) bool { return cmp.Or(find(r, c), &test{}).everFailed() })
		})
		if len(failed) > 0 {
			leads = failed
		}
		leads = firstOf(leads, s.depth.rows)
	}
	if len(leads) < total {
		m.Note = fmt.Sprintf("Showing %d of %s, failures first. Each run’s page has all.", len(leads), words.Plural(total, "assertion"))
	}
	for _, c := range leads {
		row := view.MatrixRow{Name: writer.JoinTitle(c.test.context(80), c.test.title(160))}
		var expected []string
		for _, r := range runs {
			cell, want := matrixCell(r, find(r, c))
			row.Cells = append(row.Cells, cell)
			if want != "" && !slices.Contains(expected, want) {
				expected = append(expected, want)
			}
		}
		if len(expected) > 0 {
			m.HasExpected, row.Expected = true, expected[0]
		}
		if len(expected) > 1 {
			row.Expected = "differs by run"
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

// isFixture reports whether the run is of a fixture, whose passes have values that
// are worth showing. Of another tool's report, a note shows what failed.
func isFixture(r *run) bool { return r.header.Scheme == evidence.SchemeFixture }

func matrixCell(r *run, t *test) (cell view.MatrixCell, expected string) {
	if t == nil {
		return view.MatrixCell{Pill: view.Pill{Tone: view.Plain, Text: "Absent"}}, ""
	}
	cell = view.MatrixCell{Pill: outcomePill(t.outcome), Href: r.permalink(t)}
	if i := slices.IndexFunc(r.lead, func(c leadCase) bool { return c.test.key == t.key }); i >= 0 && isFixture(r) {
		cell.Value, expected = r.lead[i].actual, r.lead[i].expected
	}
	return cell, expected
}

func (s *noteSite) variant(r, first *run) view.Variant {
	h := r.header
	v := view.Variant{Pill: view.Pill{Tone: verdictPill(r.Verdict).Tone, Text: r.result()}, End: joinDots(durationFact(h).Text, exitCode(h))}
	if first == r {
		first = nil
	}
	if s.depth.code > 0 {
		v.Code = s.code(r, first, s.depth.code)
	}
	leads := r.lead
	if len(leads) > s.depth.cases || !isFixture(r) {
		leads = firstOf(slices.DeleteFunc(slices.Clone(leads), func(c leadCase) bool { return !c.test.everFailed() }), s.depth.cases)
	}
	opened := 0
	for _, c := range leads {
		if c.Open {
			opened++
		}
		c.ID, c.Permalink, c.Open = "", r.permalink(&c.test), c.Open && opened <= 2
		v.Cases = append(v.Cases, c.Case)
	}
	v.Links = []view.Link{{Text: "Run " + evidence.Short(r.ID), Href: r.path()}}
	if len(leads) < r.Counts.Total {
		v.Links[0].Text += ", with all " + words.Plural(r.Counts.Total, "assertion")
	}
	if len(h.Reports) == 1 {
		if parts := s.archive.BlobPaths(h.Reports[0].Blob); len(parts) == 1 {
			v.Links = append(v.Links, view.Link{Text: map[bool]string{true: "Raw harness output", false: "Raw report"}[isFixture(r)], Href: parts[0]})
		}
	}
	v.Links = append(v.Links, view.Link{Text: "Signature", Href: evidence.BundlePath(r.ID)}, view.Link{Text: "Check this run", Href: r.path() + "#signature"})
	return v
}
