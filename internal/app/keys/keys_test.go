package keys_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
	"github.com/asrun-dev/asrun/ledger"
)

func TestGenerateNeverReplacesAKey(t *testing.T) {
	p := projecttest.New(t)
	if _, err := keys.Generate(p.Host, "", false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second key gave %v", err)
	}
	if !evidencetest.Must(keys.Open(t.Context(), p.Host, p.Key.Ref)).Public().Equal(p.Key.Signer.Public()) {
		t.Error("the key has changed")
	}
	if p.Warned("others may read") {
		t.Error("a new key can be read by others")
	}
}

func TestOpenFromAVariable(t *testing.T) {
	p := projecttest.New(t)
	text := string(evidencetest.Must(os.ReadFile(p.Key.Ref)))
	t.Setenv("CI_KEY", text)
	if !evidencetest.Must(keys.Open(t.Context(), p.Host, "env://CI_KEY")).Public().Equal(p.Key.Signer.Public()) {
		t.Error("the variable gave another key")
	}
	t.Setenv("CI_KEY", "")
	for _, ref := range []string{"env://CI_KEY", p.Path("gone.key")} {
		if _, err := keys.Open(t.Context(), p.Host, ref); !errors.Is(err, config.ErrNoKey) {
			t.Errorf("%s gave %v", ref, err)
		}
	}
	if _, err := keys.Open(t.Context(), p.Host, text); err == nil || strings.Contains(err.Error(), "BEGIN") {
		t.Errorf("a key in place of its reference must be refused and not printed: %v", err)
	}
}

func TestAnotherKeyCannotExtendTheLog(t *testing.T) {
	p := projecttest.New(t)
	evidencetest.Must(0, keys.Ready(t.Context(), p.Project))
	if p.Has(project.StateDir) {
		t.Error("Ready wrote a ledger")
	}
	p.Add("unit", true)
	t.Setenv(config.KeyVariable, evidencetest.Must(keys.Generate(p.Host, filepath.Join(t.TempDir(), "other.key"), false)).Ref)
	p.Reopen()
	if err := keys.Ready(t.Context(), p.Project); !errors.Is(err, ledger.ErrOtherKey) {
		t.Errorf("Ready gave %v", err)
	}
	_, err := keys.Append(t.Context(), p.Project, evidencetest.Must(keys.Keeper(t.Context(), p.Project)), nil)
	projecttest.WantError(t, err, "Set ASRUN_KEY to the log's key")
	if !p.Warned("is not under `signers:`") {
		t.Error("a key that is not listed gave no warning")
	}
}

func TestRotateRetiresTheKeyInThisProjectOnly(t *testing.T) {
	p, ctx := projecttest.New(t), t.Context()
	p.Add("unit", true)
	old, next, err := keys.Rotate(ctx, p.Project, "", false)
	evidencetest.Must(0, err)
	p.Reopen()
	evidencetest.Must(0, keys.Ready(ctx, p.Project))
	list := evidencetest.Must(keys.List(ctx, p.Project))
	want := []keys.Status{
		{ID: next.Signer.Public().ID(), Name: "ci", PEM: next.Signer.Public().PEM(), Listed: true, KeepsLog: true},
		{ID: old.ID(), Name: "ci", PEM: old.PEM(), Retired: true},
	}
	if !slices.Equal(list, want) {
		t.Errorf("the keys are %+v, want %+v", list, want)
	}
	if !evidencetest.Must(keys.Open(ctx, p.Host, evidencetest.Must(config.DefaultKey()))).Public().Equal(old) {
		t.Error("the default key, which other projects use, has changed")
	}
	t.Setenv(config.KeyVariable, p.Key.Ref)
	p.Reopen()
	if err := keys.Ready(ctx, p.Project); !errors.Is(err, ledger.ErrRetired) {
		t.Errorf("the retired key gave %v", err)
	}
}

func TestAddSignerListsAKeyOnceWhateverItsName(t *testing.T) {
	p, key := projecttest.New(t), evidencetest.Keeper("").Signer.Public()
	const name = `Ann}, {key: "other.pub`
	first, second := evidencetest.Must(keys.AddSigner(p.Project, key, name)), evidencetest.Must(keys.AddSigner(p.Project, key, name))
	p.Reopen()
	signers := evidencetest.Must(keys.Signers(p.Project))
	if first == "" || second != "" || len(signers) != 2 || signers[0].Name != name || !signers[0].Key.Equal(key) {
		t.Errorf("adding gave %q and %q, and the signers %+v", first, second, signers)
	}
}
