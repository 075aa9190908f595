// Package explore runs the jobs of a bug bash. Each is an explorer command in a
// box of its own, with a copy of the app, no network, and a way to the proxy.
// What an explorer reports is a claim: this package reads it and judges nothing.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/agent/proxy"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// A Bash is what the jobs of one bug bash have in common.
type Bash struct {
	Backend sandbox.Backend
	// Spec describes each job's box, but for its relays.
	Spec    sandbox.Spec
	Command []string
	App     App
	Jobs    []Job

	Parallel, MaxSteps int
	Effort             string
	// Budget and Journal are as for [proxy.New].
	Budget  *proxy.Budget
	Journal io.Writer
}

// App is the app under exploration. With no Command, the explorer starts it.
type App struct {
	Command []string
	// Port is where it listens, or zero.
	Port int
	// Model is the model that the app itself calls, if any.
	Model *proxy.Model
	Mock  bool
}

// A Job is one charter, given to one model.
type Job struct {
	Charter evidence.Charter
	Model   proxy.Model
}

// CheckSandbox refuses a sandbox that cannot both cut a job off and lead it to the proxy.
func CheckSandbox(kind sandbox.Kind, traits sandbox.Traits) error {
	if !traits.Confined || !traits.Relays {
		return fmt.Errorf("a model's commands run only in the namespaces or docker sandbox, never in %s: `asrun doctor` says how to get one of those", kind)
	}
	return nil
}

// open opens a box that is sure to be cut off, whatever the spec asks for.
func (b *Bash) open(ctx context.Context, relays []sandbox.Relay) (sandbox.Box, error) {
	if err := CheckSandbox(b.Backend.Kind(), b.Backend.Traits()); err != nil {
		return nil, &sandbox.RefusedError{Err: err}
	}
	spec := b.Spec
	spec.Network, spec.Relays, spec.Programs = false, relays, append(slices.Clip(spec.Programs), "sh")
	box, err := b.Backend.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	for _, guard := range []sandbox.Guard{sandbox.GuardNetwork, sandbox.GuardFiles} {
		if !box.Enforced().Has(guard) {
			return nil, errors.Join(&sandbox.RefusedError{Err: fmt.Errorf("the sandbox does not enforce %s here: run `asrun doctor`", guard)}, box.Close())
		}
	}
	return box, nil
}

// Models returns each model that the bash may call.
func (b *Bash) Models() []proxy.Model {
	var models []proxy.Model
	for _, job := range b.Jobs {
		if !slices.Contains(models, job.Model) {
			models = append(models, job.Model)
		}
	}
	if b.App.Model != nil && !b.App.Mock {
		models = append(models, *b.App.Model)
	}
	return models
}

// Check opens a box as a job would, and makes sure that no key would be in it.
func (b *Bash) Check(ctx context.Context) error {
	if err := b.keepsKeysOut(); err != nil {
		return &sandbox.RefusedError{Err: err}
	}
	box, err := b.open(ctx, nil)
	if err != nil {
		return err
	}
	return box.Close()
}

func (b *Bash) keepsKeysOut() error {
	models := b.Models()
	refuse := func(where string, data []byte) error {
		if i := slices.IndexFunc(models, func(m proxy.Model) bool { return m.KeyIn(data) }); i >= 0 {
			return fmt.Errorf("%s holds the value of %s, which no job may have: take it out, or have git ignore it", where, models[i].KeyVariable())
		}
		return nil
	}
	settings := strings.Join(slices.Concat(b.Spec.Env, b.Command, b.App.Command), " ")
	return cmp.Or(refuse("`explore` in asrun.yaml", []byte(settings)), fs.WalkDir(b.Spec.Files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(b.Spec.Files, name)
		return cmp.Or(err, refuse(name, data))
	}))
}

// The guesses behind an estimate, in tokens.
const (
	stepInput, stepOutput = 12_000, 500
	// largeInput is the bound on a late step's prompt, which counts bytes and images.
	largeInput = 100_000
)

// Estimate returns the least budget for the bash, in whole cents: every step of
// every job at a typical size, and room for the reservations that are held at once.
func (b *Bash) Estimate() evidence.Money {
	var steps, held evidence.Money
	for _, job := range b.Jobs {
		var reserved evidence.Money
		models := []proxy.Model{job.Model}
		if b.App.Model != nil && !b.App.Mock {
			models = append(models, *b.App.Model)
		}
		for _, m := range models {
			steps += evidence.Money(b.MaxSteps) * proxy.Cost(m.Price, evidence.Tokens{Input: stepInput, Output: stepOutput})
			reserved += proxy.WorstCase(m.Price, largeInput, m.MaxTokens)
		}
		held = max(held, reserved)
	}
	return proxy.WholeCents(steps + held*evidence.Money(min(b.Parallel, len(b.Jobs))))
}

// ProbeApp makes one small call to the app's model. A provider that is busy
// makes the app's model a mock; any other fault is an error.
func (b *Bash) ProbeApp(ctx context.Context) ([]evidence.Call, error) {
	p := proxy.New(b.Budget, b.Journal)
	door, err := p.Open(proxy.Pass{Caller: "probe", Model: *b.App.Model})
	if err != nil {
		return nil, err
	}
	fault := door.Probe(ctx)
	err = p.Close()
	calls := p.Calls()
	if len(calls) == 1 && (calls[0].Status == http.StatusTooManyRequests || calls[0].Status >= http.StatusInternalServerError) {
		b.App.Mock = true
	} else if fault != nil {
		err = fmt.Errorf("the app's model %s cannot be used: %w\nMend that, or pass --app-model mock", b.App.Model, fault)
	}
	return calls, err
}
