package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
)

func (a *app) execCommand() *cobra.Command {
	var opts suite.Options
	var given suite.Flags
	var at, testsAt string
	var repeat int
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND...",
		Short: "Run a test command in a sandbox, and record its report",
		Long: `Run a test command in a sandbox, on a copy of the files that git lists, and
record its report, even when it fails or times out.

go test, pytest, node --test, Vitest and Jest need no settings. Any other command
must print a report, or write one that --report names. The exit code is 0 only
for the verdict passed.`,
		Example: "  asrun exec -- go test ./...\n  asrun exec --suite web -- npm test\n  asrun exec --report 'build/**/*.xml' -- make test",
		Args:    takes(1, unlimited),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) (err error) {
			if repeat < 1 {
				return usageError(cmd, errors.New("--repeat must be 1 or more"))
			}
			s := suite.Typed(p, args, given)
			if opts.Tree, err = s.TreeAt(cmd.Context(), p, at, testsAt); err != nil {
				return err
			}
			opts, finish := a.watch(opts)
			observed, err := suite.Repeat(cmd.Context(), p, s, repeat, opts)
			if err = errors.Join(err, finish()); a.json && len(observed.Runs) > 0 {
				err = errors.Join(err, a.printJSON(runList[suite.Recorded]{observed.Runs}))
			}
			if err == nil && !observed.Passed() {
				return errRefuted
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.StringVar(&given.Name, "suite", "", "the `NAME` to file the run under (default: the tool's)")
	flags.StringArrayVar(&given.Reports, "report", nil, "read the files that the command writes and that match `GLOB`; may be repeated")
	revisionFlags(cmd, &at, &testsAt, &repeat)
	sandboxFlag(cmd, &opts.Sandbox)
	retriesFlag(cmd, &given.Retries)
	recordFlags(cmd, &opts.Label, &opts.Private)
	return cmd
}

// printObserved prints a suite's runs as soon as they are recorded, with what went wrong in them.
func (a *app) printObserved(observed *suite.Observed) {
	for _, run := range observed.Runs {
		if !a.json {
			a.printTable("", [][]string{a.out.summaryRow(run.Summary)})
		}
		for _, problem := range run.Problems {
			a.notef("%s %s", a.err.paint(red, "problem:"), oneLine(problem))
		}
	}
	for _, hint := range observed.Hints {
		a.notef("%s %s", a.err.paint(yellow, "hint:"), oneLine(hint))
	}
	_ = a.flush() // a failed write shows again at the end
}
