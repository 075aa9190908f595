package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/ledger"
)

// A Key is a signing key and where it is.
type Key struct {
	Ref    string
	Signer *attest.Signer
}

// GenerateKey writes a new key to path, or to the default key's place if path
// is "". It never replaces a file. The key is encrypted if encrypt is set, or
// if ASRUN_KEY_PASSWORD is.
func (h Host) GenerateKey(path string, encrypt bool) (key Key, err error) {
	if path == "" {
		if path, err = defaultKey(); err != nil {
			return Key{}, err
		}
	}
	if !isKeyPath(path) {
		return Key{}, fmt.Errorf("%s does not name a file: give the new key's path with --out", keyVariable)
	}
	text, signer, err := h.newKey(encrypt)
	if err != nil {
		return Key{}, err
	}
	return Key{path, signer}, writeKey(path, text)
}

func (h Host) newKey(encrypt bool) (text []byte, signer *attest.Signer, err error) {
	password, err := h.newPassword(encrypt)
	if err != nil {
		return nil, nil, err
	}
	if text, err = attest.GenerateKey(password); err != nil {
		return nil, nil, err
	}
	signer, err = attest.ParseSigner(text, func() ([]byte, error) { return password, nil })
	return text, signer, err
}

func (h Host) newPassword(encrypt bool) ([]byte, error) {
	switch password := os.Getenv(passwordVariable); {
	case password != "":
		return []byte(password), nil
	case !encrypt:
		return nil, nil
	case h.Password == nil:
		return nil, fmt.Errorf("an encrypted key needs a password: set %s", passwordVariable)
	}
	password, err := h.Password("Password for the new key: ")
	if err != nil {
		return nil, err
	}
	if again, err := h.Password("The same again: "); err != nil || len(password) == 0 || !bytes.Equal(password, again) {
		return nil, errors.Join(err, errors.New("the passwords differ or are empty: no key was made"))
	}
	return password, nil
}

func writeKey(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err := disk.Create(path, text, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already, and a key is never replaced: name another file with --out, or use `asrun key rotate` (%w)", path, fs.ErrExist)
	}
	return err
}

// Rotate hands the log to the key at ref, or to a new one if ref is "", and
// puts it in the old key's place under `signers:`.
func (p *Project) Rotate(ctx context.Context, ref string, encrypt bool) (old *attest.PublicKey, next Key, err error) {
	if err := p.Ready(ctx); err != nil {
		return nil, Key{}, err
	}
	from, err := p.Keeper(ctx)
	if err != nil {
		return nil, Key{}, err
	}
	if next, err = p.nextKey(ctx, ref, encrypt); err != nil {
		return nil, Key{}, err
	}
	l, err := p.writable(ctx)
	if err != nil {
		return nil, Key{}, err
	}
	if err := l.Rotate(ctx, from, ledger.Keeper{Signer: next.Signer, Name: from.Name}, p.Now()); err != nil {
		return nil, Key{}, err
	}
	old = from.Signer.Public()
	if err := p.replaceSigner(old, next.Signer.Public()); err != nil {
		return nil, Key{}, Unfinished.Mark(fmt.Errorf("the log is now kept with the key %s, but `signers:` still needs it: %w", next.Ref, err))
	}
	for _, pin := range p.pins() {
		p.warnf("%s is signed by the retired key, which a ledger without its runs no longer trusts: `asrun note pin` the note again", pin)
	}
	return old, next, nil
}

// nextKey has a new key on disk before the log is handed to it: beside the one
// that ASRUN_KEY names, or else in the config folder.
func (p *Project) nextKey(ctx context.Context, ref string, encrypt bool) (Key, error) {
	if ref != "" {
		signer, err := p.OpenKey(ctx, ref)
		return Key{ref, signer}, err
	}
	current := os.Getenv(keyVariable)
	if !isKeyPath(current) {
		return Key{}, fmt.Errorf("%s does not name a file, so asrun does not know where the new key should live: make it, and name it with --to", keyVariable)
	}
	// The successor of an encrypted key is encrypted too.
	if ref, err := p.KeyRef(ctx); err == nil {
		old, _ := os.ReadFile(ref) // it was opened a moment ago
		encrypt = encrypt || bytes.Contains(old, []byte("BEGIN ENCRYPTED"))
	}
	text, signer, err := p.newKey(encrypt)
	if err != nil {
		return Key{}, err
	}
	path := filepath.Join(filepath.Dir(current), "asrun-"+evidence.Short(signer.Public().ID())+".key")
	if current == "" {
		if path, err = rotatedKeyPath(signer.Public()); err != nil {
			return Key{}, err
		}
	}
	return Key{path, signer}, writeKey(path, text)
}

// A KeyStatus is what a project knows of one key.
type KeyStatus struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	PEM  string `json:"publicKey"`
	// Listed reports whether the key is under `signers:`.
	Listed   bool `json:"listed"`
	KeepsLog bool `json:"keepsLog"`
	Retired  bool `json:"retired"`
}

// Keys returns the keys under `signers:`, and then the ledger's others.
func (p *Project) Keys(ctx context.Context) ([]KeyStatus, error) {
	signers, err := p.Signers()
	if err != nil {
		return nil, err
	}
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	ring, errRing := view.Keyring()
	entries, errLog := evidence.ReadLog(view)
	if err := errors.Join(errRing, errLog); err != nil {
		return nil, err
	}
	listed := len(signers)
	for _, signer := range ring.Signers {
		key, err := attest.ParsePublicKey(signer.Key)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(keysOf(signers), key.Equal) {
			signers = append(signers, Signer{Name: signer.Name, Key: key})
		}
	}
	keys := make([]KeyStatus, len(signers))
	for i, s := range signers {
		pem := s.Key.PEM()
		retired := slices.ContainsFunc(entries, func(e evidence.Entry) bool { return e.Rotation != nil && e.Rotation.From == pem })
		keys[i] = KeyStatus{ID: s.Key.ID(), Name: s.Name, PEM: pem, Listed: i < listed, KeepsLog: pem == ring.LogKey, Retired: retired}
	}
	return keys, nil
}
