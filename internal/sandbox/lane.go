package sandbox

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

const (
	// patience is how much longer than its limit a case may keep the host waiting.
	patience = 2 * time.Minute
	// stopGrace is how long a supervisor gets to clean up after itself.
	stopGrace = 30 * time.Second
)

// lane is the host's end of one supervisor.
type lane struct {
	hello wire.Hello

	cmd      *exec.Cmd
	force    func()
	lifeline io.Closer
	output   io.Closer
	stderr   diagnostics
	requests *gob.Encoder
	replies  *wire.Reader

	stopped atomic.Bool
	stop    func()
}

// supervisorArgs returns the arguments for the supervisor of a box.
func supervisorArgs(spec Spec) []string {
	if len(spec.Relays) > 0 {
		return []string{wire.Command, wire.Multiplexed}
	}
	return []string{wire.Command}
}

// startLane starts cmd, which leads to a supervisor, and waits for its greeting.
// force, unless nil, ends a supervisor that killing cmd would not.
func startLane(ctx context.Context, cmd *exec.Cmd, p *plan, force func()) (*lane, error) {
	l := &lane{cmd: cmd, force: force}
	in, out, err := l.launch()
	if err != nil {
		return nil, err
	}
	l.stop = sync.OnceFunc(l.shutDown)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	defer context.AfterFunc(ctx, l.stop)()
	if len(p.relays) > 0 {
		stream, err := multiplex(out, in, p.relays)
		if err != nil {
			return nil, l.explain(ctx, err)
		}
		in, out = stream, stream
	}
	l.requests, l.replies = gob.NewEncoder(in), wire.NewReader(out, p.setup)
	// If the supervisor stops reading, what it says is the better error.
	_ = wire.SendSetup(l.requests, p.setup, p.files)
	if l.hello, err = l.replies.Hello(); err != nil {
		return nil, l.explain(ctx, err)
	}
	if err := missingPrograms(l.hello); err != nil {
		l.stop()
		return nil, err
	}
	return l, nil
}

func missingPrograms(hello wire.Hello) error {
	if len(hello.Missing) == 0 {
		return nil
	}
	return refusef("%w: the sandbox has no %s; use an image that has it", ErrNoProgram, strings.Join(hello.Missing, " or "))
}

// launch starts the process on pipes that are the lane's own to close.
func (l *lane) launch() (io.WriteCloser, io.Reader, error) {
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
	l.cmd.Stdin, l.cmd.Stdout, l.cmd.Stderr, l.cmd.WaitDelay = theirIn, theirOut, &l.stderr, time.Second
	if err := l.cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, in.Close(), out.Close())
	}
	l.lifeline, l.output = in, out
	return in, out, nil
}

var errSilent = errors.New("the supervisor stopped answering")

func (l *lane) run(ctx context.Context, c Case, req wire.Request) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout+patience, errSilent)
	defer cancel()
	defer context.AfterFunc(ctx, l.stop)()
	_ = l.requests.Encode(req) // as in startLane
	reply, err := l.replies.Reply([2]io.Writer{c.Stdout, c.Stderr})
	if err != nil {
		return Result{}, fmt.Errorf("the sandbox failed: %w", l.explain(ctx, err))
	}
	return newResult(reply), nil
}

// explain stops the lane, and returns the best account of why it broke.
func (l *lane) explain(ctx context.Context, err error) error {
	l.stop()
	var reported wire.GuestError
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &reported) || errors.Is(err, wire.ErrBadFrame):
		return err
	case len(l.stderr) > 0:
		return errors.New(strings.TrimSpace(string(l.stderr)))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the supervisor ended early (%s)", l.cmd.ProcessState)
	}
	return err
}

// shutDown lets go of the lifeline, just as asrun's death would, and waits.
func (l *lane) shutDown() {
	l.stopped.Store(true)
	_, _ = l.lifeline.Close(), l.output.Close()
	impatient := time.AfterFunc(stopGrace, func() { _ = l.cmd.Process.Kill() })
	defer impatient.Stop()
	if l.cmd.Wait() != nil && l.force != nil {
		l.force()
	}
}

// diagnostics keeps the beginning of a launcher's stderr.
type diagnostics []byte

func (d *diagnostics) Write(p []byte) (int, error) {
	*d = append(*d, p[:min(len(p), 2048-len(*d))]...)
	return len(p), nil
}

// multiplex serves the relays, and returns the stream for the protocol.
func multiplex(r io.Reader, w io.WriteCloser, relays []Relay) (net.Conn, error) {
	session, err := wire.NewSession(r, w, true)
	if err != nil {
		return nil, err
	}
	go func() {
		// A guest cannot make the host hold more connections than this.
		slots := make(chan struct{}, 256)
		for {
			stream, err := session.Accept()
			if err != nil {
				return
			}
			slots <- struct{}{}
			go func() {
				relay(stream, relays)
				<-slots
			}()
		}
	}()
	return session.Open()
}

func relay(stream net.Conn, relays []Relay) {
	defer stream.Close()
	var port uint16
	if binary.Read(stream, binary.BigEndian, &port) != nil {
		return
	}
	for _, r := range relays {
		if r.Port != int(port) {
			continue
		}
		if socket, err := net.Dial("unix", r.Socket); err == nil {
			wire.Join(socket, stream)
			_ = socket.Close()
		}
		return
	}
}
