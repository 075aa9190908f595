package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/describe"
	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/changes"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/words"
)

const suiteFilterUsage = "look only at `SUITE`[/VARIANT][:LABEL]"

func (a *app) flakyCommand() *cobra.Command {
	var suite string
	cmd := &cobra.Command{
		Use:   "flaky",
		Short: "List the tests that both pass and fail on the same code",
		Long: `List the tests that both passed and failed within one series, clean commit and
fingerprint, or that passed only on retry, with how often they did.

Then list the unstable tests: those whose result keeps changing from commit to
commit of the main branch. That needs only one run of each commit.`,
		Example: "  asrun run --repeat 20; asrun flaky\n  asrun flaky --suite unit:linux --json",
		Args:    takes(0, 0),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			pauseCollector()
			found, err := changes.Flaky(cmd.Context(), p, suite)
			if err != nil {
				return err
			}
			if found.Unplaced > 0 {
				a.warn(fmt.Sprintf("%d of %s had no clean commit, so only retries count there: commit, and run again", found.Unplaced, words.PlainPlural(found.Runs, "run")))
			}
			if a.json {
				return a.printJSON(found)
			}
			a.printFlaky(found)
			a.printUnstable(found)
			return nil
		}),
	}
	cmd.Flags().StringVar(&suite, "suite", "", suiteFilterUsage)
	return cmd
}

func (a *app) printFlaky(found *changes.Flakiness) {
	if len(found.Tests) == 0 {
		a.printf("No flaky test in %s. To look harder, use `asrun run --repeat N`.", words.PlainPlural(found.Runs, "run"))
		return
	}
	rows := make([][]string, len(found.Tests))
	for i, t := range found.Tests {
		var how []string
		if t.Failed > 0 {
			how = append(how, fmt.Sprintf("failed in %d", t.Failed))
		}
		if t.Retried > 0 {
			how = append(how, fmt.Sprintf("passed on retry in %d", t.Retried))
		}
		rows[i] = []string{
			a.out.paint(yellow, fmt.Sprintf("%5.1f%%", 100*t.Rate)), a.out.paint(bold, safe.Line(t.String())), safe.Line(t.Title) + describe.ExitCodeOnly(t.ExitCodeOnly),
			strings.Join(how, " and ") + " of " + words.PlainPlural(t.Runs, "run"), a.out.paint(dim, "last in "+evidence.Short(t.Run)),
		}
	}
	a.printTable("", rows)
}

func (a *app) printUnstable(found *changes.Flakiness) {
	if len(found.Unstable) == 0 {
		return
	}
	a.printf("\nUnstable on %s, where the result keeps changing from commit to commit:", safe.Line(found.Branch))
	rows := make([][]string, len(found.Unstable))
	for i, t := range found.Unstable {
		rows[i] = []string{
			a.out.paint(yellow, fmt.Sprintf("%2d flips", t.Flips)), a.out.paint(bold, safe.Line(t.String())), safe.Line(t.Title) + describe.ExitCodeOnly(t.ExitCodeOnly),
			fmt.Sprintf("failed at %d of %d commits", t.Failed, t.Passed+t.Failed), a.out.paint(dim, "last in "+evidence.Short(t.Run)),
		}
	}
	a.printTable("", rows)
}
