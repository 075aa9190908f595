package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/setup"
)

func (a *app) initCommand() *cobra.Command {
	var opts setup.InitOptions
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project, with a key and a starter",
		Long: `Write asrun.yaml, asrun.pub and ignore rules, and a starter fixture with a note
on it. Make a signing key if you have none. Nothing is overwritten.`,
		Example: "  asrun init\n  asrun init --bare\n  asrun init demo --example python",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := setup.Init(cmd.Context(), append(args, ".")[0], opts, a.host())
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(done)
			}
			a.printInitialized(done, args)
			if opts.CI != "" {
				a.printf("The workflow signs with the CI secret ASRUN_SIGNING_KEY: docs/ci.md says how to set it up.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.Bare, "bare", false, "write no starter")
	cmd.Flags().StringVar(&opts.Example, "example", "", "write this example: "+strings.Join(setup.Examples(), ", "))
	cmd.Flags().StringVar(&opts.CI, "ci", "", "write a workflow for this `SERVICE` too: github or gitlab")
	return cmd
}

func (a *app) printInitialized(done *setup.Initialized, dir []string) {
	for _, name := range done.Written {
		a.printf("  %s  %s", a.out.paint(green, "wrote"), name)
	}
	for _, name := range done.Kept {
		a.printf("  %s   %s", a.out.paint(dim, "kept"), name)
	}
	if done.NewKey {
		a.printf("\nMade the signing key %s at %s. Keep it secret, and keep a copy.", evidence.Short(done.KeyID), oneLine(done.Key))
	} else {
		a.printf("\nSigning with the key %s at %s.", evidence.Short(done.KeyID), oneLine(done.Key))
	}
	next := "asrun run && asrun publish && asrun verify " + oneLine(done.Site) + " --strict"
	switch done.Example {
	case "":
		next = "asrun exec -- YOUR TEST COMMAND, or asrun ingest REPORT"
	case "bug-bash":
		next = "asrun explore --dry-run, and then the steps in BUG-BASH.md"
	}
	if len(dir) > 0 {
		a.printf("Next, in %s: %s", oneLine(dir[0]), next)
	} else {
		a.printf("Next: %s", next)
	}
}
