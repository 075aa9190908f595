package sandbox_test

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/sandbox"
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
		if c.Promised && !c.Held || c.Held && !c.Promised && !heldAlready(c.Guard) {
			t.Errorf("%+v", c)
		}
	}
}

// heldAlready reports whether what surrounds the test may hold guard by itself.
func heldAlready(guard sandbox.Guard) bool {
	status, _ := os.ReadFile("/proc/self/status")
	inSandbox := strings.Contains(string(status), "NoNewPrivs:\t1")
	return inSandbox || guard == sandbox.GuardUser && os.Geteuid() != 0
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
		if c.Promised && c.Held {
			t.Errorf("%s was believed", c.Guard)
		}
	}
}
