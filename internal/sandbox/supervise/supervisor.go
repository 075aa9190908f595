// Package supervise is the host's side of a supervisor, which all backends share.
//
// A supervisor is this very program, started again inside the sandbox, where it
// runs the cases (see package guest). A backend makes a [Plan] from a spec, starts
// supervisors inside its own kind of confinement, and hands them out as a [Pool].
package supervise

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

const (
	// ReplyGrace is how much longer than its limit a case may keep the host waiting.
	ReplyGrace = 2 * time.Minute
	// stopGrace is how long a supervisor gets to clean up after itself.
	stopGrace = 30 * time.Second
)

// Supervisor is the host's connection to one supervisor process.
type Supervisor struct {
	hello wire.Hello

	cmd      *exec.Cmd
	force    func()
	lifeline io.Closer
	output   io.Closer
	stderr   stderrHead
	requests *gob.Encoder
	replies  *wire.Reader

	stopped atomic.Bool
	stop    func()
}

// Args returns the arguments for the supervisor of a box.
func Args(spec sandbox.Spec) []string {
	if len(spec.Relays) > 0 {
		return []string{wire.Command, wire.Multiplexed}
	}
	return []string{wire.Command}
}

// Start starts cmd, which leads to a supervisor, and waits for its greeting.
// force, unless nil, ends a supervisor that killing cmd would not.
func Start(ctx context.Context, cmd *exec.Cmd, p *Plan, force func()) (*Supervisor, error) {
	s := &Supervisor{cmd: cmd, force: force}
	in, out, err := s.launch()
	if err != nil {
		return nil, err
	}
	s.stop = sync.OnceFunc(s.shutDown)
	ctx, cancel := context.WithTimeoutCause(ctx, ReplyGrace, ErrSilent)
	defer cancel()
	defer context.AfterFunc(ctx, s.stop)()
	if len(p.relays) > 0 {
		stream, err := multiplex(out, in, p.relays)
		if err != nil {
			return nil, s.explain(ctx, err)
		}
		in, out = stream, stream
	}
	var requests io.Writer = in
	if p.Checked {
		requests, out = &wire.CheckedWriter{W: in}, &wire.CheckedReader{R: out}
	}
	s.requests, s.replies = gob.NewEncoder(requests), wire.NewReader(out, p.Setup)
	// If the supervisor stops reading, what it says is the better error.
	_ = wire.SendSetup(requests, p.Setup, p.Files)
	if s.hello, err = s.replies.Hello(); err != nil {
		return nil, s.explain(ctx, err)
	}
	if err := CheckPrograms(s.hello); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// CheckPrograms refuses a box whose supervisor did not find all of Spec.Programs.
func CheckPrograms(hello wire.Hello) error {
	if len(hello.Missing) == 0 {
		return nil
	}
	return sandbox.Refusef("%w: the sandbox has no %s; use an image that has it", sandbox.ErrNoProgram, strings.Join(hello.Missing, " or "))
}

// launch starts the process on pipes that shutDown closes.
func (s *Supervisor) launch() (io.WriteCloser, io.Reader, error) {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, in.Close())
	}
	defer theirOut.Close()
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = theirIn, theirOut, &s.stderr, time.Second
	if err := s.cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, in.Close(), out.Close())
	}
	s.lifeline, s.output = in, out
	return in, out, nil
}

// ErrSilent says that a supervisor did not answer in time.
var ErrSilent = errors.New("the supervisor stopped answering")

// Hello returns the supervisor's greeting.
func (s *Supervisor) Hello() wire.Hello { return s.hello }

// Stop ends the supervisor, and waits for it. It may be called again.
func (s *Supervisor) Stop() { s.stop() }

// Run runs one case. After an error the supervisor is stopped.
func (s *Supervisor) Run(ctx context.Context, c sandbox.Case, req wire.Request) (sandbox.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout+ReplyGrace, ErrSilent)
	defer cancel()
	defer context.AfterFunc(ctx, s.stop)()
	_ = s.requests.Encode(req) // as in Start
	reply, err := s.replies.Reply([2]io.Writer{c.Stdout, c.Stderr}, c.Spool)
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("the sandbox failed: %w", s.explain(ctx, err))
	}
	return NewResult(reply), nil
}

// explain stops the supervisor, and returns the best account of why it broke.
func (s *Supervisor) explain(ctx context.Context, err error) error {
	s.stop()
	var reported wire.GuestError
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &reported) || errors.Is(err, wire.ErrBadFrame):
		return err
	case len(s.stderr) > 0:
		return errors.New(strings.TrimSpace(string(s.stderr)))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the supervisor ended early (%s)", s.cmd.ProcessState)
	}
	return err
}

// shutDown closes the supervisor's input, as asrun's death would, and waits
// for it to exit.
func (s *Supervisor) shutDown() {
	s.stopped.Store(true)
	_, _ = s.lifeline.Close(), s.output.Close()
	kill := time.AfterFunc(stopGrace, func() { _ = s.cmd.Process.Kill() })
	defer kill.Stop()
	if s.cmd.Wait() != nil && s.force != nil {
		s.force()
	}
}

// stderrHead keeps the beginning of a launcher's stderr.
type stderrHead []byte

func (d *stderrHead) Write(p []byte) (int, error) {
	*d = append(*d, p[:min(len(p), 2048-len(*d))]...)
	return len(p), nil
}
