package proxy

import "github.com/asrun-dev/asrun/evidence"

// PricesDate is when the table of list prices was last revised.
const PricesDate = "2026-12-25"

// MostPrice bounds a price for a million tokens, so that no cost overflows.
const MostPrice = 10_000 * evidence.Dollar

// ListPrices returns asrun's own table, by PROVIDER/NAME. A model with several
// tiers has its highest, and a cache write the price of the longest lifetime.
func ListPrices() map[string]evidence.Price {
	cents := func(input, output, cacheRead, cacheWrite evidence.Money) evidence.Price {
		const c = evidence.Cent
		return evidence.Price{Input: input * c, Output: output * c, CacheRead: cacheRead * c, CacheWrite: cacheWrite * c, Date: PricesDate}
	}
	return map[string]evidence.Price{
		"anthropic/claude-opus-5-5":   cents(400, 2000, 20, 800),
		"anthropic/claude-sonnet-5-5": cents(200, 1000, 10, 400),
		"anthropic/claude-haiku-5-5":  cents(50, 250, 5, 100),
		"groq/openai/gpt-oss-120b":    cents(15, 60, 15, 15),
	}
}

// Cost returns what tokens cost, each kind rounded up.
func Cost(price evidence.Price, t evidence.Tokens) evidence.Money {
	return costOf(t.Input, price.Input) + costOf(t.Output, price.Output) +
		costOf(t.CacheRead, price.CacheRead) + costOf(t.CacheWrite, price.CacheWrite)
}

// WorstCase returns the most that a call can cost: all of its input at the
// dearest rate that input has, and all of the output that it is allowed.
func WorstCase(price evidence.Price, input, output int64) evidence.Money {
	const rounding = 2 // Cost rounds up three kinds of input, and this only one
	dearest := costOf(input, max(price.Input, price.CacheRead, price.CacheWrite))
	if dearest > 0 {
		dearest += rounding
	}
	return dearest + costOf(output, price.Output)
}

// WholeCents rounds an amount up.
func WholeCents(amount evidence.Money) evidence.Money {
	return (amount + evidence.Cent - 1) / evidence.Cent * evidence.Cent
}

// costOf counts no more than 2^31 tokens, which is far past any reservation.
func costOf(tokens int64, perMillion evidence.Money) evidence.Money {
	const million = 1_000_000
	n := evidence.Money(min(tokens, 1<<31))
	return n*(perMillion/million) + (n*(perMillion%million)+million-1)/million
}
