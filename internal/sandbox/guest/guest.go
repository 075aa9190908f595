// Package guest is the supervisor: the part of asrun that lives inside a box.
//
// It runs one case at a time. For each it makes scratch space, starts the
// command from a thread that has given up every privilege, ends whatever the
// command left behind, and sends back output and files. Staying resident is
// what makes a case cheap: it costs no start of this program.
package guest

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Init never returns in a process that was started as a supervisor.
func Init() {
	if len(os.Args) > 1 && os.Args[1] == wire.Command {
		os.Exit(supervise(os.Args[2:]))
	}
}

// supervise runs the supervisor and returns its exit code. With no arguments it
// talks over its standard streams; with wire.Checked, in chunks on them; with
// wire.Multiplexed, over a stream of a session on them; with a file's name, it reads
// requests from that file and answers in base64, for a guest whose output must be text.
func supervise(args []string) int {
	// Threads that confine a case are thrown away, which the main one cannot be.
	// It only waits, since waking a locked goroutine costs a switch of threads.
	runtime.LockOSThread()
	runtime.GOMAXPROCS(2)
	done := make(chan error)
	go func() {
		switch {
		case len(args) == 0:
			done <- serve(os.Stdin, os.Stdout, nil)
		case args[0] == wire.Checked:
			done <- serve(&wire.CheckedReader{R: os.Stdin}, &wire.CheckedWriter{W: os.Stdout}, nil)
		case args[0] == wire.Multiplexed:
			done <- serveMultiplexed()
		default:
			done <- serveFile(args[0])
		}
	}()
	if err := <-done; err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 3
	}
	return 0
}

func serveFile(name string) error {
	in, err := os.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	// A case has no business reading the requests of the others.
	if err := os.Remove(name); err != nil {
		return err
	}
	return serve(in, wire.ToText(os.Stdout), nil)
}

// supervisor holds what the cases of a box share. The files stay in memory,
// where no case can change them for the next.
type supervisor struct {
	setup wire.Setup
	files []wire.File
	jail  *jail
	out   *wire.Writer
}

// serve answers requests until they end. An error goes to the host in a frame,
// and is returned only if that fails.
func serve(in io.Reader, out io.Writer, relay opener) error {
	s := &supervisor{out: wire.NewWriter(out)}
	if err := s.serve(bufio.NewReader(in), relay); err != nil && !errors.Is(err, context.Canceled) {
		s.out.Frame(wire.FrameFail, "", []byte(err.Error()))
		return s.out.Flush()
	}
	return nil
}

func (s *supervisor) serve(in *bufio.Reader, relay opener) (err error) {
	if s.setup, s.files, err = wire.ReceiveSetup(in); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if err := takeCharge(cancel); err != nil {
		return err
	}
	hello := wire.Hello{OS: runtime.GOOS, Arch: runtime.GOARCH, NotRoot: os.Geteuid() != 0}
	if s.jail, err = newJail(s.setup, &hello); err != nil {
		return err
	}
	clearAbandoned()
	if err := listen(s.setup.RelayPorts, relay); err != nil {
		return err
	}
	if err := s.rehearse(&hello); err != nil {
		return err
	}
	if err := s.out.Value(wire.FrameHello, hello); err != nil {
		return err
	}
	requests := make(chan wire.Request)
	go s.receive(gob.NewDecoder(in), requests, cancel)
	for {
		select {
		case <-ctx.Done():
			return nil
		case req, ok := <-requests:
			if !ok {
				return nil
			}
			if err := s.run(ctx, req); err != nil {
				return err
			}
		}
	}
}

// receive keeps reading while a case runs, so as to see the lifeline break.
func (s *supervisor) receive(dec *gob.Decoder, requests chan<- wire.Request, cancel func()) {
	defer close(requests)
	for {
		var req wire.Request
		if err := dec.Decode(&req); err != nil {
			if errors.Is(err, wire.ErrBadFrame) {
				fmt.Fprintln(os.Stderr, err)
			}
			if !s.setup.Batch {
				cancel()
			}
			return
		}
		requests <- req
	}
}

// rehearse goes through all that precedes a command, so that a box that cannot
// work says so before any case, and the greeting rests on what was tried.
func (s *supervisor) rehearse(hello *wire.Hello) error {
	sc := &scratch{rehearsal: true}
	err := s.confined(sc, nil, func() error {
		env := s.environment(sc, nil)
		for _, name := range s.setup.Programs {
			if _, err := lookPath(sc.expand(name), sc.work, env); err != nil {
				hello.Missing = append(hello.Missing, name)
			}
		}
		s.jail.report(hello)
		return nil
	})
	return errors.Join(err, sc.remove())
}

// confined makes sc, with files in it, and calls then on a thread
// that is confined as a case must be. The thread is never used again.
func (s *supervisor) confined(sc *scratch, files []wire.File, then func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := s.jail.prepare(sc, files)
		if err == nil {
			err = s.jail.confine(sc)
		}
		if err == nil {
			err = then()
		}
		done <- err
	}()
	return <-done
}
