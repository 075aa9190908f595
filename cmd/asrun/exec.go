package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
)

func (a *app) execCommand() *cobra.Command {
	var opts execute.ExecOptions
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
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			// A long line of output is copied several times, and the default lets garbage double that.
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(40)
			}
			stdout, stderr := &liveText{to: os.Stdout}, &liveText{to: os.Stderr}
			if a.json {
				stdout.to = os.Stderr
			}
			opts.Stdout, opts.Stderr = stdout, stderr
			observed, err := execute.Exec(cmd.Context(), p, args, opts)
			if err := errors.Join(err, stdout.Close(), stderr.Close()); err != nil {
				return err
			}
			return a.printObserved(observed)
		}),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.StringVar(&opts.Suite, "suite", "", "the `NAME` to file the run under (default: the tool's)")
	flags.StringArrayVar(&opts.Reports, "report", nil, "read the files that the command writes and that match `GLOB`; may be repeated")
	sandboxFlag(cmd, &opts.Sandbox)
	retriesFlag(cmd, &opts.Retries)
	recordFlags(cmd, &opts.Label, &opts.Private)
	return cmd
}

func (a *app) printObserved(observed *execute.Observed) error {
	if err := a.printRecorded(observed.Runs); err != nil || observed.Passed() {
		return err
	}
	for _, problem := range observed.Problems {
		a.notef("%s %s", a.err.paint(red, "problem:"), oneLine(problem))
	}
	for _, hint := range observed.Hints {
		a.notef("%s %s", a.err.paint(yellow, "hint:"), oneLine(hint))
	}
	return errRefuted
}

// liveText passes a command's output on as it comes, made safe by plainText.
// Colour codes are dropped, since spelled out they would bury the text.
type liveText struct {
	to io.Writer
	// held is the start of a character, a colour code or a line break that the next write may end.
	held    []byte
	midLine bool
}

func (l *liveText) Write(data []byte) (int, error) {
	const longestCode = 32
	text := append(l.held, data...)
	end := len(text)
	switch unfinished := ansi.UnfinishedColour(string(text[max(0, end-longestCode):])); {
	case unfinished > 0:
		end -= unfinished
	case bytes.HasSuffix(text, []byte("\r")):
		end--
	default:
		for i := max(0, end-utf8.UTFMax); i < end; i++ {
			if !utf8.FullRune(text[i:]) {
				end = i
			}
		}
	}
	l.held = slices.Clone(text[end:])
	return len(data), l.print(text[:end])
}

func (l *liveText) print(text []byte) error {
	shown := plainText(ansi.StripColour(string(text)))
	if shown != "" {
		l.midLine = shown[len(shown)-1] != '\n'
	}
	_, err := io.WriteString(l.to, shown)
	return err
}

// Close prints what was held, and ends the last line.
func (l *liveText) Close() error {
	if l.midLine || len(l.held) > 0 {
		return l.print(append(l.held, '\n'))
	}
	return nil
}
