package main

import (
	"context"
	"crypto"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature/kms/cliplugin/handler"
	"github.com/sigstore/sigstore/pkg/signature/kms/fake"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

// kmsPlugin is sigstore-kms-filekms: a plug-in, on sigstore's own plug-in
// handler, whose resource is the path of a key.
func kmsPlugin() {
	args := evidencetest.Must(handler.GetPluginArgs(os.Args))
	text := evidencetest.Must(os.ReadFile(strings.TrimPrefix(args.InitOptions.KeyResourceID, "filekms://")))
	key := evidencetest.Must(cryptoutils.UnmarshalPEMToPrivateKey(text, cryptoutils.SkipPassword))
	signer := evidencetest.Must(fake.LoadSignerVerifier(context.WithValue(context.Background(), fake.KmsCtxKey{}, key), crypto.SHA256))
	evidencetest.Must(handler.Dispatch(os.Stdout, os.Stdin, args, signer))
}

// signsWith checks that a whole project works with the key that env names.
func (w *workspace) signsWith(env ...string) {
	w.t.Helper()
	in := &workspace{t: w.t, dir: w.t.TempDir(), env: append(w.env[:len(w.env):len(w.env)], env...)}
	in.write("r.json", `{"asrunHarness": 1, "assertions": [{"name": "a", "status": "passed"}]}`)
	if made := decodeJSON[struct{ NewKey bool }](w.t, in.asrun("init", "--bare", "--json")); made.NewKey {
		w.t.Error("init made a key of its own")
	}
	in.asrun("ingest", "r.json")
	in.asrun("publish")
	in.asrun("verify", "public")
}

func TestAKeyFromAVariableOrAKMS(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.asrun("key", "generate", "--out", "k")
	if info := evidencetest.Must(os.Stat(w.path("k"))); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the key has mode %v", info.Mode())
	}
	w.signsWith("ASRUN_KEY=env://SIGNING", "SIGNING="+w.read("k"))
	w.signsWith("ASRUN_KEY=filekms://" + w.path("k"))

	w.env = append(w.env, "ASRUN_KEY="+w.read("k"))
	if got := w.want(2, "asrun", "init"); !strings.Contains(got.stderr, "env://") || strings.Contains(got.stderr, strings.Split(w.read("k"), "\n")[1]) {
		t.Errorf("a key in place of its path: %s", got.stderr)
	}
}

func TestEncryptedKeysWorkWithCosign(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "cosign")
	w := newWorkspace(t)
	w.env = append(w.env, "COSIGN_PASSWORD=open sesame", "ASRUN_KEY_PASSWORD=open sesame")
	ours := w.asrun("key", "generate", "--out", "ours.key")
	if theirs := w.want(0, "cosign", "public-key", "--key", "ours.key").stdout; strings.TrimSpace(theirs) != strings.TrimSpace(ours) {
		t.Errorf("cosign reads our key as %s", theirs)
	}
	w.want(0, "cosign", "generate-key-pair")
	w.signsWith("ASRUN_KEY=" + w.path("cosign.key"))

	// Its password is empty here, so only the old key's form can ask for encryption.
	plain := newWorkspace(t)
	plain.env = append(plain.env, "COSIGN_PASSWORD=", "ASRUN_KEY_PASSWORD=", "ASRUN_KEY=cosign.key")
	plain.want(0, "cosign", "generate-key-pair")
	plain.asrun("init", "--bare")
	if got := plain.want(2, "asrun", "key", "rotate"); !strings.Contains(got.stderr, "needs a password") {
		t.Errorf("rotating an encrypted key: %s", got.stderr)
	}

	w.env = append(w.env, "ASRUN_KEY=cosign.key", "ASRUN_KEY_PASSWORD=wrong")
	if got := w.want(2, "asrun", "init"); !strings.Contains(got.stderr, "the password is wrong") {
		t.Error(got.stderr)
	}
}
