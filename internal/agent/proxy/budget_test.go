package proxy

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/standin"
)

// A till is a provider that charges all that it may, whatever becomes of the
// answer, and keeps books of its own.
type till struct {
	random  *rand.Rand
	billed  evidence.Money
	hangUps sync.Map // of context.CancelFunc, by the call's prompt
}

func (till *till) answer(req standin.Request) standin.Reply {
	asked, _ := req.Body["max_tokens"].(float64)
	if newer, ok := req.Body["max_completion_tokens"].(float64); ok {
		asked = newer
	}
	reply := standin.Reply{Text: "a b c", Input: len(req.Raw), Output: int(asked)}
	prompt := req.Body["messages"].([]any)[0].(map[string]any)["content"]
	switch till.random.IntN(6) {
	case 0:
		reply.NoUsage = true
	case 1:
		reply.Cut = true
	case 2:
		reply.Status = 500
	case 3:
		reply.Stall = true
		hangUp, _ := till.hangUps.Load(prompt)
		hangUp.(context.CancelFunc)()
	case 4:
		reply.Output = 1 + till.random.IntN(reply.Output)
	}
	till.billed += evidence.Money(1000*reply.Input + 5000*reply.Output)
	return reply
}

// job makes calls at once, and returns their records.
func (till *till) job(t *testing.T, budget *Budget, m Model, random *rand.Rand) []evidence.Call {
	p := New(budget, io.Discard)
	door := evidencetest.Must(p.Open(Pass{Model: m}))
	var calls sync.WaitGroup
	for i := range 6 {
		prompt := fmt.Sprint(m, i, strings.Repeat("x", random.IntN(20_000)))
		body := fmt.Appendf(nil, `{"model":"m","messages":[{"role":"user","content":%q}],"max_tokens":%d,"stream":%t}`, prompt, 1+random.IntN(5000), random.IntN(3) > 0)
		ctx, hangUp := context.WithCancel(t.Context())
		till.hangUps.Store(prompt, hangUp)
		calls.Go(func() { _, _ = door.Post(ctx, m.API.Route(), body) })
	}
	calls.Wait()
	p.Close()
	return p.Calls()
}

func TestParallelJobsNeverOverspend(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(40) {
		till := &till{random: rand.New(rand.NewPCG(seed, 0))}
		server := standin.New(t, till.answer)
		limit := evidence.Money(till.random.Int64N(int64(50 * evidence.Cent)))
		budget, records := NewBudget(limit), make(chan []evidence.Call)
		for i, provider := range everyProvider {
			go func() {
				records <- till.job(t, budget, testModel(provider, server.Getenv), rand.New(rand.NewPCG(seed, uint64(i+1))))
			}()
		}
		var recorded evidence.Money
		var calls int
		for range everyProvider {
			for _, call := range <-records {
				recorded, calls = recorded+call.Settled, calls+1
				seen[strings.TrimSpace(string(call.Outcome)+" "+call.Reason)]++
			}
		}
		server.Close()
		if till.billed > recorded || recorded != budget.Spent() || recorded > limit || budget.held != 0 || calls != 24 || budget.Halted() != nil {
			t.Fatalf("seed %d: limit %d, billed %d, %d calls recorded at %d, spent %d, still held %d, halted: %v",
				seed, limit, till.billed, calls, recorded, budget.Spent(), budget.held, budget.Halted())
		}
	}
	for _, kind := range []string{"settled", "refused budget", "unsettled no usage", "unsettled incomplete", "unsettled provider error"} {
		if seen[kind] == 0 {
			t.Errorf("no call was %s: %v", kind, seen)
		}
	}
}

func TestACallWaitsForOthersToSettle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, second := NewBudget(100), make(chan error, 1)
		evidencetest.Must(0, budget.reserve(t.Context(), 80))
		go func() { second <- budget.reserve(t.Context(), 80) }()
		if synctest.Wait(); len(second) > 0 {
			t.Fatalf("it did not wait: %v", <-second)
		}
		budget.settle(80, 20)
		if err := <-second; err != nil {
			t.Error(err)
		}
	})
}

func TestNoSplitOfInputCostsMoreThanTheWorstCase(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		rate := evidence.Money(random.Int64N(3_000_000))
		price := evidence.Price{Input: rate, Output: rate, CacheRead: rate, CacheWrite: rate + evidence.Money(random.IntN(2))}
		used := evidence.Tokens{Input: random.Int64N(9), Output: random.Int64N(9), CacheRead: random.Int64N(9), CacheWrite: random.Int64N(9)}
		if worst := WorstCase(price, used.Input+used.CacheRead+used.CacheWrite, used.Output); Cost(price, used) > worst {
			t.Fatalf("%+v at %+v cost %d, above %d", used, price, Cost(price, used), worst)
		}
	}
}
