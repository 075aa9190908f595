package none_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/none"
)

func TestItClaimsNoConfinement(t *testing.T) {
	g := sandboxtest.Open(t, none.Backend{}, sandbox.Spec{}).Enforced()
	for _, guard := range []sandbox.Guard{sandbox.GuardNetwork, sandbox.GuardFiles, sandbox.GuardUser, sandbox.GuardMemory} {
		if g.Has(guard) {
			t.Errorf("it claims %s", guard)
		}
	}
	if g.Limits.Memory != 0 || g.Limits.Time != sandbox.DefaultLimits().Time {
		t.Errorf("limits: %+v", g.Limits)
	}
}
