package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

func (a *app) logCommand() *cobra.Command {
	var most int
	var filter project.LogFilter
	var age string
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List runs, newest first",
		Example: "  asrun log -n 5\n  asrun log --suite unit --verdict failed --since 7d\n  asrun log --json",
		Args:    takes(0, 0),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, _ []string) (err error) {
			if filter.Within, err = parseAge(age); err != nil {
				return usageError(cmd, err)
			}
			if most < 0 {
				return usageError(cmd, errors.New("-n must be 0 or more"))
			}
			if a.json && !cmd.Flags().Changed("number") {
				most = 0
			}
			runs, err := p.Log(cmd.Context(), filter, most)
			if err != nil {
				return err
			}
			return a.printLog(runs, most, filter != project.LogFilter{})
		}),
	}
	cmd.Flags().IntVarP(&most, "number", "n", 20, "list at most `N` runs, or all for 0; with --json, all unless given")
	flags := cmd.Flags()
	flags.StringVar(&filter.Suite, "suite", "", suiteFilterUsage)
	flags.StringVar(&filter.Label, "label", "", "list only the runs with the label `L`")
	flags.StringVar((*string)(&filter.Verdict), "verdict", "", "list only the runs with this `VERDICT`: passed, failed, error or unverified")
	flags.StringVar((*string)(&filter.Origin), "origin", "", "list only the runs with this `ORIGIN`: judged, observed or imported")
	flags.StringVar(&filter.Commit, "commit", "", "list only the runs at `REV`, dirty ones too")
	flags.StringVar(&filter.Branch, "branch", "", "list only the runs that were made on the branch `NAME`")
	flags.StringVar(&age, "since", "", "list only the runs of the last `AGE`, such as 7d or 12h")
	return cmd
}

func (a *app) printLog(runs []evidence.Summary, most int, filtered bool) error {
	if a.json {
		return a.printJSON(runList[evidence.Summary]{runs})
	}
	rows := make([][]string, len(runs))
	for i, run := range runs {
		rows[i] = append(a.out.summaryRow(run), a.out.paint(dim, run.RecordedAt.Local().Format("2006-01-02 15:04")))
	}
	a.printTable("", rows)
	switch {
	case len(runs) == 0 && filtered:
		a.notef("No run matches.")
	case len(runs) == 0:
		a.notef("No runs yet: `asrun run`, `asrun exec` and `asrun ingest` record them.")
	case len(runs) == most && runs[most-1].Index > 0 && a.err.isTerminal:
		a.notef("%s", a.err.paint(dim, "`asrun log -n 0` lists the older ones too."))
	}
	return nil
}
