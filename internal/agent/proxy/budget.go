package proxy

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
)

// ErrBudget reports a call whose worst case costs more than is left.
var ErrBudget = errors.New("the budget does not cover the call")

// A Budget is the money that all the proxies of one command share. What is
// spent and what is reserved never add up to more than its limit, unless a
// provider reports more tokens than a call could have used, which halts it.
type Budget struct {
	limit evidence.Money

	mu          sync.Mutex
	spent, held evidence.Money
	halted      error
	// changed is closed, and replaced, whenever a waiting call should look again.
	changed chan struct{}
}

// NewBudget returns a budget of which nothing is spent.
func NewBudget(limit evidence.Money) *Budget {
	return &Budget{limit: limit, changed: make(chan struct{})}
}

// Spent returns the cost of the calls that have ended.
func (b *Budget) Spent() evidence.Money {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

// Halt refuses every call from now on. The first cause is kept.
func (b *Budget) Halt(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halted == nil {
		b.halted = cause
		b.wake()
	}
}

// Halted returns the cause of a halt, or nil.
func (b *Budget) Halted() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.halted
}

// reserve sets an amount aside, which must then be settled. Where only other
// calls' reservations stand in the way it waits, since most of each comes back.
func (b *Budget) reserve(ctx context.Context, amount evidence.Money) error {
	for {
		changed, err := b.tryReserve(amount)
		if changed == nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *Budget) tryReserve(amount evidence.Money) (wait <-chan struct{}, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch left := b.limit - b.spent; {
	case b.halted != nil:
		return nil, b.halted
	case amount > left:
		return nil, fmt.Errorf("%w: it could cost %s, and %s of %s is left", ErrBudget, amount, left, b.limit)
	case amount > left-b.held:
		return b.changed, nil
	}
	b.held += amount
	return nil, nil
}

// settle exchanges a reservation for the call's cost.
func (b *Budget) settle(reserved, cost evidence.Money) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held, b.spent = b.held-reserved, b.spent+cost
	if cost > reserved && b.halted == nil {
		b.halted = fmt.Errorf("a call cost %s, above its worst case of %s, so no estimate can be trusted: check the model's price and the endpoint", cost, reserved)
	}
	b.wake()
}

func (b *Budget) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}
