package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

func (a *app) logCommand() *cobra.Command {
	var most int
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List runs, newest first",
		Example: "  asrun log -n 5\n  asrun log --json",
		Args:    takes(0, 0),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			if most < 0 {
				return usageError(cmd, errors.New("-n must be 0 or more"))
			}
			if a.json && !cmd.Flags().Changed("number") {
				most = 0
			}
			view, err := p.View(cmd.Context())
			if err != nil {
				return err
			}
			defer view.Close()
			runs, err := view.Find(evidence.Query{Limit: most})
			if err != nil {
				return err
			}
			return a.printLog(runs, most)
		}),
	}
	cmd.Flags().IntVarP(&most, "number", "n", 20, "list at most `N` runs, or all for 0; with --json, all unless given")
	return cmd
}

func (a *app) printLog(runs []evidence.Summary, most int) error {
	if a.json {
		return a.printJSON(runList[evidence.Summary]{runs})
	}
	rows := make([][]string, len(runs))
	for i, run := range runs {
		rows[i] = append(a.out.summaryRow(run), a.out.paint(dim, run.RecordedAt.Local().Format("2006-01-02 15:04")))
	}
	a.printTable("", rows)
	switch {
	case len(runs) == 0:
		a.notef("No runs yet: `asrun run`, `asrun exec` and `asrun ingest` record them.")
	case len(runs) == most && runs[most-1].Index > 0 && a.err.isTerminal:
		a.notef("%s", a.err.paint(dim, "`asrun log -n 0` lists the older ones too."))
	}
	return nil
}
