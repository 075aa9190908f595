package sandbox_test

import (
	"context"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/sandboxtest"
)

func TestConformance(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("what none enforces depends on the system")
	}
	lacks := map[sandbox.Kind][]sandbox.Guard{
		sandbox.Landlock: {sandbox.GuardMetadata, sandbox.GuardPrivate, sandbox.GuardScratch},
		sandbox.Vercel:   {sandbox.GuardReadOnly, sandbox.GuardScratch},
		sandbox.None: slices.DeleteFunc(sandbox.Guards(), func(g sandbox.Guard) bool {
			return g == sandbox.GuardTime || g == sandbox.GuardOutput || g == sandbox.GuardCleanup
		}),
	}
	each(t, func(t *testing.T, backend sandbox.Backend) { conforms(t, backend, lacks[backend.Kind()]) })
}

// conforms requires that exactly the guards in lacks are not promised, that
// their probes get through, and that no other does.
func conforms(t *testing.T, backend sandbox.Backend, lacks []sandbox.Guard) {
	g, checks, err := sandbox.Prove(t.Context(), backend)
	must(t, err)
	if diff := cmp.Diff(lacks, g.NotEnforced, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("guards not enforced (-want +got):\n%s", diff)
	}
	if len(checks) != len(sandbox.Guards()) || g.Kind != backend.Kind() || g.ID == "" || g.OS != "linux" {
		t.Errorf("%d checks of %+v", len(checks), g)
	}
	for _, c := range checks {
		// What surrounds the test can hold these two with no sandbox's help.
		ambient := c.Guard == sandbox.GuardUser && os.Geteuid() != 0 ||
			c.Guard == sandbox.GuardNoNewPrivs || c.Guard == sandbox.GuardCapabilities
		if c.Broken() || c.Held && !c.Promised && (!ambient || os.Geteuid() == 0) {
			t.Errorf("%+v", c)
		}
	}
}

// boastful is a backend that claims guards that it does not have.
type boastful struct {
	sandbox.Backend
	sandbox.Box
}

func (b boastful) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	spec.Limits.Output *= 100
	var err error
	b.Box, err = b.Backend.Open(ctx, spec)
	return b, err
}

func (b boastful) Enforced() sandbox.Guarantees {
	return sandbox.Guarantees{Enforced: []sandbox.Guard{sandbox.GuardNetwork, sandbox.GuardFiles, sandbox.GuardOutput}}
}

func TestProveCatchesAFalsePromise(t *testing.T) {
	t.Parallel()
	_, checks, err := sandbox.Prove(t.Context(), boastful{Backend: sandboxtest.Backend(t, sandbox.None)})
	must(t, err)
	for _, c := range checks {
		if c.Promised && !c.Broken() {
			t.Errorf("%s was believed", c.Guard)
		}
	}
}
