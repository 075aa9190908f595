package ledger_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/ledger"
)

func TestOnlyAWriteThatSucceedsMigratesALedger(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "ledger.db")
	released := evidencetest.Must(os.ReadFile("../cmd/asrun/testdata/released/v1/ledger.db"))
	evidencetest.Must(0, os.WriteFile(path, released, 0o600))
	// use opens the ledger, calls write, and returns the main line that it then has.
	use := func(write func(*ledger.Ledger)) *evidence.MainLine {
		l := evidencetest.Must(ledger.Open(ctx, path))
		defer l.Close()
		write(l)
		view := evidencetest.Must(l.Snapshot(ctx))
		defer view.Close()
		evidencetest.Must(0, view.CheckStore(ctx))
		return evidencetest.Must(view.MainLine())
	}
	got := use(func(l *ledger.Ledger) {
		if _, err := l.Append(ctx, evidencetest.Keeper("other"), nil); !errors.Is(err, ledger.ErrOtherKey) {
			t.Errorf("got %v", err)
		}
	})
	if got != nil || !bytes.Equal(evidencetest.Must(os.ReadFile(path)), released) {
		t.Fatalf("reading and a refused write changed the ledger; its main line is %v", got)
	}
	line := &evidence.MainLine{Branch: "main", Commits: []string{strings.Repeat("a", 40)}}
	if got := use(func(l *ledger.Ledger) { evidencetest.Must(0, l.SetMainLine(ctx, line)) }); !reflect.DeepEqual(got, line) {
		t.Errorf("got %+v", got)
	}
}
