package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/replay"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) replayCommand() *cobra.Command {
	var opts replay.Options
	cmd := &cobra.Command{
		Use:   "replay RUN",
		Short: "Run a judged run again from its evidence",
		Long: `Verify a judged run, run its recorded code against its recorded fixture, and
compare assertion by assertion. Nothing is recorded.

The code gets your sandbox and your limits, never settings from the evidence.
The exit code is 0 when the result is the same, whatever the verdict.`,
		Example: "  asrun replay user-id/candidate\n  asrun replay c04d7e21a9f3 --from https://example.com/evidence/ --key asrun.pub",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.optionalProject() // for its sandbox and limits, even with --key
			if err != nil {
				return err
			}
			replayed, err := replay.Run(cmd.Context(), p, args[0], opts, a.host())
			if err != nil {
				return err
			}
			if a.json {
				err = a.printJSON(replayed)
			} else {
				a.printReplayed(replayed)
			}
			if err == nil && !replayed.Same {
				return errRefuted
			}
			return err
		},
	}
	cmd.Flags().StringVar(&opts.From, "from", "", "take the run from a site or an export at `DIR|URL|FILE`, not from the ledger")
	keyFlag(cmd, &opts.Keys)
	sandboxFlag(cmd, &opts.Sandbox)
	return cmd
}

func (a *app) printReplayed(r *replay.Replayed) {
	a.printf("%s\n", strings.Join(a.out.summaryRow(r.Run), "  "))
	different := 0
	for _, t := range r.Assertions {
		mark := a.out.paint(green, "= same     ")
		if !t.Same {
			mark = a.out.paint(red, "≠ different")
			different++
		}
		notes := strings.Join(append([]string{string(t.Status)}, t.Notes...), " · ")
		a.printf("  %s  %s  %s", mark, oneLine(t.Name), a.out.paint(dim, oneLine(notes)))
		a.printDifferences("      ", t.Differences)
	}
	if len(r.Environment) == 0 {
		a.printf("\nThe environments are alike.")
	} else {
		a.printf("\nThe environments differ:")
		a.printDifferences("  ", r.Environment)
	}
	if r.Same {
		a.printf("%s %s again, with %s.", a.out.paint(green, "The same result:"), r.Verdict, countsText(r.Counts))
	} else {
		a.printf("%s %d of %s changed. Run %s has the verdict %s, and the replay %s.", a.out.paint(red, "A different result:"),
			different, words.PlainPlural(len(r.Assertions), "assertion"), evidence.Short(r.Run.ID), r.Run.Verdict, r.Verdict)
	}
}

func (a *app) printDifferences(indent string, differences []replay.Difference) {
	side := func(text string) string {
		if short := fmt.Sprintf("%.*s", longestLine, text); short != text {
			text = short + "…"
		}
		return cmp.Or(oneLine(text), a.out.paint(dim, "–"))
	}
	var rows [][]string
	for _, d := range differences {
		rows = append(rows,
			[]string{d.Name, a.out.paint(dim, "recorded"), side(d.Recorded)},
			[]string{"", a.out.paint(dim, "replayed"), side(d.Replayed)})
	}
	a.printTable(indent, rows)
}
