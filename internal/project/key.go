package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/ledger"
)

const (
	keyVariable      = "ASRUN_KEY"
	passwordVariable = "ASRUN_KEY_PASSWORD"
)

// ErrNoKey reports that there is no signing key where one was looked for.
var ErrNoKey = errors.New("no signing key")

// keyFolder holds the user's default key, and the keys that rotations made.
func keyFolder() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w; set %s to the path of one", ErrNoKey, err, keyVariable)
	}
	return filepath.Join(dir, "asrun"), nil
}

// defaultKey returns the reference that ASRUN_KEY holds, or else the default key's path.
func defaultKey() (string, error) {
	if ref := os.Getenv(keyVariable); ref != "" {
		return ref, nil
	}
	dir, err := keyFolder()
	return filepath.Join(dir, "asrun.key"), err
}

// rotatedKeyPath is where a key that a rotation made is kept. The default key
// serves all of a user's projects, so one project's rotation leaves it alone.
func rotatedKeyPath(key *attest.PublicKey) (string, error) {
	dir, err := keyFolder()
	return filepath.Join(dir, "rotated", evidence.Short(key.ID())+".key"), err
}

func isKeyPath(ref string) bool {
	return !strings.Contains(ref, "://") && !strings.Contains(ref, "-----BEGIN")
}

// keyPaths returns every place on this machine where a signing key may be.
func keyPaths() []string {
	var paths []string
	if dir, err := keyFolder(); err == nil {
		paths = append(paths, dir)
	}
	if ref := os.Getenv(keyVariable); ref != "" && isKeyPath(ref) {
		if path, err := filepath.Abs(ref); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// KeyRef returns where the project's signing key is: a path, env://NAME or a KMS URI.
func (p *Project) KeyRef(ctx context.Context) (string, error) {
	dir, err := keyFolder()
	if _, statErr := os.Stat(filepath.Join(dir, "rotated")); err != nil || statErr != nil || os.Getenv(keyVariable) != "" {
		return defaultKey()
	}
	signers, err := p.Signers()
	if err != nil {
		return "", err
	}
	candidates := keysOf(signers)
	if logKey, err := p.logKey(ctx); err != nil {
		return "", err
	} else if logKey != nil {
		candidates = []*attest.PublicKey{logKey}
	}
	for _, key := range candidates {
		path, _ := rotatedKeyPath(key) // the folder was found above
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return defaultKey()
}

// logKey returns the key that keeps the ledger's log, or nil before its first entry.
func (p *Project) logKey(ctx context.Context) (*attest.PublicKey, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	ring, err := view.Keyring()
	if err != nil || ring.LogKey == "" {
		return nil, err
	}
	return attest.ParsePublicKey(ring.LogKey)
}

// Keeper returns the signing key, under its name in `signers:`. It opens the key once.
func (p *Project) Keeper(ctx context.Context) (ledger.Keeper, error) {
	p.keeperMu.Lock()
	defer p.keeperMu.Unlock()
	if p.keeper != nil {
		return *p.keeper, nil
	}
	signers, err := p.Signers()
	if err != nil {
		return ledger.Keeper{}, err
	}
	ref, err := p.KeyRef(ctx)
	if err != nil {
		return ledger.Keeper{}, err
	}
	signer, err := p.OpenKey(ctx, ref)
	if err != nil {
		return ledger.Keeper{}, err
	}
	p.keeper = &ledger.Keeper{Signer: signer}
	if i := slices.IndexFunc(keysOf(signers), signer.Public().Equal); i >= 0 {
		p.keeper.Name = signers[i].Name
	} else {
		p.warnf("key %s is not under `signers:` in %s, so this project does not trust what it signs: `asrun key add` lists it",
			evidence.Short(signer.Public().ID()), ConfigFile)
	}
	return *p.keeper, nil
}

// OpenKey opens the private key at a path, env://NAME or a KMS URI.
func (h Host) OpenKey(ctx context.Context, ref string) (*attest.Signer, error) {
	var text []byte
	var err error
	switch name, inVariable := strings.CutPrefix(ref, "env://"); {
	case strings.Contains(ref, "-----BEGIN"):
		return nil, fmt.Errorf("%s holds a key, where it should say where one is: put the key in another variable, and set %[1]s=env://THAT_NAME", keyVariable)
	case inVariable:
		if text = []byte(os.Getenv(name)); len(text) == 0 {
			return nil, fmt.Errorf("%w: the variable %s is empty or not set (CI gives a fork's jobs no secrets)", ErrNoKey, name)
		}
	case !isKeyPath(ref):
		signer, err := attest.OpenKMS(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("cannot open the key %s: %w", ref, err)
		}
		return signer, nil
	default:
		if text, err = h.readKeyFile(ref); err != nil {
			return nil, err
		}
	}
	signer, err := attest.ParseSigner(text, func() ([]byte, error) { return h.keyPassword(ref) })
	switch {
	case err != nil && strings.Contains(err.Error(), "decryption failed"):
		return nil, fmt.Errorf("cannot open the key %s: the password is wrong; check %s", ref, passwordVariable)
	case err != nil:
		return nil, fmt.Errorf("cannot open the key %s: %w", ref, err)
	}
	return signer, nil
}

func (h Host) readKeyFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s: make one with `asrun key generate`, or set %s to the one that you have", ErrNoKey, path, keyVariable)
	}
	if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		h.warnf("others may read the key %s: chmod 600 it", path)
	}
	return os.ReadFile(path)
}

func (h Host) keyPassword(ref string) ([]byte, error) {
	if password, ok := os.LookupEnv(passwordVariable); ok {
		return []byte(password), nil
	}
	if h.Password == nil {
		return nil, fmt.Errorf("it is encrypted: set %s", passwordVariable)
	}
	return h.Password("Password for " + ref + ": ")
}
