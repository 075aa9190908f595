package main

import (
	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) reindexCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reindex",
		Short:   "Rebuild the ledger's query tables from its signed bytes",
		Example: "  asrun reindex && asrun verify",
		Args:    takes(0, 0),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			entries, err := p.Reindex(cmd.Context())
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]int64{"entries": entries})
			}
			a.printf("Rebuilt the query tables from %s.", words.PlainPlural(entries, "log entry"))
			return nil
		}),
	}
}
