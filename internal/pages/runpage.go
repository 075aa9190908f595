package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/pages/chart"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

func (r *renderer) drawRun(run *run) {
	page := view.Run{Header: r.runHeader(run), Bar: chart.CountsBar(run.Counts, notes.CountsInWords(run.Counts)), Environment: r.environment(run), Code: r.code(run, nil, 10_000)}
	page.Causes, page.Tested = run.causes, r.tested(run)
	if run.Counts.Total > 5 {
		page.Filter = run.filter()
	}
	if run.Origin == evidence.OriginImported {
		page.EnvironmentNote = "This is only what the report says. asrun did not see where the tests ran."
	}
	var changed map[evidence.Key]view.Pill
	page.Changes, changed = r.sincePrevious(run)
	if page.Changes.Text != "" {
		page.Changes.History = view.Link{Text: "History", Href: run.series.path()}
	}
	r.addSignature(&page, run)
	r.addModel(&page, run)
	r.addOutput(&page, run)
	r.addFiles(&page, run)
	if !run.small() {
		page.Parts = partLinks(run)
	}
	var failures, others []view.Case
	for _, c := range run.lead {
		if tag, ok := changed[c.test.key]; ok {
			c.Tags = append(slices.Clip(c.Tags), tag)
		}
		c.Open = c.Open || run.Counts.Total <= 3
		if c.Status == "failed" {
			failures = append(failures, c.Case)
		} else {
			others = append(others, c.Case)
		}
	}
	room := r.RoomBeside(run.path(), page.Header, page)
	if run.small() {
		rows := r.fitCases(run, run.path(), append(failures, grouped(others)...), room)
		page.Failures, page.Others = rows[:len(failures)], rows[len(failures):]
	} else {
		r.addLeadFailures(&page, run, failures, room)
	}
	r.WritePage(run.path(), page.Header, page)
	if !run.cited {
		run.lead = nil
	}
}

func (r *renderer) addLeadFailures(page *view.Run, run *run, failures []view.Case, room int) {
	for i, c := range failures {
		c.Permalink = run.permalink(&run.lead[i].test)
		row := r.HTML(&c)
		room -= len(row)
		if room < 0 {
			break
		}
		page.Failures = append(page.Failures, row)
	}
	if len(page.Failures) < run.Counts.Failed {
		page.MoreFailures = view.Link{Text: fmt.Sprintf("All %s failures →", words.Count(run.Counts.Failed)), Href: run.failuresPath()}
	}
}

func (r *renderer) runHeader(run *run) view.Header {
	h := run.header
	commit, took := r.commitFact(run), durationFact(h)
	took.Note = exitCode(h)
	header := view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: run.name(), Href: run.series.href()}, {Text: evidence.Short(run.ID)}},
		Title:  run.name(), Pill: verdictPill(run.Verdict), Lede: words.Capital(run.result()) + ".",
		Tags: run.caveats(), Alerts: append(run.alerts(5), run.recordedWarnings(5)...),
		Facts: []view.Fact{commit, fact("Recorded", moment(run.RecordedAt)), took, sandboxFact(run), fingerprintFact(run)},
	}
	if step := run.series.standing.At(run.Commit); step.Status == standing.Mixed && !run.Dirty && !run.Overlay && run.Verdict == evidence.VerdictPassed && step.Failure.ID != run.ID {
		header.Lede += " Another run of the same code failed, so it stands as mixed."
		header.Links = []view.Link{r.runLink("Failing run", step.Failure)}
	}
	if run.Overlay {
		for _, p := range slices.Backward(run.proofs[max(len(run.proofs)-5, 0):]) {
			header.Links = append(header.Links, view.Link{Text: "Part of proof " + evidence.Short(p.ID), Href: p.path()})
		}
	}
	if e := h.Expect; e != nil && e.Met && e.Verdict == evidence.VerdictFailed {
		header.Lede = words.Capital(run.result()) + ", as the fixture expects of this variant."
		if e.Because != "" {
			header.Facts = append(header.Facts, view.Fact{Label: "Meant to fail because", Link: view.Link{Text: text.Line(e.Because, 400)}, Wide: true})
		}
	}
	return header
}

// partLinks lead to a large run's parts: to evenly spaced ones where they are
// very many, since each leads on to the next.
func partLinks(run *run) []view.Link {
	const most = 60
	var links []view.Link
	step := partSize * writer.PagesFor(writer.PagesFor(run.Counts.Total, partSize), most)
	for first := 0; first < run.Counts.Total; first += step {
		phrase := words.Count(first+1) + "–" + words.Count(min(first+step, run.Counts.Total))
		links = append(links, view.Link{Text: phrase, Href: run.stem() + partSuffix(first)})
	}
	return links
}

func (r *renderer) addSignature(page *view.Run, run *run) {
	page.Vouches = origins[run.Origin].vouches
	if run.ExitCodeOnly {
		page.Vouches = "The signer’s asrun ran the command and saw how it exited. It read no report."
	}
	if run.Origin == evidence.OriginJudged && run.Sandbox == "none" {
		page.Vouches += " With no sandbox, though, nothing kept it from reading them."
	}
	if run.Proof {
		page.Vouches = "That the signer’s asrun chose these runs, and took the two sides and the files’ texts from its git. " +
			"The result is worked out again from the runs, and each has a signature of its own."
	}
	page.Signature = []view.Fact{
		r.signerFact(run), {Label: "Place in the log", Link: view.Link{Text: fmt.Sprintf("Entry %d", run.Index), Href: evidence.EntryPath(run.Index)}},
		{Label: "Run id", Link: view.Link{Text: run.ID}, Code: true, Wide: true},
		{Label: notes.FingerprintKind(run.header), Link: view.Link{Text: run.Fingerprint}, Code: true, Wide: true},
	}
	page.Proof = []view.Link{
		{Text: "run.json", Href: evidence.RunPath(run.ID)}, {Text: "Signature", Href: evidence.BundlePath(run.ID)},
		{Text: "Check it in the browser", Href: verifyPath + "?run=" + run.ID + "#browser"},
	}
	commands := "# The signature, in a copy of this site's folder\n" + r.checkCommands(run, attest.CosignCommand)
	if run.Origin == evidence.OriginJudged {
		commands += "\n\n# The result, in your own sandbox\n" + r.replayCommand(run)
	}
	page.Commands = command("With the publisher’s key in "+keyFile, commands)
}

// addOutput adds what was printed outside any assertion.
func (r *renderer) addOutput(page *view.Run, run *run) {
	const room, mostRecords = 8_000, 5_000
	if run.header.Output == nil {
		return
	}
	var items []writer.Item
	n, left := 0, room
	for o, err := range evidence.Lines[evidence.Output](r.archive, *run.header.Output) {
		n++
		if r.Fail(err) || n > mostRecords {
			break
		}
		f := fields{out: r, stem: fmt.Sprintf("%s.output%d", run.stem(), n), altered: o.Altered, room: room}
		for i, stream := range []*string{o.Stdout, o.Stderr} {
			if stream == nil || *stream == "" {
				continue
			}
			key := []string{"stdout", "stderr"}[i]
			field := f.stream(joinDots(text.Line(strings.Join(o.Path, " › "), 200), key), key, stream)
			items = append(items, writer.Item{Markup: r.HTML(field)})
			left -= len(items[len(items)-1].Markup)
			if left >= 0 {
				page.Output = append(page.Output, field)
			}
		}
	}
	if len(page.Output) < len(items) {
		list := view.List{Header: run.subHeader("Output outside any assertion")}
		if n > mostRecords {
			list.Footnote = fmt.Sprintf("These are the first %s suites. The run’s files have all.", words.Count(mostRecords))
		}
		page.MoreOutput = view.Link{Text: "All of this output →", Href: run.stem() + ".output.html"}
		r.WriteList(page.MoreOutput.Href, list, items)
	}
}

func (r *renderer) addFiles(page *view.Run, run *run) {
	const room = 7_000
	h := run.header
	var files []view.File
	for _, report := range h.Reports {
		files = append(files, r.file(report.File, "raw report, "+text.Line(report.Format, 40)))
	}
	if h.Fixture != nil {
		files = append(files, r.file(*h.Fixture, "fixture"))
	}
	files = append(files, r.file(evidence.File{Name: "assertions.jsonl", Blob: h.Assertions}, "the assertions as signed"))
	if h.Output != nil {
		files = append(files, r.file(evidence.File{Name: "output.jsonl", Blob: *h.Output}, "output outside any assertion"))
	}
	if h.Model != nil && h.Model.Calls != nil {
		files = append(files, r.file(evidence.File{Name: "calls.jsonl", Blob: *h.Model.Calls}, "calls to the model"))
	}
	if job := h.Job(); job != nil && job.Findings != nil {
		files = append(files, r.file(evidence.File{Name: "findings.jsonl", Blob: *job.Findings}, "the findings as signed"))
	}
	for _, f := range h.Code {
		files = append(files, r.file(f, "code"))
	}
	files = append(files, r.proofTexts(h.Proof)...)
	for _, f := range h.Attachments {
		files = append(files, r.file(f, "attachment"))
	}
	items, left := make([]writer.Item, len(files)), room
	for i, f := range files {
		items[i].Markup = r.HTML(f)
		left -= len(items[i].Markup)
		if left >= 0 || i == 0 {
			page.Files = append(page.Files, f)
		}
	}
	if len(page.Files) < len(files) {
		page.MoreFiles = view.Link{Text: fmt.Sprintf("All %s files →", words.Count(len(files))), Href: run.stem() + ".files.html"}
		r.WriteList(page.MoreFiles.Href, view.List{Header: run.subHeader("Files")}, items)
	}
}

// code shows a run's file, as a difference from that of base if there is one.
func (r *renderer) code(run, base *run, room int) *view.Code {
	if len(run.header.Code) == 0 {
		return nil
	}
	file := run.header.Code[0]
	source, ok := r.source(run)
	c := &view.Code{Title: view.Link{Text: cmp.Or(text.Line(file.Name, 200), "code")}}
	c.Title.Href = webURL(r.settings.Forge.FileURL(run.header.Commit, file.Name, 0))
	if !ok {
		c.Note = "too large to show, or not text"
		return c
	}
	var before string
	if base != nil {
		if before, ok = r.source(base); ok && before == source {
			c.Note = "the same as in " + base.shortName()
			return c
		} else if ok {
			c.Note = "changes from " + base.shortName()
		}
	}
	if file.Redacted > 0 {
		c.Note = joinDots(c.Note, words.Plural(file.Redacted, "secret")+" redacted")
	}
	c.Lines = text.Listing(file.Name, before, source, room)
	return c
}

func (r *renderer) source(run *run) (string, bool) {
	const largest = 256 << 10
	if len(run.header.Code) == 0 || run.header.Code[0].Size > largest {
		return "", false
	}
	data, err := evidence.ReadBlob(r.archive, run.header.Code[0].Blob)
	if r.Fail(err) || !utf8.Valid(data) {
		return "", false
	}
	return string(data), true
}
