package checkout

import "testing"

func TestWholeCents(t *testing.T) {
	if got, want := Total(1000, 19), 1190; got != want {
		t.Errorf("Total(1000, 19) = %d, want %d", got, want)
	}
}

func TestHalfACentRoundsUp(t *testing.T) {
	if got, want := Total(250, 19), 298; got != want {
		t.Errorf("Total(250, 19) = %d, want %d", got, want)
	}
}
