// Package times reads the start times and durations that reports give. A start
// is in the form of Run.StartedAt, and a duration is in milliseconds, or nil if unknown.
package times

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseStart reads a time as exactly as it is given, and returns it in the
// form of Run.StartedAt. What is no time gives "".
func ParseStart(text string) (time.Time, string) {
	const local = "2006-01-02T15:04:05.999999999"
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, form := range [...][2]string{
		{time.RFC3339Nano, time.RFC3339Nano},
		{local + "Z0700", time.RFC3339Nano},
		{local, local},
		{time.DateOnly, time.DateOnly},
		{"Mon,T02 Jan 2006 15:04:05 GMT", time.RFC3339Nano},
	} {
		if t, err := time.Parse(form[0], text); err == nil && t.Year() > 1970 {
			return t, t.Format(form[1])
		}
	}
	return time.Time{}, ""
}

// Earlier returns the earlier of two starts, of which either may be unknown.
func Earlier(known, other string) string {
	if other == "" || other == known {
		return known
	}
	a, known := ParseStart(known)
	if b, other := ParseStart(other); known == "" || other != "" && b.Before(a) {
		return other
	}
	return known
}

// FromEpoch turns milliseconds since 1970 into a start.
func FromEpoch(ms float64) string {
	if ms < 1e11 || ms > 1e14 {
		return ""
	}
	return time.UnixMilli(int64(ms)).UTC().Format(time.RFC3339Nano)
}

// Millis returns a duration, to the nanosecond, or nil if ms cannot be one.
func Millis(ms float64) *float64 {
	if !(ms >= 0 && ms < 1e12) {
		return nil
	}
	return new(math.Round(ms*1e6) / 1e6)
}

// Seconds reads a duration in any locale: 2,503.1 and 2.503,1 and 0,034.
func Seconds(text string) *float64 {
	text = strings.TrimSuffix(strings.TrimSpace(text), "s")
	if comma := strings.LastIndexByte(text, ','); comma >= 0 {
		if comma > strings.LastIndexByte(text, '.') && strings.Count(text, ",") == 1 {
			text = strings.NewReplacer(".", "", ",", ".").Replace(text)
		}
		text = strings.ReplaceAll(text, ",", "")
	}
	if text == "" {
		return nil
	}
	s, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return Millis(s * 1000)
}

// Sum adds the durations that are known.
func Sum(a, b *float64) *float64 {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return Millis(*a + *b)
}

// Between returns the time from one start to another, if both are known.
func Between(from, to string) *float64 {
	a, first := ParseStart(from)
	b, last := ParseStart(to)
	if first == "" || last == "" {
		return nil
	}
	return Millis(float64(b.Sub(a)) / float64(time.Millisecond))
}
