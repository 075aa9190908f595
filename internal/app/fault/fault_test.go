package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ledger"
	"github.com/asrun-dev/asrun/site"
)

func TestClassify(t *testing.T) {
	plain := errors.New("no")
	for name, c := range map[string]struct {
		err  error
		want Kind
	}{
		"any other error":       {plain, Refused},
		"a mark under a wrap":   {fmt.Errorf("while: %w", Refuted.Mark(plain)), Refuted},
		"the outer mark":        {Unfinished.Mark(Refused.Mark(plain)), Unfinished},
		"a mark over its cause": {Refused.Mark(syscall.ENOSPC), Refused},
		"a full disk":           {&fs.PathError{Op: "write", Err: syscall.ENOSPC}, Unfinished},
		"the ledger's storage":  {ledger.ErrStorage, Unfinished},
		"a site out of reach":   {evidence.ErrUnreachable, Unfinished},
		"a false claim":         {errors.Join(plain, &site.RefutedError{}), Refuted},
	} {
		if got := Classify(c.err); got != c.want {
			t.Errorf("%s is of kind %d, want %d", name, got, c.want)
		}
	}
}

func TestMarkKeepsTheError(t *testing.T) {
	if err := Refuted.Mark(nil); err != nil {
		t.Errorf("marking nil gave %v", err)
	}
	if err := Refuted.Mark(fs.ErrExist); !errors.Is(err, fs.ErrExist) || err.Error() != fs.ErrExist.Error() {
		t.Errorf("marking changed the error to %v", err)
	}
}
