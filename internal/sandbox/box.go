package sandbox

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// pool is the box of every backend whose supervisors are reached through pipes.
// A supervisor runs one case at a time; more are started as Run needs them.
type pool struct {
	guarantees Guarantees
	start      func(context.Context) (*lane, error)

	mu     sync.Mutex
	lanes  []*lane // nil where none runs
	closed bool
}

// openPool starts the first lane, so that a box that cannot work fails here.
func openPool(ctx context.Context, size int, start func(context.Context) (*lane, error)) (*pool, wire.Hello, error) {
	first, err := start(ctx)
	if err != nil {
		return nil, wire.Hello{}, err
	}
	p := &pool{start: start, lanes: make([]*lane, max(size, 1))}
	p.lanes[0] = first
	return p, first.hello, nil
}

func (p *pool) Enforced() Guarantees { return p.guarantees }

func (p *pool) Run(ctx context.Context, cases []Case) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		requests, err := newRequests(cases, p.guarantees.Limits)
		if err != nil {
			yield(Result{}, err)
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel(nil)
		results := make([]chan Result, len(cases))
		for i := range results {
			results[i] = make(chan Result, 1)
		}
		var next atomic.Int64
		for slot := range min(len(p.lanes), len(cases)) {
			workers.Go(func() {
				for i := int(next.Add(1) - 1); i < len(cases); i = int(next.Add(1) - 1) {
					result, err := p.runOne(ctx, slot, cases[i], requests[i])
					if err != nil {
						cancel(err)
						return
					}
					results[i] <- result
				}
			})
		}
		for _, pending := range results {
			result, err := await(ctx, pending)
			if !yield(result, err) || err != nil {
				return
			}
		}
	}
}

// await prefers a result that is ready to the end of the context.
func await(ctx context.Context, pending <-chan Result) (Result, error) {
	select {
	case result := <-pending:
		return result, nil
	case <-ctx.Done():
		if len(pending) > 0 {
			return <-pending, nil
		}
		return Result{}, context.Cause(ctx)
	}
}

func (p *pool) runOne(ctx context.Context, slot int, c Case, req wire.Request) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	l, err := p.lane(ctx, slot)
	if err != nil {
		return Result{}, err
	}
	return l.run(ctx, c, req)
}

var errClosed = errors.New("the sandbox is closed")

// lane returns the slot's lane, after replacing one that was stopped.
func (p *pool) lane(ctx context.Context, slot int) (*lane, error) {
	p.mu.Lock()
	l, closed := p.lanes[slot], p.closed
	p.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if l != nil {
		if !l.stopped.Load() {
			return l, nil
		}
		l.stop() // waits, so that its container's name is free
	}
	l, err := p.start(ctx)
	if err != nil {
		// Other cases have run, so this is no refusal, whatever it says.
		return nil, errors.New("the sandbox failed: " + err.Error())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		l.stop()
		return nil, errClosed
	}
	p.lanes[slot] = l
	return l, nil
}

func (p *pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	var all sync.WaitGroup
	for _, l := range p.lanes {
		if l != nil {
			all.Go(l.stop)
		}
	}
	all.Wait()
	return nil
}
