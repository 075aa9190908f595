package audit_test

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

// The audit's guards are tested on whole sites, by the tamper suite of cmd/asrun.

// vectors is a source made of the manual's test vectors.
type vectors struct{ key, assertions, header, bundle, log, checkpoint []byte }

func (v vectors) Checkpoint() ([]byte, error)        { return v.checkpoint, nil }
func (v vectors) Run(string) ([]byte, []byte, error) { return v.header, v.bundle, nil }
func (v vectors) Open(b evidence.Blob) (io.Reader, error) {
	return b.Check(bytes.NewReader(v.assertions)), nil
}

func (v vectors) Packed(evidence.Blob) (evidence.Packed, error) {
	return evidence.Pack(v.assertions), nil
}

func (v vectors) Entries() ([][]byte, error) {
	return bytes.Split(bytes.TrimSpace(v.log), []byte("\n")), nil
}

func (v vectors) Keyring() (evidence.Keyring, error) {
	rotation := evidencetest.Must(evidence.ReadLog(v))[1].Rotation
	return evidence.Keyring{LogKey: rotation.To, Signers: []evidence.Signer{{Key: string(v.key)}}}, nil
}

func TestTheManualsVectorsVerify(t *testing.T) {
	_, section, _ := strings.Cut(string(evidencetest.Must(os.ReadFile("../../docs/formats.md"))), "## Test vectors")
	var v vectors
	blocks := regexp.MustCompile("(?s)```\n(.*?)```").FindAllStringSubmatch(section, -1)
	for i, field := range []*[]byte{&v.key, &v.assertions, &v.header, &v.bundle, &v.log, &v.checkpoint} {
		*field = []byte(blocks[i][1])
	}
	trusted := []*attest.PublicKey{evidencetest.Must(attest.ParsePublicKey(string(v.key)))}
	report := evidencetest.Must(audit.Check(t.Context(), v, audit.Options{Trusted: trusted}))
	if len(report.Problems) > 0 || !report.Trusted || len(report.Runs) != 1 || len(report.LogKeys) != 2 {
		t.Errorf("%+v", report)
	}
	v.assertions = bytes.Replace(v.assertions, []byte("4"), []byte("5"), 1)
	if report := evidencetest.Must(audit.Check(t.Context(), v, audit.Options{})); len(report.Problems) == 0 || report.Trusted {
		t.Errorf("with other assertions and no key: %+v", report)
	}
}
