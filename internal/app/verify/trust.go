package verify

import (
	"crypto/x509"
	"fmt"
	"os"

	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// TrustedKeys returns the keys in the given files, or else the project's signers.
func TrustedKeys(p *project.Project, files []string) ([]*attest.PublicKey, error) {
	if len(files) == 0 {
		signers, err := keys.Signers(p)
		return keys.Public(signers), err
	}
	trusted := make([]*attest.PublicKey, len(files))
	for i, file := range files {
		var err error
		if trusted[i], err = keys.ReadPublicKey(file); err != nil {
			return nil, err
		}
	}
	return trusted, nil
}

// A trust is the keys that a verification accepts.
type trust struct {
	keys []*attest.PublicKey
	// from tells the user where they came from. It decides nothing.
	from string
	// given is set for keys that the verifier named, which first use never overrides.
	given bool
}

// chooseTrust takes keys from one place: the files given, or else the saved
// state, or else the project. They are never combined, so a given key is the only one trusted.
func chooseTrust(p *project.Project, keyFiles []string, earlier *state) (t trust, err error) {
	switch {
	case len(keyFiles) > 0:
		t = trust{from: "--key", given: true}
		t.keys, err = TrustedKeys(p, keyFiles)
	case earlier != nil && earlier.key != nil:
		t = trust{keys: []*attest.PublicKey{earlier.key}, from: "--since", given: true}
	case p != nil && len(p.Config.Signers) > 0:
		t.from = p.Path(config.File)
		t.keys, err = TrustedKeys(p, nil)
	}
	return t, err
}

// readAuthority reads a timestamp authority's certificates. It returns nil for "".
func readAuthority(file string) ([]*x509.Certificate, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	certificates, err := attest.ParseAuthority(text)
	if err != nil {
		return nil, fmt.Errorf("%s is %w: give the timestamp authority's root certificate, or its chain", file, err)
	}
	return certificates, nil
}
