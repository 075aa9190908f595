package pages

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// origins say what a run's signature vouches for, briefly and in full.
var origins = map[evidence.Origin]struct{ tag, vouches string }{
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

// caveats are the run's origin, and all that should temper a reader's trust in
// it. They go wherever the run does.
func (r *run) caveats() []view.Pill {
	tags := []view.Pill{{Tone: view.Plain, Text: origins[r.Origin].tag}}
	if r.ExitCodeOnly {
		tags[0].Text = "Observed: asrun ran the command"
	}
	if r.Origin == evidence.OriginJudged && r.header.Model == nil {
		tags = append(tags, view.Pill{Tone: view.Plain, Text: "No model took part"})
	}
	return append(tags, r.warnings(true)...)
}

// briefCaveats are caveats for a row of a list. The run may be withheld.
func (r *run) briefCaveats() []view.Pill {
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
	return append(append(tags, r.expectation()...), r.warnings(false)...)
}

func (r *run) warnings(inFull bool) []view.Pill {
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
	if r.header == nil {
		return tags
	}
	add(r.header.Source != nil && len(r.header.Source.Installed) > 0, view.Warn, "installed copy", " of the project within the tests’ reach")
	if m := r.header.Model; m != nil {
		name := ": " + text.Line(strings.TrimSpace(m.Provider+" "+m.Name), 100)
		add(!m.StandIn, view.Warn, "a model took part", name)
		add(m.StandIn, view.Warn, "a stand-in for a model took part", name)
	}
	if box := r.header.Environment.Sandbox; box != nil {
		none := box.Kind == "none"
		add(none, view.Fail, "no sandbox", ": the code could reach all that its user could")
		add(!none && len(box.NotEnforced) > 0, view.Warn, words.Plural(len(box.NotEnforced), "guard")+" not enforced", ": "+text.Line(strings.Join(box.NotEnforced, ", "), 300))
		add(!none && box.Network == "host", view.Warn, "network allowed", "")
		add(box.LocalImage, view.Warn, "local image", ": built on the spot and not pinned")
	}
	return tags
}

// expectation tells a failure that the fixture asks for from one that it does not.
func (r *run) expectation() []view.Pill {
	expects, met := r.circumstances.Expects, r.circumstances.Met
	if r.header != nil && r.header.Expect != nil {
		expects, met = r.header.Expect.Verdict, r.header.Expect.Met
	}
	switch {
	case expects != evidence.VerdictFailed:
		return nil
	case met:
		return []view.Pill{{Tone: view.Plain, Text: "meant to fail"}}
	}
	return []view.Pill{{Tone: view.Fail, Text: "did not fail as it was meant to"}}
}

// alerts say how a run is broken, or fell short of what its fixture expects.
func (r *run) alerts(most int) []view.Pill {
	var alerts []view.Pill
	for _, problem := range firstOf(r.header.Problems, most) {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "The evidence is broken: " + text.Line(problem, 700)})
	}
	if more := len(r.header.Problems) - most; more > 0 {
		alerts = append(alerts, view.Pill{Tone: view.Warn, Text: "run.json lists " + words.Plural(more, "more problem") + "."})
	}
	if e := r.header.Expect; e != nil && !e.Met && e.Verdict == evidence.VerdictFailed {
		alerts = append(alerts, view.Pill{Tone: view.Fail, Text: "The fixture expects this variant to fail, and it did not do so as described: " + text.Line(e.Unmet, 500)})
	}
	return append(alerts, installedAlert(r.header.Source)...)
}

// recordedWarnings say what was passed over, guessed or in doubt when a run was recorded.
func (r *run) recordedWarnings(most int) []view.Pill {
	var pills []view.Pill
	for _, warning := range firstOf(r.header.Warnings, most) {
		pills = append(pills, view.Pill{Tone: view.Warn, Text: "Warning: " + text.Line(warning, 700)})
	}
	if more := len(r.header.Warnings) - most; more > 0 {
		pills = append(pills, view.Pill{Tone: view.Warn, Text: "run.json lists " + words.Plural(more, "more warning") + "."})
	}
	return pills
}

func fact(label, value string) view.Fact {
	return view.Fact{Label: label, Link: view.Link{Text: text.Line(value, 600)}}
}

func codeFact(label, value, href string) view.Fact {
	return view.Fact{Label: label, Link: view.Link{Text: text.Line(value, 1000), Href: href}, Code: true}
}

// commitLink leads to the commit's page, where the site has one.
func (r *renderer) commitLink(id string) view.Link {
	if r.commits[id] == nil {
		return view.Link{Text: shortCommit(id)}
	}
	return view.Link{Text: shortCommit(id), Href: commitPath(id)}
}

func (r *renderer) commitFact(run *run) view.Fact {
	if run.Commit == "" {
		return fact("Commit", "")
	}
	f := view.Fact{Label: "Commit", Link: r.commitLink(run.Commit), Code: true, Note: "clean tree"}
	if run.Dirty {
		f.Note = "dirty tree"
	} else if run.Overlay {
		f.Note = "overlay"
	}
	f.Note = joinDots(text.Line(run.Branch, 60), f.Note)
	if url := webURL(r.settings.Forge.CommitURL(run.header.Commit)); url != "" {
		f.Also = view.Link{Text: "on " + hostName(url), Href: url}
	}
	return f
}

func fingerprintFact(r *run) view.Fact {
	short := evidence.Short(r.Fingerprint)
	return codeFact(notes.FingerprintKind(r.header), short, runsPath+"?q="+short)
}

// reported marks a fact of an imported run, which asrun did not see for itself.
func (r *run) reported(f view.Fact) view.Fact {
	if r.Origin == evidence.OriginImported && f.Text != "" {
		f.Note = joinDots(f.Note, "as the report says")
	}
	return f
}

func runtimeFact(r *run) view.Fact { return r.reported(fact("Runtime", r.header.Environment.Runtime)) }

func sandboxFact(r *run) view.Fact {
	box := r.header.Environment.Sandbox
	if box == nil {
		return fact("Sandbox", "")
	}
	f := fact("Sandbox", box.Kind)
	switch box.Network {
	case "":
	case "none":
		f.Note = "no network"
	default:
		f.Note = "network: " + text.Line(box.Network, 60)
	}
	return r.reported(f)
}

func durationFact(r *evidence.Run) view.Fact {
	if r.DurationMs == nil {
		return fact("Duration", "")
	}
	return fact("Duration", words.Duration(*r.DurationMs))
}

func exitCode(r *evidence.Run) string {
	if r.ExitCode == nil {
		return ""
	}
	return fmt.Sprintf("exit code %d", *r.ExitCode)
}

func startedAt(r *evidence.Run) string {
	if t, err := time.ParseInLocation(time.RFC3339, r.StartedAt, time.UTC); err == nil {
		return moment(t)
	}
	return r.StartedAt
}

func (r *renderer) environment(run *run) []view.Fact {
	h, env := run.header, run.header.Environment
	facts := []view.Fact{fact("Runtime", env.Runtime), fact("System", env.OS), fact("Started", startedAt(h)), fact("Recorded by asrun", env.Asrun)}
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, fact(label, value))
		}
	}
	if len(h.Command) > 0 {
		facts = append(facts, codeFact("Command", strings.Join(h.Command, " "), ""))
	}
	if h.CI != nil {
		if job := webURL(h.CI.JobURL); job != "" {
			facts = append(facts, view.Fact{Label: "CI", Link: view.Link{Text: "The job", Href: job}})
		}
		if h.CI.Head != "" {
			add("Pull request", shortCommit(h.CI.Head)+" onto "+cmp.Or(shortCommit(h.CI.Base), "an unknown base"))
		}
	}
	if h.Redactions > 0 {
		add("Redacted", words.Plural(h.Redactions, "secret"))
	}
	box := env.Sandbox
	if box == nil {
		return append(facts, fact("Sandbox", ""))
	}
	add("Sandbox", box.Kind)
	add("Sandbox id", box.ID)
	add("Region", box.Region)
	add("Image", box.Image)
	if box.LocalImage && box.Image != "" {
		facts[len(facts)-1].Note = "built on the spot, and not pinned"
	}
	facts = append(facts, fact("Network", box.Network))
	add("Variables let in", strings.Join(box.Env, ", "))
	add("Readable paths", strings.Join(box.Read, ", "))
	add("Writable paths", strings.Join(box.Write, ", "))
	narrow := len(facts)
	add("Limits", limitsInWords(box.Limits))
	add("Enforced", strings.Join(box.Enforced, ", "))
	add("Not enforced", strings.Join(box.NotEnforced, ", "))
	for _, note := range firstOf(box.Notes, 6) {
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
