package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/cmd/asrun/internal/safe"
	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// watch returns options that show a suite's output as it comes, and then what came of it. p may be nil.
func (a *app) watch(p *project.Project, opts suite.Options) (_ suite.Options, finish func() error) {
	root, redacted := sandboxPath, func(text string) (string, int) { return text, 0 }
	if p != nil {
		redacted = p.Redactor.Text
		root, _ = redacted(p.Dir)
	}
	stdout, stderr := &liveText{to: os.Stdout, look: a.out, root: root}, &liveText{to: os.Stderr, look: a.err, root: root}
	if a.json {
		stdout.to, stdout.look = os.Stderr, a.err
	}
	var failed error
	finish = func() error {
		failed = errors.Join(failed, stdout.Close(), stderr.Close())
		return failed
	}
	opts.Stdout, opts.Stderr = stdout, stderr
	opts.Start = func(s *suite.Suite, kind sandbox.Kind) {
		_ = finish() // a run before this one may have ended with an error, in mid-line
		line, _ := redacted(openingLine(s, kind))
		a.notef("%s", a.err.paint(dim, line))
		// A long line of output is copied several times, and the default lets garbage double that.
		// Copying the project, which comes first, leaves little to collect.
		time.AfterFunc(ballastAfter, func() { setGCPercent(40) })
	}
	opts.Each = func(observed *suite.Observed) {
		_ = finish() // its caller gets the error
		a.printObserved(observed, root)
	}
	return opts, finish
}

func openingLine(s *suite.Suite, kind sandbox.Kind) string {
	where := "in the " + string(kind) + " sandbox"
	if kind == "none" {
		where = "with no sandbox"
	}
	return fmt.Sprintf("Running %s: %s", strings.TrimSpace(safe.Line(s.Name)+" "+where), commandText(s.Command, s.Dir))
}

// sandboxPath is how a command's output names the copy of the project.
const sandboxPath = "[sandbox]"

// liveText passes a command's output on as it comes, made safe by safe.Text. Its
// colour codes are kept where colours are shown, and else dropped, since spelled
// out they would bury the text.
type liveText struct {
	to   io.Writer
	look stream
	// root takes the place of sandboxPath, so that paths lead to the user's files.
	root string
	// coloured says that the command has set a colour.
	coloured bool
	// held is the start of a character, a colour code, sandboxPath or a line break that the next write may end.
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
	case cutPath(text) > 0:
		end -= cutPath(text)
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

// cutPath returns the length of the start of sandboxPath that text ends with.
func cutPath(text []byte) int {
	n := len(sandboxPath) - 1
	for n > 0 && !bytes.HasSuffix(text, []byte(sandboxPath[:n])) {
		n--
	}
	return n
}

func (l *liveText) print(data []byte) error {
	text := strings.ReplaceAll(string(data), sandboxPath, l.root)
	shown := safe.Text(ansi.StripColour(text))
	startsLine := !l.midLine
	if shown != "" {
		l.midLine = shown[len(shown)-1] != '\n'
	}
	switch l.coloured = l.look.colour && (l.coloured || strings.Contains(text, ansi.CSI) && ansi.StripColour(text) != text); {
	case l.coloured:
		shown = withColours(text)
	case l.look.colour:
		shown = paintResults(l.look, shown, startsLine)
	}
	_, err := io.WriteString(l.to, shown)
	return err
}

// Close prints what was held, ends the last line, and leaves no colour set. More may be written after it.
func (l *liveText) Close() (err error) {
	if held := l.held; l.midLine || len(held) > 0 {
		l.held = nil
		err = l.print(append(held, '\n'))
	}
	if err == nil && l.coloured {
		l.coloured = false
		_, err = io.WriteString(l.to, ansi.CSI+"0m")
	}
	return err
}
