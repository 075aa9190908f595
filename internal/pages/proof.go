package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// A shownProof is what pages show of a proof. Its result is never taken from its record.
type shownProof struct {
	head view.Proof
	// tests and diffs are kept beyond its own page only if a note shows the proof.
	tests, diffs []proofPart
}

var (
	uncheckedPill = view.Pill{Tone: view.Skip, Text: "Not checked"}
	resultPills   = map[evidence.ProofResult]view.Pill{
		evidence.ProofProved: {Tone: view.Pass, Text: "Proved"}, evidence.ProofUnproved: {Tone: view.Skip, Text: "Unproved"},
		evidence.ProofTestsChanged: {Tone: view.Fail, Text: "Tests changed"}, evidence.ProofFailed: {Tone: view.Fail, Text: "Failed"},
	}
)

// drawProofs draws one at a time, since each holds all its runs in memory.
func (r *renderer) drawProofs() {
	for _, record := range r.shown {
		if !record.Proof || r.Err() != nil {
			continue
		}
		for _, run := range r.runsOf(record.header.Proof.Runs.All()) {
			run.proofs = append(run.proofs, record)
		}
		record.proof = &shownProof{head: r.proofHead(record), diffs: r.proofDiffs(record)}
		r.judgeProof(record)
		r.drawProofPage(record)
		if !record.cited {
			record.proof.tests, record.proof.diffs = nil, nil
		}
	}
}

// runsOf leaves out the ids that the log lacks.
func (l *log) runsOf(ids []string) (runs []*run) {
	for _, id := range ids {
		if l.byID[id] != nil {
			runs = append(runs, l.byID[id])
		}
	}
	return runs
}

// judgeProof adds what the proof's runs show.
func (r *renderer) judgeProof(record *run) {
	p, head := record.header.Proof, &record.proof.head
	ids := p.Runs.All()
	if absent := len(ids) - len(slices.DeleteFunc(r.runsOf(ids), func(run *run) bool { return run.header == nil })); absent > 0 {
		head.Pill = uncheckedPill
		head.Headline = fmt.Sprintf("This site lacks %s of its %s, so its result cannot be worked out.", words.Count(absent), words.Plural(len(ids), "run"))
		return
	}
	j, err := proof.Check(r.archive, record.header)
	if audit.Inconclusive(err) {
		r.Fail(err)
	}
	if err != nil {
		head.Pill, head.Headline = falsePill, words.Capital(text.Line(err.Error(), 400))+"."
		return
	}
	head.Pill, head.Headline = resultPills[j.Result], j.Headline()
	alert := func(tone view.Tone, texts ...string) {
		for _, t := range texts {
			head.Alerts = append(head.Alerts, view.Pill{Tone: tone, Text: text.Line(t, 1000)})
		}
	}
	if j.Result == evidence.ProofProved {
		doubts, err := r.checker.ProofDoubts(p, j)
		if r.Fail(err) || len(doubts) > 0 {
			head.Pill = view.Pill{Tone: view.Warn, Text: "Proved in part"}
		}
		for _, doubt := range doubts {
			alert(view.Warn, words.Capital(doubt)+".")
		}
	}
	alert(view.Fail, j.Faults...)
	alert(view.Warn, j.Limits...)
	record.proof.tests = r.proofTests(record, j)
}

// proofHead is the part of a panel that needs no judgement.
func (r *renderer) proofHead(record *run) view.Proof {
	h := record.header
	head := view.Proof{Title: record.name(), Facts: []view.Fact{r.sideFact("Old code", h.Proof.Base), r.sideFact("New code", h.Commit)}}
	for pairing := range evidence.Pairings {
		head.Runs[pairing/2][pairing%2] = r.proofCell(*h.Proof.Runs.Of(pairing))
	}
	// A caveat of any run is the proof's, but that some are overlays is the point of it.
	const mostTags = 12
	for _, run := range r.runsOf(h.Proof.Runs.All()) {
		if run.header == nil {
			continue
		}
		own := *run
		own.Overlay, own.Dirty = false, record.Dirty
		for _, tag := range own.caveats() {
			if !slices.Contains(head.Tags, tag) && len(head.Tags) < mostTags {
				head.Tags = append(head.Tags, tag)
			}
		}
	}
	if last := r.byID[h.Proof.Runs.NewOnNew[len(h.Proof.Runs.NewOnNew)-1]]; last != nil && last.header != nil {
		if command := last.header.Command; len(command) > 0 {
			head.Facts = append(head.Facts, codeFact("Command", strings.Join(command, " "), ""))
		}
		head.Facts = append(head.Facts, sandboxFact(last))
	}
	head.Facts = append(head.Facts, r.signerFact(record))
	if len(h.Proof.Accept) > 0 {
		accept := codeFact("Changes were accepted for tests that match", strings.Join(h.Proof.Accept, ", "), "")
		accept.Wide = true
		head.Facts = append(head.Facts, accept)
	}
	if url := webURL(r.settings.Forge.CompareURL(h.Proof.Base.ID, h.Commit)); url != "" && !record.Dirty {
		head.Links = []view.Link{{Text: "The change on " + hostName(url), Href: url}}
	}
	return head
}

func (r *renderer) sideFact(label string, c *evidence.Commit) view.Fact {
	if c.Dirty {
		return view.Fact{Label: label, Link: view.Link{Text: "The working tree"}, Note: "uncommitted changes to " + shortCommit(c.ID)}
	}
	f := view.Fact{Label: label, Link: r.commitLink(c.ID), Code: true, Note: text.Line(c.Subject, 100)}
	if url := webURL(r.settings.Forge.CommitURL(c)); url != "" {
		f.Also = view.Link{Text: "on " + hostName(url), Href: url}
	}
	return f
}

// proofCell leads with a pairing's last run that did not pass, or else its last.
func (l *log) proofCell(ids []string) view.ProofCell {
	const mostOthers = 4
	runs := l.runsOf(ids)
	switch {
	case len(ids) == 0:
		return view.ProofCell{Text: "The old side has no tests"}
	case len(runs) < len(ids):
		return view.ProofCell{Text: "Not in this site’s log"}
	}
	slices.Reverse(runs)
	lead := runs[max(slices.IndexFunc(runs, func(r *run) bool { return r.Verdict != evidence.VerdictPassed }), 0)]
	cell := view.ProofCell{Pill: verdictPill(lead.Verdict), Href: lead.href(), Text: lead.result()}
	if lead.header == nil {
		cell.Text += " (not on this site)"
	}
	others := slices.DeleteFunc(runs, func(r *run) bool { return r == lead })
	for _, other := range firstOf(others, mostOthers) {
		cell.Others = append(cell.Others, view.Link{Text: evidence.Short(other.ID)[:6] + " " + string(other.Verdict), Href: other.href()})
	}
	if len(others) > mostOthers {
		cell.Others = append(cell.Others, view.Link{Text: "and " + verdictsInWords(others[mostOthers:])})
	}
	return cell
}

func (r *renderer) drawProofPage(record *run) {
	head := record.proof.head
	page := view.Run{Tested: r.tested(record), Header: view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: record.name(), Href: record.series.href()}, {Text: evidence.Short(record.ID)}},
		Title:  "Proof: " + record.name(), Pill: head.Pill, Lede: head.Headline, Tags: head.Tags,
		Alerts: slices.Concat(head.Alerts, record.recordedWarnings(5)), Facts: append(slices.Clip(head.Facts), fact("Recorded", moment(record.RecordedAt))),
	}}
	r.addSignature(&page, record)
	r.addFiles(&page, record)
	panel := r.fitProof(record.proof, r.RoomBeside(record.path(), page.Header, page))
	panel.Title, panel.ID = "", anchor(record.header.Proof.Assertion().Key())
	page.Panel = &panel
	r.WritePage(record.path(), page.Header, page)
}

// fitProof returns a panel within room, or else the least that can be shown. The diffs may take half.
func (r *renderer) fitProof(p *shownProof, room int) view.Proof {
	panel, unspent := p.head, 0
	fit := func(parts []proofPart, room *int) (fitted []view.ProofPart) {
		for i, part := range parts {
			// Each later part keeps a little.
			kept := min(*room/2, 2500*(len(parts)-i-1))
			*room -= kept
			fitted = append(fitted, part.fit(room))
			*room += kept
		}
		return fitted
	}
	panel.Parts = fit(slices.Concat(p.tests, p.diffs), &unspent)
	room -= len(r.HTML(panel))
	half := room / 2
	room -= half
	diffs := fit(p.diffs, &half)
	room += half
	panel.Parts, panel.Links = append(fit(p.tests, &room), diffs...), slices.Clip(panel.Links)
	return panel
}

// A proofPart is a [view.ProofPart] before it is cut to a page.
type proofPart struct {
	title, meaning string
	// items are the first of total, and all leads to a list of them all.
	items []proofItem
	total int
	all   view.Link
}

// A proofItem has a brief form, for where the full one is empty or does not fit.
type proofItem struct{ full, brief view.HTML }

func (p proofPart) fit(room *int) view.ProofPart {
	part := view.ProofPart{Title: p.title, Meaning: p.meaning}
	whole := true
	for _, item := range p.items {
		markup := cmp.Or(item.full, item.brief)
		if len(markup) > *room {
			markup, whole = item.brief, false
		}
		if len(markup) > *room {
			break
		}
		part.Items, *room = append(part.Items, markup), *room-len(markup)
	}
	if len(part.Items) < p.total || !whole {
		part.More = p.all
	}
	return part
}

// proofSubHeader heads a page that continues a proof's own.
func proofSubHeader(record *run, title string) view.Header {
	return view.Header{Crumbs: []view.Link{{Text: "Runs", Href: runsPath}, {Text: "Proof " + evidence.Short(record.ID), Href: record.path()}}, Title: title}
}
