package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/asrun-dev/asrun/internal/words"
)

// interruptGrace is how long a command has to clean up after Ctrl-C. Exiting
// anyway is safe: the ledger and the sandboxes are built to survive SIGKILL.
const interruptGrace = 800 * time.Millisecond

// newsGrace is how long the last words may take, since their reader may be what holds the command up.
const newsGrace = 50 * time.Millisecond

func interruptible(a *app) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		time.Sleep(interruptGrace)
		a.restoreTerminal()
		time.AfterFunc(newsGrace, func() { os.Exit(exitInterrupted) })
		a.receipt.tell(os.Stderr)
	}()
	return ctx
}

// A receipt knows what a command has added to the ledger, for the news of Ctrl-C.
type receipt struct {
	mu sync.Mutex
	// wanted is set by a command whose work is to record runs.
	wanted        bool
	runs, pending int
	told          bool
}

func (r *receipt) want() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wanted = true
}

// recording is a host's Recording.
func (r *receipt) recording() (done func(runs int)) {
	add := func(pending, runs int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.pending, r.runs = r.pending+pending, r.runs+runs
	}
	add(1, 0)
	return func(runs int) { add(-1, runs) }
}

// tell writes the news, once. It does not wait for the terminal's lock.
func (r *receipt) tell(to io.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.told {
		return
	}
	r.told = true
	news := "asrun: interrupted"
	switch {
	case !r.wanted:
	case r.pending > 0:
		news += " while recording; `asrun log` shows whether the run is there"
	case r.runs == 0:
		news += "; nothing was recorded"
	default:
		news += "; recorded " + words.PlainPlural(r.runs, "run") + " before that, and nothing of the unfinished one"
	}
	fmt.Fprintln(to, news)
}
