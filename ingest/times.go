package ingest

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// parseStart reads a time as exactly as it is given, and returns it in the
// form of Run.StartedAt. What is no time gives "".
func parseStart(text string) (time.Time, string) {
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

// earlier returns the earlier of two starts, of which either may be unknown.
func earlier(known, other string) string {
	if other == "" || other == known {
		return known
	}
	a, known := parseStart(known)
	if b, other := parseStart(other); known == "" || other != "" && b.Before(a) {
		return other
	}
	return known
}

// epoch turns milliseconds since 1970 into a start.
func epoch(ms float64) string {
	if ms < 1e11 || ms > 1e14 {
		return ""
	}
	return time.UnixMilli(int64(ms)).UTC().Format(time.RFC3339Nano)
}

// millis returns a duration, to the nanosecond, or nil if ms cannot be one.
func millis(ms float64) *float64 {
	if !(ms >= 0 && ms < 1e12) {
		return nil
	}
	return new(math.Round(ms*1e6) / 1e6)
}

// seconds reads a duration in any locale: 2,503.1 and 2.503,1 and 0,034.
func seconds(text string) *float64 {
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
	return millis(s * 1000)
}

// sum adds the durations that are known.
func sum(a, b *float64) *float64 {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return millis(*a + *b)
}

// between returns the time from one start to another, if both are known.
func between(from, to string) *float64 {
	a, first := parseStart(from)
	b, last := parseStart(to)
	if first == "" || last == "" {
		return nil
	}
	return millis(float64(b.Sub(a)) / float64(time.Millisecond))
}
