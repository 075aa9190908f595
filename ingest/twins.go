package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format/allure"
	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// Many tools write the same tests in several formats. So files are read by
// rank, and a case that an earlier rank has does not count again.
const (
	rankFirst = iota
	// TestNG writes JUnit XML twice, beside Surefire's.
	rankTestNGClass
	rankTestNGTest
	// rankOthers is that of the first row of formats, were it not in firstFormats.
	rankOthers
)

// firstFormats are never taken for repeats. Adding to them would change the counts of folders that hold twins.
var firstFormats = []string{"junit", "gotest", "tap", "ctrf", "trx", "nunit", "xunit", "jest", "mocha", "playwright", "harness", "repro"}

// A group is the files of one report: one file, or a folder of Allure results.
type group struct {
	inputs []Input
	rank   int
	// cases are those that a trial found, and overlap what they have in common with earlier ranks.
	cases []trace
	overlap
	// unread is set if the report adds nothing.
	unread bool
}

// rankOf returns a file's rank and the name of its format. A file that cannot be
// read has the first, and reading it gives the error.
func rankOf(ctx context.Context, input Input, opts sink.Options) (rank int, name string) {
	_ = withContent(input, func(content sniff.Content) error {
		text := scan.NewText(scan.NewBoundedReader(ctx, content, opts.Limits.ReportBytes), content.Head)
		head := bytes.Clone(text.Peek(sniffBytes))
		s := newSearch(input.Name, sink.New(opts).NewFile(input.Name, nil), text)
		s.sniffing = true
		var err error
		for err == nil && len(text.Peek(1)) > 0 {
			err = s.step()
		}
		switch name = s.found; {
		case name == "junit" && (filepath.Base(filepath.Dir(input.Name)) == "junitreports" || bytes.Contains(head, []byte("by org.testng.reporters.JUnitReportReporter"))):
			rank = rankTestNGClass
		case name == "junit" && bytes.Contains(head, []byte("by org.testng.reporters.JUnitXMLReporter")):
			rank = rankTestNGTest
		case name != "" && !slices.Contains(firstFormats, name):
			rank = rankOthers + slices.IndexFunc(formats, func(f knownFormat) bool { return f.name == name })
		}
		return nil
	})
	return rank, name
}

// byRank sorts the inputs into groups, and sets aside the attachments of Allure
// results, which may look like reports or like broken ones.
func byRank(ctx context.Context, inputs []Input, opts sink.Options) (ranks map[int][]*group, attachments []Input) {
	if len(inputs) == 1 {
		return map[int][]*group{rankFirst: {{inputs: inputs}}}, nil
	}
	ranks = map[int][]*group{}
	folders := map[string]*group{}
	place := func(input Input) {
		rank, name := rankOf(ctx, input, opts)
		g := folders[filepath.Dir(input.Name)]
		if g == nil || name != "allure" {
			g = &group{rank: rank}
			ranks[rank] = append(ranks[rank], g)
		}
		if g.inputs = append(g.inputs, input); name == "allure" {
			folders[filepath.Dir(input.Name)] = g
		}
	}
	for _, input := range inputs {
		if !allure.IsAttachment(input.Name) {
			place(input)
		}
	}
	for _, input := range inputs {
		switch {
		case !allure.IsAttachment(input.Name):
		case folders[filepath.Dir(input.Name)] != nil:
			attachments = append(attachments, input)
		default:
			place(input)
		}
	}
	return ranks, attachments
}

// readOnce has read read each input, but for those that only repeat others, and
// lets no test count in two ranks. It returns the warnings about that.
func readOnce(ctx context.Context, inputs []Input, all *sink.Runs, opts sink.Options, read func(Input) error) (warnings []string, err error) {
	ranks, attachments := byRank(ctx, inputs, opts)
	known := &index{size: map[*sink.File]int{}, byKey: map[indexKey][]int{}}
	order := slices.Sorted(maps.Keys(ranks))
	for i, rank := range order {
		// The files of one rank are compared only with earlier ranks.
		for _, g := range ranks[rank] {
			if len(known.traces) > 0 {
				if err := g.compare(ctx, known, opts); err != nil {
					return nil, err
				}
			}
		}
		if i == len(order)-1 {
			known = nil
		}
		for _, g := range ranks[rank] {
			if err := g.read(all, known, read); err != nil {
				return nil, err
			}
			if warning := g.warning(); warning != "" {
				warnings = append(warnings, warning)
			}
		}
	}
	if attachments = slices.DeleteFunc(attachments, func(a Input) bool { return all.HasAttachment(filepath.Base(a.Name)) }); len(attachments) > 0 {
		warnings = append(warnings, fmt.Sprintf("passed over %s: it is named as an attachment of Allure results%s", attachments[0].Name, andMore(len(attachments)-1)))
	}
	return warnings, nil
}

// traceOf allows for TestNG's file of a <test>, which names the class that a method is inherited from.
func (g *group) traceOf(from *sink.File, a *evidence.Assertion) trace {
	t := traceOf(from, a)
	if g.rank == rankTestNGTest {
		t.class = noClass
	}
	return t
}

// compare reads the report on trial, to learn which of its cases already count.
func (g *group) compare(ctx context.Context, known *index, opts sink.Options) error {
	trial := newTrial(opts)
	var cases []trace
	trial.Sift(func(from *sink.File, a *evidence.Assertion) bool {
		cases = append(cases, g.traceOf(from, a))
		return true
	}, false)
	var err error
	for _, input := range g.inputs {
		input.Attachment = nil
		if err = readInput(ctx, input, "", trial); err != nil {
			break
		}
	}
	// Reading a bad report in earnest gives the error, with its secrets out.
	if errors.Join(err, trial.Settle()) == nil {
		g.cases, g.overlap = cases, known.overlapOf(cases, g.rank == rankTestNGClass)
		g.unread = g.twin && !slices.Contains(g.repeats, false) && !trial.HasProblem()
	}
	return ctx.Err()
}

// read reads the report but for its repeats, and adds the rest to known, unless that is nil.
func (g *group) read(all *sink.Runs, known *index, read func(Input) error) error {
	if g.unread {
		return nil
	}
	seen := 0
	all.Sift(func(from *sink.File, a *evidence.Assertion) bool {
		seen++
		// A reader may leave out cases that its trial had, as JUnit's does beside an aggregate file.
		counts := seen > len(g.repeats) || !g.repeats[seen-1] || a.Status == evidence.StatusFailed && !g.cases[seen-1].isFailureOf(traceOf(from, a))
		if counts && known != nil {
			known.add(g.traceOf(from, a))
		}
		return counts
	}, g.twin)
	defer all.Sift(nil, false)
	for _, input := range g.inputs {
		if err := read(input); err != nil {
			return err
		}
	}
	return all.Settle()
}

func (g *group) warning() string {
	repeats := len(slices.DeleteFunc(slices.Clone(g.repeats), func(repeat bool) bool { return !repeat }))
	doubt := ""
	if g.presumed > 0 {
		doubt = fmt.Sprintf(" (%d that did not fail are not there by name; if they are other tests, ingest this report by itself)", g.presumed)
	}
	switch {
	case g.unread:
		return fmt.Sprintf("passed over %s: its tests repeat a report that was read%s%s", g.inputs[0].Name, doubt, andMore(len(g.inputs)-1))
	case repeats > 0:
		return fmt.Sprintf("%s: %d of the %d cases of its report repeat another report, and do not count again%s", g.inputs[0].Name, repeats, len(g.repeats), doubt)
	}
	return ""
}

func andMore(files int) string {
	if files == 0 {
		return ""
	}
	return fmt.Sprintf("; the same goes for %d more beside it", files)
}

// newTrial returns runs that keep nothing and tell no one.
func newTrial(opts sink.Options) *sink.Runs {
	opts.CountOnly, opts.Retries, opts.Redactor, opts.Warn = true, false, nil, func(string) {}
	return sink.New(opts)
}
