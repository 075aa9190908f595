package evidence

import "math/big"

// Equal reports whether two values are the same: object keys in any order,
// numbers by exact value. A value that was not recorded equals nothing.
func Equal(a, b Value) bool { return Within(a, b, "") }

// Within is [Equal], except that numbers at any depth may differ by as much as
// tolerance. The arithmetic is exact, so 1.1 is within 0.1 of 1.
func Within(a, b, tolerance Value) bool {
	x, errA := parseTree([]byte(a))
	y, errB := parseTree([]byte(b))
	return errA == nil && errB == nil && x.within(y, exactRat(string(tolerance)))
}

func (n node) within(other node, tolerance *big.Rat) bool {
	if n.kind != other.kind || len(n.items) != len(other.items) {
		return false
	}
	switch n.kind {
	case '[':
		for i, item := range n.items {
			if !item.within(other.items[i], tolerance) {
				return false
			}
		}
		return true
	case '{':
		members := make(map[string]node, len(other.keys))
		for i, key := range other.keys {
			members[key] = other.items[i]
		}
		for i, key := range n.keys {
			if member, ok := members[key]; !ok || !n.items[i].within(member, tolerance) {
				return false
			}
		}
		return true
	default:
		return n.scalar == other.scalar || n.kind == '0' && near(n.scalar, other.scalar, tolerance)
	}
}

func near(a, b string, tolerance *big.Rat) bool {
	if tolerance == nil {
		return false
	}
	x, y := exactRat(a), exactRat(b)
	return x != nil && y != nil && x.Abs(x.Sub(x, y)).Cmp(tolerance) <= 0
}
