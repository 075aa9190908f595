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
	"github.com/asrun-dev/asrun/internal/standing"
)

// The audit's guards are tested on whole sites, by the tamper suite of cmd/asrun.

// vectors is a source made of the manual's test vectors.
type vectors struct {
	assertions, testFiles, header, bundle, log, checkpoint []byte
	ring                                                   evidence.Keyring
}

func (v vectors) blob(b evidence.Blob) []byte {
	if b.Digest == evidence.Digest(v.testFiles) {
		return v.testFiles
	}
	return v.assertions
}

func (v vectors) Checkpoint() ([]byte, error)        { return v.checkpoint, nil }
func (v vectors) Run(string) ([]byte, []byte, error) { return v.header, v.bundle, nil }
func (v vectors) Open(b evidence.Blob) (io.Reader, error) {
	return b.Check(bytes.NewReader(v.blob(b))), nil
}

func (v vectors) Packed(b evidence.Blob) (evidence.Packed, error) {
	return evidence.Pack(v.blob(b)), nil
}

func (v vectors) Entries() ([][]byte, error) {
	return bytes.Split(bytes.TrimSpace(v.log), []byte("\n")), nil
}

func (v vectors) Keyring() (evidence.Keyring, error) { return v.ring, nil }

// readVectors fills fields from the code blocks that follow a version's heading.
func readVectors(version string, fields ...*[]byte) {
	_, section, _ := strings.Cut(string(evidencetest.Must(os.ReadFile("../../docs/formats.md"))), "### Version "+version)
	blocks := regexp.MustCompile("(?s)```\n(.*?)```").FindAllStringSubmatch(section, -1)
	for i, field := range fields {
		*field = []byte(blocks[i][1])
	}
}

func (v vectors) wantVerified(t *testing.T, logKeys int) {
	t.Helper()
	trusted := []*attest.PublicKey{evidencetest.Must(attest.ParsePublicKey(v.ring.Signers[0].Key))}
	report := evidencetest.Must(audit.Check(t.Context(), v, audit.Options{Trusted: trusted}))
	if len(report.Problems) > 0 || !report.Trusted || len(report.Runs) != 1 || len(report.LogKeys) != logKeys {
		t.Errorf("%+v", report)
	}
	v.assertions = bytes.Replace(v.assertions, []byte("4"), []byte("5"), 1)
	if report := evidencetest.Must(audit.Check(t.Context(), v, audit.Options{})); len(report.Problems) == 0 || report.Trusted {
		t.Errorf("with other assertions and no key: %+v", report)
	}
}

func TestTheManualsVectorsVerify(t *testing.T) {
	var v vectors
	var key []byte
	readVectors("1", &key, &v.assertions, &v.header, &v.bundle, &v.log, &v.checkpoint)
	rotation := evidencetest.Must(evidence.ReadLog(v))[1].Rotation
	v.ring = evidence.Keyring{LogKey: rotation.To, Signers: []evidence.Signer{{Key: string(key)}}}
	v.wantVerified(t, 2)
}

func TestTheManualsVectorsOfVersion2Verify(t *testing.T) {
	var v vectors
	var manifest []byte
	readVectors("1", new([]byte), &v.assertions)
	readVectors("2", &v.testFiles, &v.header, &v.bundle, &v.log, &v.checkpoint, &manifest)
	m := evidencetest.Must(evidence.ParseManifest(manifest))
	v.ring = m.Keyring
	v.wantVerified(t, 1)

	unit := standing.Of(evidencetest.Must(standing.Read(v, nil)), m.Main, m.Retired).Find(evidence.Series{Suite: "unit"}.Hash())
	if unit.Status != standing.Passed || unit.Behind != 1 {
		t.Errorf("got the standing %+v", unit)
	}
}
