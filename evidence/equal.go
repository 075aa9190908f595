package evidence

import (
	"bytes"
	"math/big"
)

// Equal reports whether two values are the same: object keys in any order,
// numbers by exact value. A value that was not recorded equals nothing.
func Equal(a, b Value) bool { return Within(a, b, "") }

// Within is [Equal], except that numbers at any depth may differ by as much as
// tolerance. The arithmetic is exact, so 1.1 is within 0.1 of 1.
func Within(a, b, tolerance Value) bool {
	a, errA := ParseValue([]byte(a))
	b, errB := ParseValue([]byte(b))
	return errA == nil && errB == nil && equalJSON([]byte(a), []byte(b), exactRat(string(tolerance)))
}

// equalJSON compares two values as [ParseValue] spells them, so that equal
// scalars and equal keys are equal bytes. tolerance may be nil.
func equalJSON(a, b []byte, tolerance *big.Rat) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case a[0] == '[' && b[0] == '[':
		nextA, nextB := parts(a), parts(b)
		for {
			if x, y := nextA(), nextB(); x == nil || y == nil {
				return x == nil && y == nil
			} else if !equalJSON(x, y, tolerance) {
				return false
			}
		}
	case a[0] == '{' && b[0] == '{':
		return equalMembers(parts(a), parts(b), tolerance)
	default:
		return closeNumbers(string(a), string(b), tolerance)
	}
}

func equalMembers(nextA, nextB func() []byte, tolerance *big.Rat) bool {
	members := map[string][]byte{}
	for key := nextA(); key != nil; key = nextA() {
		members[string(key)] = nextA()
	}
	for key := nextB(); key != nil; key = nextB() {
		member, ok := members[string(key)]
		if !ok || !equalJSON(member, nextB(), tolerance) {
			return false
		}
		delete(members, string(key))
	}
	return len(members) == 0
}

// parts returns a function that gives the items of a valid array in turn, or
// the keys and values of a valid object, and then nil.
func parts(container []byte) func() []byte {
	dec := valueDecoder(container)
	_, _ = dec.ReadToken() // the opening bracket
	return func() []byte {
		if isEnd(dec.PeekKind()) {
			return nil
		}
		raw, _ := dec.ReadValue()
		end := int(dec.InputOffset())
		return container[end-len(raw) : end]
	}
}

func closeNumbers(a, b string, tolerance *big.Rat) bool {
	if tolerance == nil {
		return false
	}
	x, y := exactRat(a), exactRat(b)
	return x != nil && y != nil && x.Abs(x.Sub(x, y)).Cmp(tolerance) <= 0
}
