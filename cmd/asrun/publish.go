package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/publish"
	"github.com/asrun-dev/asrun/internal/app/transfer"
	"github.com/asrun-dev/asrun/internal/words"
)

func (a *app) publishCommand() *cobra.Command {
	var opts publish.Options
	var check bool
	var push string
	var from transfer.Senders
	cmd := &cobra.Command{
		Use:   "publish [EXPORT...]",
		Short: "Build the site: notes, pages and the evidence behind them",
		Long: `Build a static site from the ledger and notes/, and sign its manifest.

A false claim in a note stops the build with exit code 1. Whenever the build
stops, the earlier site stays as it was.

With --push, add the runs of the exports, or else of the ledger, to the log on a
git branch, safely beside other writers. Then a false claim does not stop the runs
from being published: the earlier notes stay, and the exit code is 1.`,
		Example: "  asrun publish\n  asrun publish --out ../gh-pages\n  asrun publish --keyless\n  asrun publish --check\n  asrun publish --push origin#asrun-site runs/*.evidence",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case !cmd.Flags().Changed("push") && (from.Any() || from.AnySigner):
				return usageError(cmd, errors.New("--key, --identity and --any-signer say whom --push trusts; ASRUN_KEY or --keyless says who signs"))
			case !opts.Keyless.Enabled && opts.Keyless != publish.Keyless{}:
				return usageError(cmd, errors.New("--signing-config and --new-identity go only with --keyless"))
			case !cmd.Flags().Changed("push"):
				return takes(0, 0)(cmd, args)
			case check || opts.NewLog:
				return usageError(cmd, errors.New("--push goes with neither --check nor --new-log"))
			}
			return nil
		},
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, exports []string) error {
			if p.Config.Site.Keep > manyRuns {
				setGCPercent(gcPercentForManyRuns)
			}
			if cmd.Flags().Changed("push") {
				return a.pushSite(cmd.Context(), p, publish.PushOptions{
					Target: push, Exports: exports, Senders: from, Keyless: opts.Keyless, Out: opts.Out, KeepNotes: opts.KeepNotes, NewLine: opts.NewLine,
				})
			}
			if check {
				return a.checkSite(cmd.Context(), p)
			}
			opts.TrustedRoot = from.TrustedRoot
			done, err := publish.Publish(cmd.Context(), p, opts)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(done)
			}
			a.printf("Published %s: %d of %s written, %d removed.", builtText(done.Built), done.Written, words.PlainPlural(done.Files, "file"), done.Removed)
			a.printStanding(done.Outcome)
			a.printf("Open %s", safe.Line(nearby(filepath.Join(done.Dir, "index.html"))))
			return nil
		}),
	}
	cmd.Flags().StringVar(&opts.Out, "out", "", "write the site to `DIR` (default: site.dir in asrun.yaml, or public)")
	cmd.Flags().StringVar(&push, "push", "", "add the runs to the log on `REMOTE#BRANCH`; only --out then writes a folder")
	cmd.Flags().BoolVar(&check, "check", false, "check the notes and their claims; needs no key and writes nothing")
	cmd.Flags().BoolVar(&opts.KeepNotes, "keep-notes", false, "publish new runs, but keep the notes as the earlier site has them")
	cmd.Flags().BoolVar(&opts.NewLog, "new-log", false, "replace a site whose log this ledger does not extend; verify --since will then fail")
	cmd.Flags().BoolVar(&opts.NewLine, "new-line", false, "accept a main branch that was rewritten since the last publish")
	cmd.Flags().BoolVar(&opts.Keyless.Enabled, "keyless", false, "sign as this workflow's identity, through Sigstore, and with no key")
	cmd.Flags().Var(nonEmpty{&opts.Keyless.SigningConfig}, "signing-config", "use the Sigstore whose services `FILE` lists, and not the public one")
	cmd.Flags().BoolVar(&opts.Keyless.NewIdentity, "new-identity", false, "take over a log that another identity keeps, as after a rename")
	cmd.Flags().BoolVar(&from.AnySigner, "any-signer", false, "take the exports' runs whoever signed them, as from your own workflow's artifacts")
	trustFlags(cmd, &from.Named)
	return cmd
}

// pushSite says what was pushed, even if the command fails after that.
func (a *app) pushSite(ctx context.Context, p *project.Project, opts publish.PushOptions) error {
	done, err := publish.Push(ctx, p, opts)
	switch {
	case done == nil:
		return err
	case a.json:
		return errors.Join(err, a.printJSON(done))
	case done.Changed:
		a.printf("Pushed %s to %s as %s. The site has %s.", words.PlainPlural(done.Added, "new run"), safe.Line(done.Target), words.ShortCommit(done.Commit), builtText(done.Built))
	default:
		a.printf("Nothing to push: %s has it all at %s. The site has %s.", safe.Line(done.Target), words.ShortCommit(done.Commit), builtText(done.Built))
	}
	a.printStanding(done.Outcome)
	if done.Dir != "" {
		a.printf("Open %s", safe.Line(nearby(filepath.Join(done.Dir, "index.html"))))
	}
	return err
}

func (a *app) checkSite(ctx context.Context, p *project.Project) error {
	_, built, err := publish.Preview(ctx, p, false)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(built)
	}
	claims := "Every claim that can be checked holds."
	if built.PartlyChecked > 0 {
		claims = fmt.Sprintf("No claim is false, with %d only partly checked.", built.PartlyChecked)
	}
	a.printf("The site would build, with %s. %s", builtText(built), claims)
	return nil
}

func builtText(b publish.Built) string {
	text := words.PlainPlural(b.Notes, "note") + " and " + words.PlainPlural(b.Runs, "run")
	if b.Withheld > 0 {
		text += fmt.Sprintf(" (%d more withheld)", b.Withheld)
	}
	if b.Publisher != nil {
		text += ", signed as " + safe.Line(b.Publisher.Name)
	}
	return text
}

// nearby shortens a path that lies under the working folder.
func nearby(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}
