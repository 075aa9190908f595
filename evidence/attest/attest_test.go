package attest_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	formatslog "github.com/transparency-dev/formats/log"
	formatsnote "github.com/transparency-dev/formats/note"
	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

func newSigner() *attest.Signer { return evidencetest.Keeper("").Signer }

func newRun(actual evidence.Value) *evidence.Run {
	header := evidence.Run{Series: evidence.Series{Suite: "s"}, Commit: &evidence.Commit{ID: strings.Repeat("a", 40)}}
	return evidencetest.Must(evidencetest.Draft(header, evidencetest.Judged("a", "1", actual)).Seal(time.Now())).Run
}

// eachEdit calls check with every copy of data that has one bit changed, and with one cut short.
func eachEdit(data []byte, check func(edited []byte)) {
	for i := range data {
		edited := bytes.Clone(data)
		edited[i] ^= 1 << (i % 6)
		check(edited)
	}
	check(data[:len(data)-1])
}

func TestNoByteOfABundleCanChange(t *testing.T) {
	signer, run := newSigner(), newRun("1")
	bundle := evidencetest.Must(signer.SignRun(run))
	if key, err := attest.VerifyRun(bundle, run, newSigner().Public(), signer.Public()); err != nil || !key.Equal(signer.Public()) {
		t.Fatal(err)
	}
	eachEdit(bundle, func(edited []byte) {
		if _, err := attest.VerifyRun(edited, run, signer.Public()); err == nil {
			t.Fatalf("accepted %s", edited)
		}
	})
}

func TestABundleVouchesForOneThing(t *testing.T) {
	signer, run := newSigner(), newRun("2")
	bundle := evidencetest.Must(signer.SignRun(run))
	if _, err := attest.VerifyRun(bundle, run, newSigner().Public()); !errors.Is(err, attest.ErrUnknownSigner) || errors.Is(err, attest.ErrBadSignature) {
		t.Errorf("another key: %v", err)
	}
	if _, err := attest.VerifyRun(bundle, newRun("2"), signer.Public()); !errors.Is(err, attest.ErrOtherSubject) {
		t.Errorf("another run: %v", err)
	}
	// The key's holder signs PASSED over the id of a run that failed.
	lie := *run
	lie.Verdict = evidence.VerdictPassed
	if _, err := attest.VerifyRun(evidencetest.Must(signer.SignRun(&lie)), run, signer.Public()); err == nil {
		t.Error("a statement that contradicts its header was accepted")
	}
	header := []byte("{}")
	run.ID = evidence.Digest(header)
	if attest.VerifyManifest(evidencetest.Must(signer.SignRun(run)), header, signer.Public()) == nil {
		t.Error("a run's signature passed for a manifest's")
	}
}

func leaves(n int) [][]byte {
	all := make([][]byte, n)
	for i := range all {
		all[i] = fmt.Appendf(nil, "leaf %d", i)
	}
	return all
}

func TestTransparencyDevAcceptsTheCheckpoint(t *testing.T) {
	signer, origin := newSigner(), attest.NewOrigin()
	der := evidencetest.Must(cryptoutils.MarshalPublicKeyToDER(evidencetest.Must(cryptoutils.UnmarshalPEMToPublicKey([]byte(signer.Public().PEM())))))
	verifier := evidencetest.Must(formatsnote.NewVerifier(noteKey(origin, signer.Public().ID(), der)))
	for _, size := range []int{1, 2, 7, 256, 300} {
		signed := evidencetest.Must(signer.SignCheckpoint(attest.NewTree(origin, leaves(size)).At(int64(size))))
		theirs, _, _, err := formatslog.ParseCheckpoint(signed, origin, verifier)
		if err != nil {
			t.Fatal(err)
		}
		tree := (&compact.RangeFactory{Hash: rfc6962.DefaultHasher.HashChildren}).NewEmptyRange(0)
		for _, leaf := range leaves(size) {
			evidencetest.Must(0, tree.Append(rfc6962.DefaultHasher.HashLeaf(leaf), nil))
		}
		if root := evidencetest.Must(tree.GetRootHash(nil)); theirs.Size != uint64(size) || !bytes.Equal(theirs.Hash, root) {
			t.Errorf("size %d: they read %+v, and compute the root %x", size, theirs, root)
		}
	}
}

func TestNoByteOfACheckpointCanChange(t *testing.T) {
	signer, head := newSigner(), attest.NewTree("asrun/x", leaves(3)).At(3)
	signed := evidencetest.Must(signer.SignCheckpoint(head))
	if got, err := attest.VerifyCheckpoint(signed, signer.Public()); err != nil || got != head {
		t.Fatal(got, err)
	}
	if _, err := attest.VerifyCheckpoint(signed, newSigner().Public()); !errors.Is(err, attest.ErrUnknownSigner) {
		t.Errorf("another key: %v", err)
	}
	eachEdit(signed, func(edited []byte) {
		if _, err := attest.VerifyCheckpoint(edited, signer.Public()); err == nil {
			t.Fatalf("accepted %q", edited)
		}
	})
}

func TestExtends(t *testing.T) {
	earlier := attest.NewTree("a", leaves(3)).At(3)
	if err := attest.NewTree("a", leaves(9)).Extends(earlier); err != nil {
		t.Error(err)
	}
	swapped := leaves(9)
	swapped[0], swapped[1] = swapped[1], swapped[0]
	for name, tree := range map[string]*attest.Tree{
		"shorter": attest.NewTree("a", leaves(2)), "reordered": attest.NewTree("a", swapped),
		"one dropped": attest.NewTree("a", leaves(9)[1:]), "another log": attest.NewTree("b", leaves(9)),
	} {
		if !errors.Is(tree.Extends(earlier), attest.ErrNotExtended) {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestARotationHoldsInOnePlace(t *testing.T) {
	from, to, thief := newSigner(), newSigner(), newSigner()
	tree := attest.NewTree("a", leaves(3))
	rotation := evidencetest.Must(attest.SignRotation(tree.At(3), from, to, time.Now()))
	if _, got, err := attest.VerifyRotation(tree.At(3), rotation); err != nil || !got.Equal(to.Public()) {
		t.Fatal(err)
	}
	if _, _, err := attest.VerifyRotation(tree.At(2), rotation); err == nil {
		t.Error("it was accepted at another place")
	}
	for name, edit := range map[string]func(*evidence.Rotation){
		"new key":       func(r *evidence.Rotation) { r.To = thief.Public().PEM() },
		"time":          func(r *evidence.Rotation) { r.Time = r.Time.Add(time.Second) },
		"old signature": func(r *evidence.Rotation) { r.FromSignature = r.ToSignature },
		"new signature": func(r *evidence.Rotation) { r.ToSignature = r.FromSignature },
	} {
		edited := rotation
		edit(&edited)
		if _, _, err := attest.VerifyRotation(tree.At(3), edited); err == nil {
			t.Errorf("another %s was accepted", name)
		}
	}
}

func TestKeysThatAreRefused(t *testing.T) {
	other := evidencetest.Must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	pem := newSigner().Public().PEM()
	for text, want := range map[string]string{
		"hello": "not a public key", pem + pem: "more than one",
		string(evidencetest.Must(attest.GenerateKey(nil))):                           "a private key",
		string(evidencetest.Must(cryptoutils.MarshalPublicKeyToPEM(other.Public()))): "P-256",
	} {
		if _, err := attest.ParsePublicKey(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := attest.ParsePublicKey("\ufeff" + strings.ReplaceAll(pem, "\n", "\r\n")); err != nil {
		t.Errorf("a key as Windows saves it: %v", err)
	}
	if _, err := attest.ParseSigner(evidencetest.Must(cryptoutils.MarshalPrivateKeyToPEM(other)), nil); err == nil {
		t.Error("a P-384 key may sign")
	}
}

// noteKey spells a key as signed-note verifiers take it.
func noteKey(name, id string, der []byte) string {
	return name + "+" + id[:8] + "+" + base64.StdEncoding.EncodeToString(append([]byte{2}, der...))
}
