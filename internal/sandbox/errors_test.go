package sandbox_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/asrun-dev/asrun/internal/sandbox"
)

func TestIsRefusal(t *testing.T) {
	for err, want := range map[error]bool{
		sandbox.Refusef("no"): true,
		fmt.Errorf("wrapped: %w", &sandbox.UnavailableError{}): true,
		errors.New("the sandbox failed"):                       false,
	} {
		if sandbox.IsRefusal(err) != want {
			t.Errorf("%v: want %t", err, want)
		}
	}
}
