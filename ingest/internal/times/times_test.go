package times_test

import (
	"testing"

	"github.com/asrun-dev/asrun/ingest/internal/times"
)

func TestSeconds(t *testing.T) {
	for text, want := range map[string]float64{"2,503.1": 2503100, "2.503,1": 2503100, "0,034": 34, "1s": 1000} {
		if got := times.Seconds(text); got == nil || *got != want {
			t.Errorf("%s is not read as %v ms", text, want)
		}
	}
	for _, text := range []string{"", "-1", "NaN", "soon"} {
		if got := times.Seconds(text); got != nil {
			t.Errorf("%q is read as %v ms", text, *got)
		}
	}
}

func TestEarlier(t *testing.T) {
	const early, late = "2027-01-02T11:00:00+02:00", "2027-01-02T10:00:00Z"
	for _, pair := range [][2]string{{early, late}, {late, early}, {"", early}, {early, "noon"}} {
		if got := times.Earlier(pair[0], pair[1]); got != early {
			t.Errorf("%q: got %q", pair, got)
		}
	}
}
