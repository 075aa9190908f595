// Package vercel is the sandbox that runs cases in a microVM of Vercel Sandbox. It
// has its own [Client] for the few calls of that service's API that it needs.
package vercel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// Config describes the microVMs. The service has defaults for zero fields.
type Config struct {
	Image, Region string
	VCPUs         int
	// Lifetime is when the service stops a microVM if asrun has not: 45 minutes
	// when zero.
	Lifetime time.Duration
}

const (
	machineSupervisor = "/tmp/asrun-supervisor"
	vercelFix         = "Set VERCEL_OIDC_TOKEN (`vercel env pull` gives one), or VERCEL_TOKEN with VERCEL_TEAM_ID and VERCEL_PROJECT_ID."
)

// Kind names this backend.
const Kind sandbox.Kind = "vercel"

// Backend runs one microVM for each box. Only one that [New] returned can open
// a box.
type Backend struct {
	client Client
	cfg    Config
}

// New reads the credentials from the environment.
func New(cfg Config) (sandbox.Backend, error) {
	client, err := FromEnvironment()
	if err != nil {
		return nil, &sandbox.UnavailableError{Kind: Kind, Reason: err.Error(), Fix: vercelFix}
	}
	return Backend{client, cfg}, nil
}

// Kind implements [sandbox.Backend].
func (Backend) Kind() sandbox.Kind { return Kind }

// Traits implements [sandbox.Backend].
func (Backend) Traits() sandbox.Traits {
	return sandbox.Traits{Confined: true, Billed: "a microVM"}
}

// Open implements [sandbox.Backend].
func (v Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	if len(spec.Mounts) > 0 || spec.Network {
		return nil, sandbox.Refusef("the vercel sandbox is another machine, and has neither this one's paths nor its network: use namespaces")
	}
	p, err := supervise.NewPlan(ctx, v, wire.InMachine, spec)
	if err != nil {
		return nil, err
	}
	p.Setup.Batch = true
	m := &microVM{client: v.client, plan: p, interrupted: ctx, machine: Machine{Name: "asrun-" + supervise.NewID()}}
	if err := m.startWatcher(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, supervise.ErrSilent)
	defer cancel()
	hello, err := m.start(ctx, v.cfg)
	if err != nil {
		if HasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
			err = &sandbox.UnavailableError{Kind: Kind, Reason: err.Error(), Fix: vercelFix}
		}
		return nil, errors.Join(err, m.Close())
	}
	g := supervise.NewGuarantees(v, spec, hello, sandbox.GuardNetwork, sandbox.GuardFiles, sandbox.GuardMetadata, sandbox.GuardPrivate)
	g.ID, g.Region, g.Image = m.machine.Name, m.machine.Region, m.machine.Image
	g.Notes = append(g.Notes, "The microVM's own disk was writable outside the scratch space, and shared by its cases.")
	if os.Getenv("ASRUN_VERCEL_URL") != "" {
		g.Notes = append(g.Notes, "ASRUN_VERCEL_URL was set, so the service may have been a stand-in.")
	}
	m.guarantees = g
	return m, nil
}

// microVM is a box whose supervisor reads each Run's requests from a file.
type microVM struct {
	client     Client
	machine    Machine
	plan       *supervise.Plan
	guarantees sandbox.Guarantees
	lifeline   io.WriteCloser
	// createAnswered says that the service has answered the request to create.
	createAnswered bool
	// interrupted ends when the user no longer wants to wait.
	interrupted context.Context
	closing     sync.Once
}

func (m *microVM) startWatcher() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, WatchCommand)
	cmd.SysProcAttr = supervise.Detached()
	if m.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return m.tellWatcher(m.machine)
}

func (m *microVM) tellWatcher(machine Machine) error {
	return json.NewEncoder(m.lifeline).Encode(Order{Client: m.client, Machine: machine})
}

func (m *microVM) start(ctx context.Context, cfg Config) (wire.Hello, error) {
	var err error
	m.machine, err = m.client.Create(ctx, Options{
		Name: m.machine.Name, Image: cfg.Image, Region: cfg.Region, VCPUs: cfg.VCPUs, Lifetime: cmp.Or(cfg.Lifetime, 45*time.Minute),
	})
	var status *StatusError
	m.createAnswered = m.machine.Session != "" || errors.As(err, &status)
	if status != nil && status.Code < 500 {
		m.machine = Machine{} // refused, so there is nothing to destroy
	}
	if err = errors.Join(err, m.tellWatcher(m.machine)); err == nil {
		err = m.install(ctx)
	}
	if err != nil {
		return wire.Hello{}, err
	}
	// The files are not needed for a greeting.
	_, hello, done, err := m.send(ctx, nil, nil)
	if err != nil {
		return hello, err
	}
	done()
	return hello, supervise.CheckPrograms(hello)
}

// install puts the supervisor into the microVM.
func (m *microVM) install(ctx context.Context) error {
	out, err := m.client.Run(ctx, m.machine, []string{"uname", "-m"})
	if err != nil {
		return err
	}
	defer out.Close()
	name, err := io.ReadAll(io.LimitReader(out, 64))
	if err != nil {
		return err
	}
	arch, err := supervise.ArchOf(string(name))
	if err != nil {
		return err
	}
	build, err := supervise.FindGuestBuild(Kind, arch)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for name, source := range build.Files {
		if files[path.Join(machineSupervisor, name)], err = os.ReadFile(source); err != nil {
			return err
		}
	}
	m.plan.Setup.Self = build.Command(machineSupervisor)
	return m.client.Write(ctx, m.machine, files)
}

// send starts a supervisor on requests, and reads its greeting.
func (m *microVM) send(ctx context.Context, files []wire.File, requests []wire.Request) (*wire.Reader, wire.Hello, func(), error) {
	var batch bytes.Buffer
	err := wire.SendSetup(&batch, m.plan.Setup, files)
	enc := gob.NewEncoder(&batch)
	for _, req := range requests {
		err = errors.Join(err, enc.Encode(req))
	}
	name := path.Join(machineSupervisor, "requests-"+supervise.NewID())
	if err == nil {
		err = m.client.Write(ctx, m.machine, map[string][]byte{name: batch.Bytes()})
	}
	if err != nil {
		return nil, wire.Hello{}, nil, err
	}
	out, err := m.client.Run(ctx, m.machine, slices.Concat(m.plan.Setup.Self, []string{wire.Command, name}))
	if err != nil {
		return nil, wire.Hello{}, nil, err
	}
	replies := wire.NewReader(wire.FromText(out), m.plan.Setup)
	hello, err := replies.Hello()
	if err != nil {
		return nil, hello, nil, errors.Join(err, out.Close())
	}
	return replies, hello, func() { _ = out.Close() }, nil
}

func (m *microVM) Enforced() sandbox.Guarantees { return m.guarantees }

func (m *microVM) Run(ctx context.Context, cases []sandbox.Case) iter.Seq2[sandbox.Result, error] {
	return func(yield func(sandbox.Result, error) bool) {
		requests, err := supervise.NewRequests(cases, m.guarantees.Limits)
		if err != nil {
			yield(sandbox.Result{}, err)
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(5*time.Minute, func() { cancel(supervise.ErrSilent) })
		defer silence.Stop()
		replies, _, done, err := m.send(ctx, m.plan.Files, requests)
		if err == nil {
			defer done()
		}
		for i := 0; i < len(cases) && err == nil; i++ {
			silence.Reset(requests[i].Timeout + supervise.ReplyGrace)
			var reply wire.Reply
			if reply, err = replies.Reply([2]io.Writer{cases[i].Stdout, cases[i].Stderr}, cases[i].Spool); err == nil && !yield(supervise.NewResult(reply), nil) {
				return
			}
		}
		if err != nil {
			yield(sandbox.Result{}, fmt.Errorf("the sandbox failed: %w", cmp.Or(context.Cause(ctx), err)))
		}
	}
}

// Close destroys the microVM. After an interrupt it waits only briefly, and the
// watcher finishes the job.
func (m *microVM) Close() (err error) {
	m.closing.Do(func() {
		defer m.lifeline.Close()
		if !m.createAnswered || m.machine.Name == "" {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		defer context.AfterFunc(m.interrupted, func() { time.AfterFunc(500*time.Millisecond, cancel) })()
		if err = m.client.Destroy(ctx, m.machine); err == nil {
			_ = m.tellWatcher(Machine{}) // it would only find the microVM gone
		} else if m.interrupted.Err() != nil {
			err = nil
		}
	})
	return err
}
