package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/pages/model"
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
	resultPills = map[evidence.ProofResult]view.Pill{
		evidence.ProofProved: {Tone: view.Pass, Text: "Proved"}, evidence.ProofUnproved: {Tone: view.Skip, Text: "Unproved"},
		evidence.ProofTestsChanged: {Tone: view.Fail, Text: "Tests changed"}, evidence.ProofFailed: {Tone: view.Fail, Text: "Failed"},
	}
)

// drawProofs draws one at a time, since each holds all its runs in memory.
func (r *renderer) drawProofs() {
	r.shownProofs = map[*model.Run]*shownProof{}
	for _, record := range r.Shown {
		if !record.Proof || r.Err() != nil {
			continue
		}
		for _, run := range runsOf(r.Log, record.Header.Proof.Runs.All()) {
			run.InProofs = append(run.InProofs, record)
		}
		r.shownProofs[record] = &shownProof{head: r.proofHead(record), diffs: r.proofDiffs(record)}
		record.ProofHead = &r.shownProofs[record].head
		r.judgeProof(record)
		r.drawProofPage(record)
		if !record.Cited {
			r.shownProofs[record].tests, r.shownProofs[record].diffs = nil, nil
		}
	}
}

// runsOf leaves out the ids that the log lacks.
func runsOf(l *model.Log, ids []string) (runs []*model.Run) {
	for _, id := range ids {
		if l.ByID[id] != nil {
			runs = append(runs, l.ByID[id])
		}
	}
	return runs
}

// judgeProof adds what the proof's runs show.
func (r *renderer) judgeProof(record *model.Run) {
	p, head := record.Header.Proof, &r.shownProofs[record].head
	ids := p.Runs.All()
	if absent := len(ids) - len(slices.DeleteFunc(runsOf(r.Log, ids), func(run *model.Run) bool { return run.Header == nil })); absent > 0 {
		head.Pill = model.UncheckedPill
		head.Headline = fmt.Sprintf("This site lacks %s of its %s, so its result cannot be worked out.", words.Count(absent), words.Plural(len(ids), "run"))
		return
	}
	j, err := proof.Check(r.Archive, record.Header)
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
	r.shownProofs[record].tests = r.proofTests(record, j)
}

// proofHead is the part of a panel that needs no judgement.
func (r *renderer) proofHead(record *model.Run) view.Proof {
	h := record.Header
	head := view.Proof{Title: record.Name(), Facts: []view.Fact{r.sideFact("Old code", h.Proof.Base), r.sideFact("New code", h.Commit)}}
	for pairing := range evidence.Pairings {
		head.Runs[pairing/2][pairing%2] = proofCell(r.Log, *h.Proof.Runs.Of(pairing))
	}
	// A caveat of any run is the proof's, but that some are overlays is the point of it.
	const mostTags = 12
	for _, run := range runsOf(r.Log, h.Proof.Runs.All()) {
		if run.Header == nil {
			continue
		}
		own := *run
		own.Overlay, own.Dirty = false, record.Dirty
		for _, tag := range own.Caveats() {
			if !slices.Contains(head.Tags, tag) && len(head.Tags) < mostTags {
				head.Tags = append(head.Tags, tag)
			}
		}
	}
	if last := r.ByID[h.Proof.Runs.NewOnNew[len(h.Proof.Runs.NewOnNew)-1]]; last != nil && last.Header != nil {
		if command := last.Header.Command; len(command) > 0 {
			head.Facts = append(head.Facts, model.CodeFact("Command", strings.Join(command, " "), ""))
		}
		head.Facts = append(head.Facts, model.SandboxFact(last))
	}
	head.Facts = append(head.Facts, r.signerFact(record))
	if len(h.Proof.Accept) > 0 {
		accept := model.CodeFact("Changes were accepted for tests that match", strings.Join(h.Proof.Accept, ", "), "")
		accept.Wide = true
		head.Facts = append(head.Facts, accept)
	}
	if url := model.WebURL(r.Settings.Forge.CompareURL(h.Proof.Base.ID, h.Commit)); url != "" && !record.Dirty {
		head.Links = []view.Link{{Text: "The change on " + model.HostName(url), Href: url}}
	}
	return head
}

func (r *renderer) sideFact(label string, c *evidence.Commit) view.Fact {
	if c.Dirty {
		return view.Fact{Label: label, Link: view.Link{Text: "The working tree"}, Note: "uncommitted changes to " + words.ShortCommit(c.ID)}
	}
	f := view.Fact{Label: label, Link: r.CommitLink(c.ID), Code: true, Note: text.Line(c.Subject, 100)}
	if url := model.WebURL(r.Settings.Forge.CommitURL(c)); url != "" {
		f.Also = view.Link{Text: "on " + model.HostName(url), Href: url}
	}
	return f
}

// proofCell leads with a pairing's last run that did not pass, or else its last.
func proofCell(l *model.Log, ids []string) view.ProofCell {
	const mostOthers = 4
	runs := runsOf(l, ids)
	switch {
	case len(ids) == 0:
		return view.ProofCell{Text: "The old side has no tests"}
	case len(runs) < len(ids):
		return view.ProofCell{Text: "Not in this site’s log"}
	}
	slices.Reverse(runs)
	lead := runs[max(slices.IndexFunc(runs, func(r *model.Run) bool { return r.Verdict != evidence.VerdictPassed }), 0)]
	cell := view.ProofCell{Pill: model.VerdictPill(lead.Verdict), Href: lead.Href(), Text: lead.Result()}
	if lead.Header == nil {
		cell.Text += " (not on this site)"
	}
	others := slices.DeleteFunc(runs, func(r *model.Run) bool { return r == lead })
	for _, other := range model.FirstOf(others, mostOthers) {
		cell.Others = append(cell.Others, view.Link{Text: evidence.Short(other.ID)[:6] + " " + string(other.Verdict), Href: other.Href()})
	}
	if len(others) > mostOthers {
		cell.Others = append(cell.Others, view.Link{Text: "and " + model.VerdictsInWords(others[mostOthers:])})
	}
	return cell
}

func (r *renderer) drawProofPage(record *model.Run) {
	head := r.shownProofs[record].head
	page := view.Run{Tested: r.tested(record), Header: view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: model.RunsPath}, {Text: record.Name(), Href: record.Of.Href()}, {Text: evidence.Short(record.ID)}},
		Title:  "Proof: " + record.Name(), Pill: head.Pill, Lede: head.Headline, Tags: head.Tags,
		Alerts: slices.Concat(head.Alerts, record.RecordedWarnings(5)), Facts: append(slices.Clip(head.Facts), model.Fact("Recorded", model.Moment(record.RecordedAt))),
	}}
	r.addSignature(&page, record)
	r.addFiles(&page, record)
	panel := r.fitProof(r.shownProofs[record], r.RoomBeside(record.Path(), page.Header, page))
	panel.Title, panel.ID = "", model.Anchor(record.Header.Proof.Assertion().Key())
	page.Panel = &panel
	r.WritePage(record.Path(), page.Header, page)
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
func proofSubHeader(record *model.Run, title string) view.Header {
	return view.Header{Crumbs: []view.Link{{Text: "Runs", Href: model.RunsPath}, {Text: "Proof " + evidence.Short(record.ID), Href: record.Path()}}, Title: title}
}
