package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/describe"
	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/app/changes"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) historyCommand() *cobra.Command {
	var opts changes.HistoryOptions
	cmd := &cobra.Command{
		Use:   "history TEST",
		Short: "Show one test's results, commit by commit",
		Long: `Show how a test fared at each recorded ancestor of the commit that is checked
out, with its last pass and first failure. TEST is its name, its whole title
("outer > inner > name"), or a part that only one title has.`,
		Example: "  asrun history 'missing user'\n  asrun history parses --suite unit:linux --rev origin/main",
		Args:    takes(1, 1),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			pauseCollector()
			h, err := changes.History(cmd.Context(), p, args[0], opts)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(h)
			}
			for i := range h.Series {
				if i > 0 {
					a.printf("")
				}
				a.printf("%s  in %s%s", a.out.paint(bold, safe.Line(h.Title)), safe.Line(h.Series[i].String()), describe.ExitCodeOnly(h.Series[i].ExitCodeOnly))
				a.printHistory(&h.Series[i])
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&opts.Suite, "suite", "", suiteFilterUsage)
	cmd.Flags().StringVar(&opts.Rev, "rev", "", "look back from `REV`")
	return cmd
}

func (a *app) printHistory(h *changes.SeriesHistory) {
	const mostStretches = 30
	rows := a.stretches(h)
	a.printTable("  ", rows[:min(len(rows), mostStretches)])
	if len(rows) > mostStretches {
		a.printf("  %s", a.out.paint(dim, fmt.Sprintf("… and %d more: --json has every step", len(rows)-mostStretches)))
	}
	if h.FirstFailure != nil {
		a.printFirstFailure(h)
	}
	if s := h.LastFailure; s != nil {
		a.printf("\n  It has not run since it failed at %s  %s", stepText(h, s), a.out.paint(dim, "run "+evidence.Short(s.Run)))
	}
	note := func(when bool, text string) {
		if when {
			a.printf("  %s", a.out.paint(dim, text))
		}
	}
	note(h.ByLog, "No run has a clean commit, so these are in the order of the log.")
	note(h.Presumed, "Some commits between are unknown here, so their order rests on their times.")
	note(h.Withheld, "A run on a commit between is withheld or pruned, so the failure may have begun there.")
	note(slices.ContainsFunc(h.Steps, func(s compare.Step) bool { return s.Overlay }), "Some commits were tested only with another revision's fixture, by bisect or --at.")
	unclean := slices.DeleteFunc(slices.Clone(h.Unplaced), func(s compare.Step) bool { return s.Overlay })
	if len(unclean) > 0 {
		note(true, fmt.Sprintf("Left out: %s with no clean commit (the newest: %s).", words.PlainPlural(len(unclean), "run"), unclean[0].State))
	}
	overlays := len(h.Unplaced) - len(unclean)
	note(overlays > 0, fmt.Sprintf("Left out: %s of another revision's tests, by bisect, --at or --tests-at.", words.PlainPlural(overlays, "run")))
	note(h.Elsewhere > 0, fmt.Sprintf("Left out: %s on commits that are no ancestors. --rev looks back from another commit.", words.PlainPlural(h.Elsewhere, "run")))
}

// stretches returns a row for each stretch of steps in one state, which names the oldest.
func (a *app) stretches(h *changes.SeriesHistory) [][]string {
	edits := map[string]string{}
	for _, e := range h.Edits {
		edits[e.Run] = e.Detail
	}
	unit := "commit"
	if h.ByLog {
		unit = "run"
	}
	var rows [][]string
	start := 0
	for i, s := range h.Steps {
		if i+1 < len(h.Steps) && h.Steps[i+1].State == s.State && edits[s.Run] == "" {
			continue
		}
		rows = append(rows, []string{
			a.out.verdict(string(s.State)), words.PlainPlural(i+1-start, unit), "from " + stepText(h, &s), a.out.paint(yellow, edits[s.Run]),
		})
		start = i + 1
	}
	return rows
}

func stepText(h *changes.SeriesHistory, s *compare.Step) string {
	if h.ByLog {
		return evidence.Short(s.Run)
	}
	return words.ShortCommit(s.Commit) + " " + safe.Line(fmt.Sprintf("%.72s", h.Subjects[s.Commit]))
}

func (a *app) printFirstFailure(h *changes.SeriesHistory) {
	row := func(name string, s *compare.Step) []string {
		if s == nil {
			return []string{name, "none is recorded"}
		}
		return []string{name, stepText(h, s), a.out.paint(dim, "run "+evidence.Short(s.Run))}
	}
	a.printf("")
	a.printTable("  ", [][]string{row("last pass", h.LastPass), row("first failure", h.FirstFailure)})
	if h.CompareURL != "" {
		a.printf("  between        %s", h.CompareURL)
	}
	if h.Suspects > 1 {
		a.printf("  The failure began in one of %d commits. `asrun bisect` can find which.", h.Suspects)
	}
	if h.Failure != nil {
		a.printAssertionDetails(h.Failure, false)
	}
}
