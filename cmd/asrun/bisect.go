package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/bisect"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) bisectCommand() *cobra.Command {
	var opts bisect.Options
	var given suite.Flags
	cmd := &cobra.Command{
		Use:   "bisect NAME --good REV [--bad REV]",
		Short: "Find the commit that broke a suite or a fixture",
		Long: `Run today's tests on the code of past commits, to find the first at which a test
fails that passes at the good one. Every run is recorded. Commits whose code cannot
be built or loaded are passed over. The working tree is not touched.

NAME is a declared suite or a fixture. In its place, a command may follow --.
The exit code is 0 when one commit is found, and 1 when none or several are.`,
		Example: "  asrun bisect unit --good v1.2.0 --test TestTotal\n  asrun bisect user-id --good main~50 --bad main --repeat 10\n  asrun bisect --good v1.2.0 -- go test ./cart",
		Args:    takes(1, unlimited),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			typed, flagged := cmd.ArgsLenAtDash() == 0, len(given.Reports) > 0 || given.Name != ""
			if typed && len(args) == 1 && !flagged { // a name may follow -- too
				_, _, err := execute.Choose(p, args, nil)
				typed = err != nil
			}
			switch {
			case !typed && (len(args) > 1 || flagged):
				return usageError(cmd, errors.New("give one NAME, or a command after --; only a command takes --suite and --report"))
			case opts.Good == "":
				return usageError(cmd, errors.New("--good is missing: name a commit at which the tests pass"))
			case opts.Run.Repeat < 1:
				return usageError(cmd, errors.New("--repeat must be 1 or more"))
			}
			if !a.json {
				opts.Each = a.printBisectStep
			}
			var found *bisect.Bisected
			var err error
			if typed {
				var s *suite.Suite
				if s, err = suite.Typed(p, args, given); err != nil {
					return usageError(cmd, err)
				}
				found, err = bisect.Suite(cmd.Context(), p, s, opts)
			} else {
				found, err = bisect.Named(cmd.Context(), p, args[0], opts)
			}
			if err != nil {
				return err
			}
			if a.json {
				err = a.printJSON(found)
			} else {
				a.printBisected(found)
			}
			if !found.Found() {
				return cmp.Or(err, errRefuted)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Good, "good", "", "a `REV` from before the failure")
	flags.StringVar(&opts.Bad, "bad", "HEAD", "a `REV` that has the failure")
	flags.StringVar(&opts.Variant, "variant", "", "bisect the variant with this `NAME`")
	flags.StringArrayVar(&opts.Tests, "test", nil, "watch only the tests with this `NAME`, or with it in their titles; may be repeated")
	flags.StringVar(&given.Name, "suite", "", "for a command, the `NAME` to file the runs under (default: the tool's)")
	flags.StringArrayVar(&given.Reports, "report", nil, "for a command, read the files that it writes and that match `GLOB`; may be repeated")
	flags.IntVar(&opts.Run.Repeat, "repeat", 1, "call a commit good only after `N` runs, for a failure that comes and goes")
	jobsFlag(cmd, nil)
	sandboxFlag(cmd, &opts.Run.Sandbox)
	recordFlags(cmd, &opts.Run.Label, &opts.Run.Private)
	return cmd
}

func (a *app) printBisectStep(s bisect.Step) {
	look := map[bisect.Result]style{bisect.Good: green, bisect.Bad: red, bisect.Skipped: yellow}[s.Result]
	note := s.Why
	if note == "" {
		note = "run " + evidence.Short(s.Run.ID)
	}
	a.printf("%s%*s  %s %s  %s", a.out.paint(look, string(s.Result)), len(bisect.Skipped)-len(s.Result), "",
		words.ShortCommit(s.Commit), safe.Line(s.Subject), a.out.paint(dim, "("+safe.Line(note)+")"))
	_ = a.flush() // a failed write shows again at the end
}

func (a *app) printBisected(found *bisect.Bisected) {
	if !found.Found() {
		a.printf("\nSome commits could not be tried, so the first bad one is one of these:")
	} else {
		a.printf("\nThe first bad commit is")
	}
	steps := map[string]bisect.Step{}
	for _, s := range found.Steps {
		steps[s.Commit] = s
	}
	for _, id := range found.Candidates {
		a.printf("  %s %s", a.out.paint(bold, id), safe.Line(steps[id].Subject))
	}
	if found.URL != "" {
		a.printf("  %s", found.URL)
	}
	a.printf("`asrun show %s` has the failure.", evidence.Short(steps[found.Candidates[0]].Run.ID))
}
