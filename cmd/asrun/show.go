package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/describe"
	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) showCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run: its facts, and each assertion's values and output",
		Long: `Show a run, failures first.

RUN is an id prefix, latest, or SUITE[/VARIANT][:LABEL][@REV], the newest match.`,
		Example: "  asrun show latest\n  asrun show user-id/original@HEAD --json",
		Args:    takes(1, 1),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			view, err := p.View(cmd.Context())
			if err != nil {
				return err
			}
			defer view.Close()
			summary, err := view.SelectOne(args[0])
			if err != nil {
				return err
			}
			return a.show(view, summary, all)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show every assertion in full, and what suites printed")
	return cmd
}

// shown is the JSON of show. A run with only a receipt has just the summary.
type shown struct {
	evidence.Summary
	Header     *evidence.Run         `json:"header,omitzero"`
	Assertions []*evidence.Assertion `json:"assertions,omitzero"`
	Output     []*evidence.Output    `json:"output,omitzero"`
	// Tests, Faults and Limits are a proof's, as prove prints them.
	Tests  []*proof.Test `json:"tests,omitzero"`
	Faults []string      `json:"faults,omitempty"`
	Limits []string      `json:"limits,omitempty"`
}

func readShown(src evidence.Source, summary evidence.Summary) (s shown, err error) {
	if s.Summary = summary; !summary.HasContent() {
		return s, nil
	}
	if s.Header, err = evidence.ReadRun(src, summary.ID); err != nil {
		return s, err
	}
	s.Summary = s.Header.Summary(summary.Index)
	if s.Assertions, err = evidence.Collect(evidence.Assertions(src, s.Header)); err != nil {
		return s, err
	}
	if s.Assertions == nil {
		s.Assertions = []*evidence.Assertion{}
	}
	if s.Header.Output != nil {
		s.Output, err = evidence.Collect(evidence.LinesOf[evidence.Output](src, s.Header, *s.Header.Output))
	}
	return s, err
}

func (a *app) show(src evidence.Source, summary evidence.Summary, all bool) error {
	s, err := readShown(src, summary)
	if err != nil {
		return err
	}
	if s.Proof && s.Header != nil {
		switch j, err := proof.Check(src, s.Header); {
		case err == nil:
			return a.showProof(s, j)
		case !evidence.ReceiptOnly(err):
			return verify.RefutedUnlessInconclusive(fmt.Errorf("proof %s does not verify: %w", evidence.Short(s.ID), err))
		default:
			s.Limits = []string{fmt.Sprintf("The proof was not checked, so its result is only its signer's word (%v).", err)}
			a.warn(s.Limits[0])
		}
	}
	if a.json {
		return a.printJSON(s)
	}
	a.printf("%s  %s  %s\n", a.out.verdict(string(s.Verdict)), a.out.paint(bold, describe.Series(s.Summary)), describe.Result(s.Summary))
	a.printFacts(s.Summary, s.Header)
	a.printAssertions(s.Assertions, all)
	if all || s.Verdict == evidence.VerdictError {
		for _, output := range s.Output {
			a.printf("\n%s", a.out.paint(bold, "Output of "+cmp.Or(safe.Line(strings.Join(output.Path, " › ")), "the whole run")))
			a.printStream("stdout", output.Stdout, output.Altered, all)
			a.printStream("stderr", output.Stderr, output.Altered, all)
		}
	}
	return nil
}

func (a *app) showProof(s shown, j *proof.Judgement) error {
	if a.json {
		s.Tests, s.Faults, s.Limits = append([]*proof.Test{}, j.Tests...), j.Faults, j.Limits
		return a.printJSON(s)
	}
	a.printProof(s.Header, j)
	a.printf("")
	var rows [][]string
	for pairing := range evidence.Pairings {
		if run := describe.ShownRun(j, pairing); run != nil {
			rows = append(rows, []string{a.out.paint(dim, pairing.String()), "asrun show " + evidence.Short(run.ID)})
		}
	}
	a.printTable("", rows)
	return nil
}

var originMeaning = map[evidence.Origin]string{
	evidence.OriginJudged:   "asrun ran the code and compared the values",
	evidence.OriginObserved: "asrun ran a test command, which reported on itself",
	evidence.OriginImported: "asrun was handed a file",
}

func (a *app) printFacts(s evidence.Summary, run *evidence.Run) {
	var rows [][]string
	fact := func(name, text string) {
		if text != "" {
			rows = append(rows, []string{a.out.paint(dim, name), safe.Line(text)})
		}
	}
	fact("run", s.ID)
	meaning := originMeaning[s.Origin]
	if s.ExitCodeOnly {
		meaning = "asrun ran a command, and read no report"
	}
	fact("origin", fmt.Sprintf("%s: %s", s.Origin, meaning))
	fact("recorded", s.RecordedAt.Local().Format("2006-01-02 15:04:05 MST"))
	if run == nil {
		fact("fingerprint", s.Fingerprint)
		fact("commit", describe.Commit(s))
		fact("content", "only the receipt is in this ledger")
	} else {
		headerFacts(s, run, fact)
	}
	a.printTable("  ", rows)
}

func headerFacts(s evidence.Summary, run *evidence.Run, fact func(name, text string)) {
	fact("fingerprint", fmt.Sprintf("%s (%s)", run.Fingerprint, strings.ReplaceAll(string(run.Scheme), "-", " ")))
	if c := run.Commit; c != nil {
		fact("commit", strings.Join(strings.Fields(describe.Commit(s)+" "+c.Branch+" "+c.Subject), " "))
	} else {
		fact("commit", "none")
	}
	sourceFacts(run, fact)
	fact("command", strings.Join(run.Command, " "))
	if run.Declared == evidence.OtherCommand {
		fact("declared", "no: asrun.yaml has another command or other settings for this suite, so a pass does not count for it")
	}
	fact("started", run.StartedAt)
	fact("duration", describe.Duration(run.DurationMs))
	if run.ExitCode != nil {
		fact("harness exit", fmt.Sprint(*run.ExitCode))
	}
	fact("runtime", strings.TrimSpace(run.Environment.Runtime+" "+run.Environment.OS))
	fact("sandbox", sandboxText(run.Environment.Sandbox))
	if box := run.Environment.Sandbox; box != nil && box.Kind != "none" {
		fact("not enforced", strings.Join(box.NotEnforced, ", "))
		for _, note := range box.Notes {
			fact("note", note)
		}
	}
	modelFacts(run, fact)
	if e := run.Expect; e != nil {
		fact("expected", strings.TrimSpace(fmt.Sprintf("%s %s: %s", e.Verdict, e.Because, cmp.Or(e.Unmet, "met"))))
	}
	if run.Redactions > 0 {
		fact("redacted", words.PlainPlural(run.Redactions, "secret"))
	}
	if run.Private {
		fact("private", "a site gets only the receipt")
	}
	for _, problem := range run.Problems {
		fact("problem", problem)
	}
	for _, warning := range run.Warnings {
		fact("warning", warning)
	}
}

func sourceFacts(run *evidence.Run, fact func(name, text string)) {
	if o := run.Overlay; o != nil {
		side := func(id string) string { return cmp.Or(words.ShortCommit(id), "the working tree") }
		fact("overlay", fmt.Sprintf("the tests of %s on the code of %s, so it speaks for neither", side(o.Tests), side(o.Code)))
	}
	s := run.Source
	if s == nil {
		return
	}
	for _, name := range s.Changed {
		fact("changed", name)
	}
	if s.MoreChanged > 0 {
		fact("changed", fmt.Sprintf("and %d more", s.MoreChanged))
	}
	if s.Untracked > 0 {
		fact("untracked", words.PlainPlural(s.Untracked, "file"))
	}
	tests := "no test files"
	if s.Tests != "" {
		tests = "tests " + evidence.Short(s.Tests)
	}
	fact("source", "code "+evidence.Short(s.Code)+", "+tests)
	if len(s.Installed) > 0 {
		fact("installed", "the tests could import an installed copy of "+strings.Join(s.Installed, ", "))
	}
}

func sandboxText(box *evidence.Sandbox) string {
	switch {
	case box == nil:
		return describe.NotRecorded
	case box.Kind == "none":
		return "none: nothing was isolated"
	}
	parts := []string{box.Kind}
	for _, part := range [][2]string{{"network ", box.Network}, {"id ", box.ID}, {"region ", box.Region}, {"image ", box.Image}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	if box.LocalImage {
		parts = append(parts, "built locally and not pinned")
	}
	return strings.Join(parts, ", ")
}
