package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
)

// A Key is a signing key and where it is.
type Key struct {
	Ref    string
	Signer *attest.Signer
}

// Generate writes a new key to path, or to the default key's place if path
// is "". It never replaces a file. The key is encrypted if encrypt is set, or
// if ASRUN_KEY_PASSWORD is.
func Generate(h project.Host, path string, encrypt bool) (key Key, err error) {
	if path == "" {
		if path, err = config.DefaultKey(); err != nil {
			return Key{}, err
		}
	}
	if !config.IsKeyPath(path) {
		return Key{}, fmt.Errorf("%s does not name a file: give the new key's path with --out", config.KeyVariable)
	}
	text, signer, err := newKey(h, encrypt)
	if err != nil {
		return Key{}, err
	}
	return Key{path, signer}, writeKey(path, text)
}

func newKey(h project.Host, encrypt bool) (text []byte, signer *attest.Signer, err error) {
	password, err := newPassword(h, encrypt)
	if err != nil {
		return nil, nil, err
	}
	if text, err = attest.GenerateKey(password); err != nil {
		return nil, nil, err
	}
	signer, err = attest.ParseSigner(text, func() ([]byte, error) { return password, nil })
	return text, signer, err
}

func newPassword(h project.Host, encrypt bool) ([]byte, error) {
	switch password := os.Getenv(config.PasswordVariable); {
	case password != "":
		return []byte(password), nil
	case !encrypt:
		return nil, nil
	case h.Password == nil:
		return nil, fmt.Errorf("an encrypted key needs a password: set %s", config.PasswordVariable)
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
