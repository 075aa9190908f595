package evidence

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// A decimal is an exact number: 0.digits times ten to the power of point.
// The digits have no zero at either end, and zero has none at all.
type decimal struct {
	negative bool
	digits   string
	point    int
}

// maxExponent keeps exponents far from overflowing an int.
const maxExponent = 1_000_000_000

// parseDecimal reads a number that is known to be valid JSON.
func parseDecimal(text string) (decimal, error) {
	mantissa, exponent := text, 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error
		exponent, err = strconv.Atoi(text[i+1:])
		if err != nil || exponent > maxExponent || exponent < -maxExponent {
			return decimal{}, fmt.Errorf("the exponent of %.40s is out of range", text)
		}
		mantissa = text[:i]
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}, nil
	}
	return decimal{negative, strings.TrimRight(digits, "0"), len(digits) - len(fraction) + exponent}, nil
}

// String lays the digits out as ECMAScript's Number::toString does. A whole
// number with more digits than a double can have is written in full.
func (d decimal) String() string {
	const plainDigits, doubleDigits = 21, 17
	k, n := len(d.digits), d.point
	var text string
	switch {
	case k == 0:
		return "0"
	case k <= n && (n <= plainDigits || k > doubleDigits && n <= k+plainDigits):
		text = d.digits + strings.Repeat("0", n-k)
	case 0 < n && n <= plainDigits:
		text = d.digits[:n] + "." + d.digits[n:]
	case -6 < n && n <= 0:
		text = "0." + strings.Repeat("0", -n) + d.digits
	default:
		text = strings.TrimSuffix(d.digits[:1]+"."+d.digits[1:], ".") + fmt.Sprintf("e%+d", n-1)
	}
	if d.negative {
		return "-" + text
	}
	return text
}

// exactRat returns a JSON number as a fraction, or nil if it is no number or
// is so large, small or long that arithmetic on it could exhaust memory.
func exactRat(text string) *big.Rat {
	const most = 5000
	if text == "" || !strings.Contains("-0123456789", text[:1]) {
		return nil
	}
	d, err := parseDecimal(text)
	if err != nil || len(d.digits) > most || d.point > most || d.point < -most {
		return nil
	}
	r, _ := new(big.Rat).SetString(d.String())
	return r
}
