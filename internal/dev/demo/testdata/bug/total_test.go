package checkout

import "testing"

func TestWholeCents(t *testing.T) {
	if got, want := Total(1000, 19), 1190; got != want {
		t.Errorf("Total(1000, 19) = %d, want %d", got, want)
	}
}
