package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// Origins say what a run's signature vouches for, briefly and in full.
var Origins = map[evidence.Origin]struct{ tag, Vouches string }{
	evidence.OriginJudged: {
		"Executed and judged by asrun",
		"The signer’s asrun ran this code and compared the values itself. The code was not given the expected values.",
	},
	evidence.OriginObserved: {
		"Observed: the test command reported on itself",
		"The signer’s asrun ran the test command and saw it write this report. The results are the command’s own account.",
	},
	evidence.OriginImported: {
		"Imported from a report",
		"Only that the signer’s asrun was handed this report at the time of recording. It did not see the tests run.",
	},
}

// Caveats are the run's origin, and all that should temper a reader's trust in
// it. They go wherever the run does.
func (r *Run) Caveats() []view.Pill {
	tags := []view.Pill{{Tone: view.Plain, Text: Origins[r.Origin].tag}}
	if r.ExitCodeOnly {
		tags[0].Text = "Observed: asrun ran the command"
	}
	if r.Origin == evidence.OriginJudged && r.Header.Model == nil {
		tags = append(tags, view.Pill{Tone: view.Plain, Text: "No model took part"})
	}
	return append(tags, r.Warnings(true)...)
}

// BriefCaveats are caveats for a row of a list. The run may be withheld.
func (r *Run) BriefCaveats() []view.Pill {
	var tags []view.Pill
	switch {
	case r.Pruned:
		tags = append(tags, view.Pill{Tone: view.Warn, Text: "pruned"})
	case r.Withheld:
		tags = append(tags, view.Pill{Tone: view.Warn, Text: "withheld"})
	}
	if r.Proof {
		tags = append(tags, view.Pill{Tone: view.Plain, Text: "proof"})
	} else {
		tags = append(tags, view.Pill{Tone: view.Plain, Text: string(r.Origin)})
	}
	if r.ForProof {
		tags = append(tags, view.Pill{Tone: view.Plain, Text: "for a proof"})
	}
	return append(append(tags, r.Expectation()...), r.Warnings(false)...)
}

// Warnings are the tags that limit what a run shows, in brief or in full.
func (r *Run) Warnings(inFull bool) []view.Pill {
	var tags []view.Pill
	add := func(holds bool, tone view.Tone, brief, more string) {
		if holds && inFull {
			tags = append(tags, view.Pill{Tone: tone, Text: words.Capital(brief) + more})
		} else if holds {
			tags = append(tags, view.Pill{Tone: tone, Text: brief})
		}
	}
	add(r.ExitCodeOnly, view.Warn, words.ExitCodeOnly, ": no report was read, so nothing shows which tests ran, if any")
	add(r.Dirty, view.Warn, "dirty tree", ": the code differed from the commit")
	add(r.Overlay, view.Warn, "overlay", ": one revision’s tests on another’s code, which speaks for neither commit")
	if r.Header == nil {
		return tags
	}
	add(r.Header.Source != nil && len(r.Header.Source.Installed) > 0, view.Warn, "installed copy", " of the project within the tests’ reach")
	if m := r.Header.Model; m != nil {
		name := ": " + text.Line(strings.TrimSpace(m.Provider+" "+m.Name), 100)
		add(!m.StandIn, view.Warn, "a model took part", name)
		add(m.StandIn, view.Warn, "a stand-in for a model took part", name)
	}
	if box := r.Header.Environment.Sandbox; box != nil {
		none := box.Kind == "none"
		add(none, view.Fail, "no sandbox", ": the code could reach all that its user could")
		add(!none && len(box.NotEnforced) > 0, view.Warn, words.Plural(len(box.NotEnforced), "guard")+" not enforced", ": "+text.Line(strings.Join(box.NotEnforced, ", "), 300))
		add(!none && box.Network == "host", view.Warn, "network allowed", "")
		add(box.LocalImage, view.Warn, "local image", ": built on the spot and not pinned")
	}
	return tags
}

// Expectation tells a failure that the fixture asks for from one that it does not.
func (r *Run) Expectation() []view.Pill {
	expects, met := r.circumstances.Expects, r.circumstances.Met
	if r.Header != nil && r.Header.Expect != nil {
		expects, met = r.Header.Expect.Verdict, r.Header.Expect.Met
	}
	switch {
	case expects != evidence.VerdictFailed:
		return nil
	case met:
		return []view.Pill{{Tone: view.Plain, Text: "meant to fail"}}
	}
	return []view.Pill{{Tone: view.Fail, Text: "did not fail as it was meant to"}}
}

// Alerts say how a run is broken, or fell short of what its fixture expects.
func (r *Run) Alerts(most int) []view.Pill {
	var alerts []view.Pill
	for _, problem := range FirstOf(r.Header.Problems, most) {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "The run is broken: " + text.Line(problem, 700)})
	}
	if more := len(r.Header.Problems) - most; more > 0 {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "run.json lists " + words.Plural(more, "more problem") + "."})
	}
	if e := r.Header.Expect; e != nil && !e.Met && e.Verdict == evidence.VerdictFailed {
		alerts = append(alerts, view.Pill{Tone: view.Fail, Text: "The fixture expects this variant to fail, and it did not do so as described: " + text.Line(e.Unmet, 500)})
	}
	return append(alerts, installedAlert(r.Header.Source)...)
}

// RecordedWarnings say what was passed over, guessed or in doubt when a run was recorded.
func (r *Run) RecordedWarnings(most int) []view.Pill {
	var pills []view.Pill
	for _, warning := range FirstOf(r.Header.Warnings, most) {
		pills = append(pills, view.Pill{Tone: view.Warn, Text: "Warning: " + text.Line(warning, 700)})
	}
	if more := len(r.Header.Warnings) - most; more > 0 {
		pills = append(pills, view.Pill{Tone: view.Warn, Text: "run.json lists " + words.Plural(more, "more warning") + "."})
	}
	return pills
}

// Fact returns a fact with no link.
func Fact(label, value string) view.Fact {
	return view.Fact{Label: label, Link: view.Link{Text: text.Line(value, 600)}}
}

// CodeFact returns a fact whose value is an id or code.
func CodeFact(label, value, href string) view.Fact {
	return view.Fact{Label: label, Link: view.Link{Text: text.Line(value, 1000), Href: href}, Code: true}
}

// CommitLink leads to the commit's page, where the site has one.
func (r *Site) CommitLink(id string) view.Link {
	if r.Commits[id] == nil {
		return view.Link{Text: words.ShortCommit(id)}
	}
	return view.Link{Text: words.ShortCommit(id), Href: CommitPath(id)}
}

// CommitFact says which commit a run was made on.
func (r *Site) CommitFact(run *Run) view.Fact {
	if run.Commit == "" {
		return Fact("Commit", "")
	}
	f := view.Fact{Label: "Commit", Link: r.CommitLink(run.Commit), Code: true, Note: "clean tree"}
	if run.Dirty {
		f.Note = "dirty tree"
	} else if run.Overlay {
		f.Note = "overlay"
	}
	f.Note = JoinDots(text.Line(run.Branch, 60), f.Note)
	if url := WebURL(r.Settings.Forge.CommitURL(run.Header.Commit)); url != "" {
		f.Also = view.Link{Text: "on " + HostName(url), Href: url}
	}
	return f
}

// FingerprintFact names a run's tests.
func FingerprintFact(r *Run) view.Fact {
	short := evidence.Short(r.Fingerprint)
	return CodeFact(notes.FingerprintKind(r.Header), short, RunsPath+"?q="+short)
}

// reported marks a fact of an imported run, which asrun did not see for itself.
func (r *Run) reported(f view.Fact) view.Fact {
	if r.Origin == evidence.OriginImported && f.Text != "" {
		f.Note = JoinDots(f.Note, "as the report says")
	}
	return f
}

// RuntimeFact says what ran the code.
func RuntimeFact(r *Run) view.Fact { return r.reported(Fact("Runtime", r.Header.Environment.Runtime)) }

// SandboxFact says what confined a run.
func SandboxFact(r *Run) view.Fact {
	box := r.Header.Environment.Sandbox
	if box == nil {
		return Fact("Sandbox", "")
	}
	f := Fact("Sandbox", box.Kind)
	switch box.Network {
	case "":
	case "none":
		f.Note = "no network"
	default:
		f.Note = "network: " + text.Line(box.Network, 60)
	}
	return r.reported(f)
}

// durationFact says how long a run took.
func durationFact(r *evidence.Run) view.Fact {
	if r.DurationMs == nil {
		return Fact("Duration", "")
	}
	return Fact("Duration", words.Duration(*r.DurationMs))
}

// TotalMs is how long the run took: its tests' times summed, where the report has
// no total. It is negative where neither is known. The run must have been scanned.
func (r *Run) TotalMs() float64 {
	switch {
	case r.Header != nil && r.Header.DurationMs != nil:
		return min(*r.Header.DurationMs, words.LongestMs)
	case r.Timed:
		return min(r.SummedMs, words.LongestMs)
	}
	return -1
}

// TotalFact is durationFact, with the sum of the tests' times where the report has no total.
func (r *Run) TotalFact() view.Fact {
	f := durationFact(r.Header)
	if f.Text == "" && r.Timed {
		f.Text, f.Note = words.Duration(r.TotalMs()), "the sum of its tests"
	}
	return f
}

// ExitCode says how a run's command ended, or is "".
func ExitCode(r *evidence.Run) string {
	if r.ExitCode == nil {
		return ""
	}
	return fmt.Sprintf("exit code %d", *r.ExitCode)
}

func startedAt(r *evidence.Run) string {
	if t, err := time.ParseInLocation(time.RFC3339, r.StartedAt, time.UTC); err == nil {
		return Moment(t)
	}
	return r.StartedAt
}

// Environment returns all that is known of where a run took place.
func (r *Site) Environment(run *Run) []view.Fact {
	h, env := run.Header, run.Header.Environment
	facts := []view.Fact{Fact("Runtime", env.Runtime), Fact("System", env.OS), Fact("Started", startedAt(h)), Fact("Recorded by asrun", env.Asrun)}
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, Fact(label, value))
		}
	}
	if len(h.Command) > 0 {
		facts = append(facts, CodeFact("Command", strings.Join(h.Command, " "), ""))
	}
	if h.CI != nil {
		if job := WebURL(h.CI.JobURL); job != "" {
			facts = append(facts, view.Fact{Label: "CI", Link: view.Link{Text: "The job", Href: job}})
		}
		if h.CI.Head != "" {
			add("Pull request", words.ShortCommit(h.CI.Head)+" onto "+cmp.Or(words.ShortCommit(h.CI.Base), "an unknown base"))
		}
	}
	if h.Redactions > 0 {
		add("Redacted", words.Plural(h.Redactions, "secret"))
	}
	box := env.Sandbox
	if box == nil {
		return append(facts, Fact("Sandbox", ""))
	}
	add("Sandbox", box.Kind)
	add("Sandbox id", box.ID)
	add("Region", box.Region)
	add("Image", box.Image)
	if box.LocalImage && box.Image != "" {
		facts[len(facts)-1].Note = "built on the spot, and not pinned"
	}
	facts = append(facts, Fact("Network", box.Network))
	add("Variables let in", strings.Join(box.Env, ", "))
	add("Readable paths", strings.Join(box.Read, ", "))
	add("Writable paths", strings.Join(box.Write, ", "))
	narrow := len(facts)
	add("Limits", limitsInWords(box.Limits))
	add("Enforced", strings.Join(box.Enforced, ", "))
	add("Not enforced", strings.Join(box.NotEnforced, ", "))
	for _, note := range FirstOf(box.Notes, 6) {
		add("Note on the sandbox", note)
	}
	for i := narrow; i < len(facts); i++ {
		facts[i].Wide = true
	}
	return facts
}

func limitsInWords(l evidence.Limits) string {
	var limits []string
	add := func(set bool, phrase string) {
		if set {
			limits = append(limits, phrase)
		}
	}
	add(l.TimeoutMs > 0, words.Duration(float64(l.TimeoutMs)))
	add(l.MemoryBytes > 0, words.Size(l.MemoryBytes)+" of memory")
	add(l.Processes > 0, words.Count(l.Processes)+" processes")
	add(l.OutputBytes > 0, words.Size(l.OutputBytes)+" of output")
	add(l.ScratchBytes > 0, words.Size(l.ScratchBytes)+" of scratch space")
	return strings.Join(limits, ", ")
}

// installedAlert warns that the tests may not have run the code that the digests describe.
func installedAlert(source *evidence.RunSource) []view.Pill {
	if source == nil || len(source.Installed) == 0 {
		return nil
	}
	return []view.Pill{{Tone: view.Warn, Text: fmt.Sprintf("The tests could import an installed copy of %s, so they may not have tested this commit’s code.",
		text.Line(strings.Join(source.Installed, ", "), 300))}}
}

// RunRow shows nothing of a withheld run that its receipt does not hold.
func (r *Site) RunRow(run *Run) view.Row {
	row := view.Row{
		Status: string(run.Verdict), Keywords: evidence.Short(run.Fingerprint), Pill: VerdictPill(run.Verdict),
		Title: view.Link{Text: run.Name(), Href: run.Href()}, Tags: run.BriefCaveats(), Text: words.Capital(run.Result()),
		Meta: []view.Link{r.CommitLink(run.Commit), {Text: text.Line(run.Branch, 60)}, {Text: Moment(run.RecordedAt)}, {Text: "run " + evidence.Short(run.ID)}},
	}
	if run.Proof {
		row.Status, row.Keywords, row.Pill, row.Text = "proof", "", UncheckedPill, "This site has only its receipt"
	}
	if run.ProofHead != nil {
		row.Pill, row.Text = run.ProofHead.Pill, strings.TrimSuffix(run.ProofHead.Headline, ".")
	}
	return row
}

// RunRows lists runs, the newest first.
func (r *Site) RunRows(runs []*Run) []view.Row {
	rows := make([]view.Row, 0, len(runs))
	for _, run := range slices.Backward(runs) {
		rows = append(rows, r.RunRow(run))
	}
	return rows
}

// SubHeader heads a page that continues a run's own.
func (r *Run) SubHeader(title string) view.Header {
	return view.Header{
		Crumbs: []view.Link{{Text: "Runs", Href: RunsPath}, {Text: r.Name() + " " + evidence.Short(r.ID), Href: r.Path()}},
		Title:  title, Lede: r.Name() + ": " + r.Result() + ".", Tags: r.Caveats(),
	}
}
