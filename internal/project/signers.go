package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// SignerConfig is an item of `signers:`: a key, or a mapping with a name too.
type SignerConfig struct {
	Name string `yaml:"name"`
	// Key is a public key in PEM, or the path of one.
	Key string `yaml:"key"`

	line int
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *SignerConfig) UnmarshalYAML(node *yaml.Node) error {
	type mapping SignerConfig
	if c.line = node.Line; node.Kind == yaml.ScalarNode {
		c.Key = node.Value
	} else if err := yamlfile.DecodeNode(node, (*mapping)(c)); err != nil {
		return err
	}
	if c.Key == "" {
		return yamlfile.At(node, "a signer needs `key`: the path of a public key")
	}
	return nil
}

// A Signer is a key that the project trusts.
type Signer struct {
	Name string
	Key  *attest.PublicKey
	// path is "" for a key that is written in asrun.yaml itself.
	path string
}

func keysOf(signers []Signer) []*attest.PublicKey {
	keys := make([]*attest.PublicKey, len(signers))
	for i, signer := range signers {
		keys[i] = signer.Key
	}
	return keys
}

// Signers reads the keys under `signers:`. A nil Project has none.
func (p *Project) Signers() ([]Signer, error) {
	if p == nil {
		return nil, nil
	}
	var signers []Signer
	for _, c := range p.Config.Signers {
		signer := Signer{Name: c.Name}
		var err error
		if strings.Contains(c.Key, "-----BEGIN") {
			signer.Key, err = attest.ParsePublicKey(c.Key)
		} else {
			signer.path = p.Path(c.Key)
			signer.Key, err = ReadPublicKey(signer.path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", ConfigFile, c.line, err)
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

// ReadPublicKey reads a public key from a file.
func ReadPublicKey(path string) (*attest.PublicKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the public key %s: %w", path, errors.Unwrap(err))
	}
	key, err := attest.ParsePublicKey(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s is %w: give a file such as asrun.pub, or what `asrun key show --pem` prints", path, err)
	}
	return key, nil
}

// AddSigner writes a public key into the project and lists it under
// `signers:`. It returns the file's name, or "" if the key was listed already.
func (p *Project) AddSigner(key *attest.PublicKey, name string) (string, error) {
	signers, err := p.Signers()
	if err != nil || slices.ContainsFunc(keysOf(signers), key.Equal) {
		return "", err
	}
	file := "asrun-" + evidence.Short(key.ID()) + ".pub"
	config, err := os.ReadFile(p.Path(ConfigFile))
	if err != nil {
		return "", err
	}
	item := fmt.Sprintf("{name: %s, key: %s}", evidence.StringValue(cmp.Or(name, evidence.Short(key.ID()))), file)
	config = withSigner(config, item)
	edited, err := parseConfig(config)
	if err != nil || len(edited.Signers) != len(signers)+1 {
		return "", fmt.Errorf("%s is laid out so that asrun cannot add to `signers:`: list the key's file there yourself", ConfigFile)
	}
	if err := errors.Join(disk.Replace(p.Path(file), []byte(key.PEM())), disk.Replace(p.Path(ConfigFile), config)); err != nil {
		return "", err
	}
	p.Config = edited
	return file, nil
}

// withSigner edits the text, since encoding the document anew would lose its layout.
func withSigner(config []byte, item string) []byte {
	var top struct {
		Signers yaml.Node `yaml:"signers"`
	}
	_ = yaml.Unmarshal(config, &top) // the caller reads the result again
	list, lines := top.Signers, bytes.SplitAfter(config, []byte("\n"))
	if list.Kind == 0 {
		return fmt.Appendf(config, "\nsigners:\n  - %s\n", item)
	}
	line := []rune(string(lines[list.Line-1]))
	at := min(list.Column-1, len(line))
	switch before, after := string(line[:at]), string(line[at:]); {
	case list.Kind != yaml.SequenceNode:
		lines[list.Line-1] = []byte(before + " [" + item + "]" + after)
	case list.Style == yaml.FlowStyle:
		lines[list.Line-1] = []byte(before + "[" + item + ", " + strings.TrimPrefix(after, "["))
	default:
		lines[list.Line-1] = []byte(before + "- " + item + "\n" + string(line))
	}
	return bytes.Join(lines, nil)
}

// replaceSigner stops trusting a retired key, which a thief could fork the log with.
func (p *Project) replaceSigner(old, next *attest.PublicKey) error {
	signers, err := p.Signers()
	if err != nil {
		return err
	}
	for _, signer := range signers {
		switch {
		case !signer.Key.Equal(old):
		case signer.path == "" || !disk.IsUnder(p.Dir, signer.path):
			p.warnf("remove the retired key %s from `signers:` in %s", evidence.Short(old.ID()), ConfigFile)
		default:
			if err := disk.Replace(signer.path, []byte(next.PEM())); err != nil {
				return err
			}
		}
	}
	_, err = p.AddSigner(next, "")
	return err
}
