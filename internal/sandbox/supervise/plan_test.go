package supervise_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/supervise"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// traitless is a backend of a new kind that claims no ability.
type traitless struct{ sandbox.Backend }

func (traitless) Kind() sandbox.Kind     { return "new" }
func (traitless) Traits() sandbox.Traits { return sandbox.Traits{} }

func TestABackendGetsNothingOfTheHostUnasked(t *testing.T) {
	p, err := supervise.NewPlan(t.Context(), traitless{}, wire.InMachine, sandbox.Spec{Programs: []string{"go"}})
	if err != nil {
		t.Fatal(err)
	}
	if s := p.Setup; len(s.Mounts)+len(s.System)+len(s.Path) > 0 || !slices.Equal(s.Programs, []string{"go"}) {
		t.Errorf("got %+v", s)
	}
	for want, spec := range map[string]sandbox.Spec{
		"cannot mount": {Mounts: []sandbox.Mount{{Host: t.TempDir()}}},
		"cannot relay": {Relays: []sandbox.Relay{{Port: 2000}}},
	} {
		if _, err := supervise.NewPlan(t.Context(), traitless{}, wire.InMachine, spec); !sandbox.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}
