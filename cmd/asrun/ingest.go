package main

import (
	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/internal/project"
)

func (a *app) ingestCommand() *cobra.Command {
	var opts project.IngestOptions
	cmd := &cobra.Command{
		Use:     "ingest FILE...",
		Short:   "Record reports that were made elsewhere",
		Example: "  asrun ingest junit.xml --suite unit",
		Args:    takes(1, unlimited),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			runs, err := p.Ingest(cmd.Context(), args, opts)
			if err != nil {
				return err
			}
			return a.printRecorded(runs)
		}),
	}
	cmd.Flags().StringVar(&opts.Suite, "suite", "", "the name to file the run under")
	cmd.Flags().StringVar(&opts.Format, "format", "", "read the reports as this format")
	recordFlags(cmd, &opts.Label, &opts.Private)
	return cmd
}
