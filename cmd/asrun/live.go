package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/internal/ansi"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// watch returns options that show a suite's output as it comes, and then what came of it.
func (a *app) watch(opts suite.Options) (_ suite.Options, finish func() error) {
	stdout, stderr := &liveText{to: os.Stdout}, &liveText{to: os.Stderr}
	if a.json {
		stdout.to = os.Stderr
	}
	var failed error
	finish = func() error {
		failed = errors.Join(failed, stdout.Close(), stderr.Close())
		return failed
	}
	opts.Stdout, opts.Stderr = stdout, stderr
	opts.Start = func(*suite.Suite, sandbox.Kind) {
		// A long line of output is copied several times, and the default lets garbage double that.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(40)
		}
	}
	opts.Each = func(observed *suite.Observed) {
		_ = finish() // its caller gets the error
		a.printObserved(observed)
	}
	return opts, finish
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
		held := l.held
		l.held = nil
		return l.print(append(held, '\n'))
	}
	return nil
}
